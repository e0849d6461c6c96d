import { objectIdOf } from '../model/object.js'
import { type Action, isRemoval, type RollbackResult, type State } from '../model/outcome.js'
import type { Note, ObjectLocation } from '../model/problem.js'
import type { RollbackProgress, TimedEvent } from './event.js'
import type { ObjectResult, RollbackStatus, RunError, RunResult } from './result.js'
import { addToSteps } from './steps.js'

/** Explanations of the states that an event sets without a note of its own. */
const STATE_MESSAGES = { resolved: 'not reached', applied: 'applied', pruned: 'pruned' }

/** The explanation if no later event ends the rollback. */
const ROLLBACK_INTERRUPTED: Note = { message: 'The rollback was interrupted.' }

export function emptyResult(): RunResult {
  return {
    objects: new Map(),
    errors: [],
    warnings: [],
    notices: [],
    retries: 0,
    checks: [],
    steps: [],
    leftInPlace: new Map(),
  }
}

/** Returns the result of a run that had these events. */
export function foldEvents(events: readonly TimedEvent[]): RunResult {
  const result = emptyResult()
  for (const event of events) addEvent(result, event)
  return result
}

/** Updates `result` in place, because copying it for each event would take quadratic time. */
export function addEvent(result: RunResult, event: TimedEvent): void {
  const setAction = (location: ObjectLocation, action: Action): ObjectResult => {
    const object = Object.assign(objectResultFor(result, location), { action })
    delete object.isGone
    if (!isRemoval(action)) trackRollout(result, object, 'Progressing', event.elapsed)
    return object
  }
  const setState = (note: Note, state?: State): void => {
    if (!note.object || !state) return
    const location = { object: note.object, position: note.position }
    const object = Object.assign(objectResultFor(result, location), { state, note })
    trackRollout(result, object, state, event.elapsed)
  }
  const setRollback = (
    progress: RollbackProgress & Pick<RollbackStatus, 'revision' | 'leavesChanges'>,
    outcome: RollbackResult,
    note: Note,
  ): void => {
    const { restored, seconds, revision, leavesChanges } = progress
    const start = result.rollback?.start ?? event.elapsed
    result.rollback = {
      result: outcome,
      restored: [...restored],
      start,
      seconds,
      note,
      revision,
      leavesChanges,
    }
  }
  const addError = (error: RunError): void => {
    result.errors.push({ ...error, duringRollback: result.rollback !== undefined })
  }

  addToSteps(result.steps, event)
  switch (event.type) {
    case 'started':
      result.mode = event.mode
      break
    case 'connected':
      result.target = event.target
      break
    case 'retry':
      result.retries++
      break
    case 'revision':
      result.revision = event.revision
      break
    case 'release-deleted':
      result.isReleaseDeleted = true
      break
    case 'manual-rollback':
      result.manualRollback = event.revisions
      break
    case 'history':
      result.history = event.revisions
      break
    case 'url':
      result.url = event.url
      break
    case 'live':
      result.live = event.state
      break
    case 'check':
      result.checks.push(event.check)
      break

    case 'resolved':
      setState(stateNoteOf(event), 'Skipped')
      break
    case 'planned': {
      const { note, action, diff, rolls, images } = event
      Object.assign(setAction(note, action), { diff, rolls, images })
      setState(note, 'Skipped')
      break
    }
    case 'applied':
      setAction(event, event.action).images = event.images
      setState(stateNoteOf(event), 'Progressing')
      break
    case 'apply-incomplete':
      setAction(event.note, event.action)
      result.warnings.push(event.note)
      break
    case 'state':
      setState(event.note, event.state)
      break
    case 'restored':
      setAction(event, 'Restored')
      result.rollback?.restored.push(event.object)
      break
    case 'pruned': {
      // An object that failed and was then deleted by the rollback stays failed in the report.
      const { state } = setAction(event, event.action ?? 'Pruned')
      if (state !== 'Failed' && state !== 'TimedOut') setState(stateNoteOf(event), 'Skipped')
      break
    }
    case 'hook-deleted':
      objectResultFor(result, event.note).isGone = true
      break
    case 'left-in-place':
      result.leftInPlace.set(objectIdOf(event.object), { ...event.object, remark: event.remark })
      break

    case 'traffic-shifted':
    case 'promotion-started':
      break
    case 'candidate':
      result.candidate = { ...event.candidate, message: event.note.message, next: event.note.next }
      break
    case 'candidate-removed': {
      result.hasRemovedCandidate = true
      // A candidate is in no manifest, so the report keeps it only to show that it failed.
      const id = objectIdOf(event.object)
      const candidate = result.objects.get(id)
      if (candidate?.state === 'Failed' || candidate?.state === 'TimedOut') {
        candidate.action = 'None'
      } else result.objects.delete(id)
      break
    }

    case 'rollback-progress':
      setRollback(event, 'Failed', ROLLBACK_INTERRUPTED)
      break
    case 'rollback-succeeded':
      setRollback(event, 'Succeeded', event.note)
      break
    case 'rollback-failed':
      setRollback(event, 'Failed', event.note)
      addError({ problem: event.note })
      break
    case 'rollback-skipped':
      setRollback(event, 'None', event.note)
      result.warnings.push(event.note)
      break

    case 'error':
      addError({ problem: event.note, unrelatedToChange: event.unrelatedToChange })
      setState(event.note, event.state)
      break
    case 'warning':
      result.warnings.push(event.note)
      setState(event.note, event.state)
      break
    case 'notice':
      result.notices.push(event.note)
      break

    case 'section':
    case 'info':
    case 'debug':
    case 'output':
      break
  }
}

export function stateNoteOf({
  type,
  object,
  position,
  action,
}: ObjectLocation & { type: keyof typeof STATE_MESSAGES; action?: Action }): Note {
  return { object, position, message: action === 'Deleted' ? 'deleted' : STATE_MESSAGES[type] }
}

/** Returns the object's entry in `result`, and adds the entry if this is its first event. */
function objectResultFor(
  { objects }: RunResult,
  { object, position }: ObjectLocation,
): ObjectResult {
  const id = objectIdOf(object)
  const entry = objects.get(id) ?? {
    object,
    position,
    action: 'None',
    state: 'Skipped',
    note: { message: '' },
  }
  objects.set(id, entry)
  return entry
}

/** Records when the object's rollout started and ended, for the timeline. */
function trackRollout(
  result: RunResult,
  object: ObjectResult,
  state: State,
  elapsed: number,
): void {
  const { rollout } = object
  if (result.rollback || state === 'Skipped' || state === rollout?.state) return
  const end = state === 'Progressing' ? undefined : elapsed
  object.rollout = { start: rollout?.start ?? elapsed, end, state }
}
