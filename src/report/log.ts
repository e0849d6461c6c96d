import type { RollbackProgress, RunEvent, Target, TimedEvent } from '../events/event.js'
import { stateNoteOf } from '../events/fold.js'
import type { CandidateResult } from '../model/candidate-result.js'
import type { CheckResult } from '../model/check-result.js'
import { groupKindOf } from '../model/object.js'
import type { Action, Mode, RollbackResult, State } from '../model/outcome.js'
import type { Note, ObjectLocation } from '../model/problem.js'

/** `debug` entries are always written to the log file, but are printed only on request. */
export type LogLevel = 'debug' | 'info' | 'notice' | 'warning' | 'error'

/** The machine-readable part of a log entry. This is a released format: see docs/formats.md. */
export type Fact =
  /** A section of the log starts, such as "Applying". It lasts until the next one. */
  | { type: 'section' }
  | { type: 'start'; mode: Mode }
  | { type: 'target'; target: Target }
  /** What the run did to the entry's object or, in a plan, what a deploy would do. */
  | { type: 'action'; action: Action; diff?: string; rolls?: boolean }
  /** The entry's object is now in this state, which the entry's message explains. */
  | { type: 'state'; state: State }
  | { type: 'retry' }
  /** The result of the rollback so far. It is `Failed` until the rollback ends, in case it is interrupted. */
  | ({ type: 'rollback'; result: RollbackResult } & RollbackProgress)
  /** `revision` is undefined if the cluster matches no recorded revision. */
  | { type: 'revision'; revision?: number }
  | { type: 'url'; url: string }
  | { type: 'candidate'; candidate: CandidateResult }
  /** One of the user's checks has ended, in one step. */
  | { type: 'check'; check: CheckResult }
  /** The entry's message is one line that `source` has printed. */
  | { type: 'output'; source: string }

/** One line of the log file. */
export interface LogEntry extends Note {
  level: LogLevel
  /** ISO 8601. */
  time: string
  /** Seconds since the run started, on the monotonic clock. */
  elapsed: number
  fact?: Fact
}

type EntryParts = [level: LogLevel, note: Note, fact?: Fact]

/** Returns the log entries for an event. The log only reads events: no output depends on it. */
export function toLogEntries(event: TimedEvent): LogEntry[] {
  const { time, elapsed } = event
  return toEntryParts(event).map(([level, note, fact]) => ({
    time,
    elapsed,
    level,
    ...note,
    ...(fact && { fact }),
  }))
}

function toEntryParts(event: RunEvent): EntryParts[] {
  switch (event.type) {
    case 'started':
      return [['debug', { message: `Mode: ${event.mode}` }, { type: 'start', mode: event.mode }]]
    case 'connected':
      return [['info', event.note, { type: 'target', target: event.target }]]
    case 'retry':
      return [[event.repeated ? 'debug' : 'info', event.note, { type: 'retry' }]]
    case 'revision': {
      const { revision } = event
      const message = revision ? `Revision ${revision} is live` : 'No revision is live'
      return [['debug', { message }, { type: 'revision', revision }]]
    }
    case 'manual-rollback':
      return [['info', event.note]]
    case 'history':
      return event.revisions.map(({ revision, time, images = [] }) => [
        'debug',
        { message: `Revision ${revision} was deployed at ${time}`, detail: images.join('\n') },
      ])
    case 'url':
      return [['debug', event.note, { type: 'url', url: event.url }]]
    case 'live':
      return []
    case 'check':
      return [['info', event.note, { type: 'check', check: event.check }]]
    case 'output':
      return [['info', event.note, { type: 'output', source: event.source }]]

    case 'resolved':
      return [['debug', stateNoteOf(event), toStateFact('Skipped')]]
    case 'planned': {
      const { note, action, diff, rolls } = event
      return [
        ['info', { ...note, detail: undefined }, { type: 'action', action, diff, rolls }],
        ['debug', note, toStateFact('Skipped')],
      ]
    }
    case 'applied':
      return [
        toActionEntry(event, event.action),
        ['debug', stateNoteOf(event), toStateFact('Progressing')],
      ]
    case 'apply-incomplete':
      return [['warning', event.note, { type: 'action', action: event.action }]]
    case 'state':
      return [[event.quiet ? 'debug' : 'info', event.note, toStateFact(event.state)]]
    case 'restored':
      return [toActionEntry(event, 'Restored')]
    case 'pruned':
      return [
        toActionEntry(event, event.action ?? 'Pruned'),
        ['debug', stateNoteOf(event), toStateFact('Skipped')],
      ]
    case 'hook-deleted':
    case 'release-deleted':
      return [['info', event.note]]
    case 'left-in-place':
      return [['debug', { object: event.object, message: `left in place: ${event.remark}` }]]

    case 'traffic-shifted':
      return [['info', event.note]]
    case 'promotion-started':
      return [['info', { message: 'Promoting' }, { type: 'section' }]]
    case 'candidate':
      return [['debug', event.note, { type: 'candidate', candidate: event.candidate }]]
    case 'candidate-removed':
      return [['info', { object: event.object, message: 'removed' }]]

    case 'rollback-progress':
      return [['debug', { message: 'Rollback in progress' }, toRollbackFact('Failed', event)]]
    case 'rollback-succeeded':
      return [['info', event.note, toRollbackFact('Succeeded', event)]]
    case 'rollback-failed':
      return [['error', event.note, toRollbackFact('Failed', event)]]
    case 'rollback-skipped':
      return [['warning', event.note, toRollbackFact('None', event)]]

    case 'error':
    case 'warning':
      return [[event.type, event.note, event.state && toStateFact(event.state)]]
    case 'section':
      return [['info', event.note, { type: 'section' }]]
    case 'notice':
    case 'info':
    case 'debug':
      return [[event.type, event.note]]
  }
}

function toActionEntry({ object, position }: ObjectLocation, action: Action): EntryParts {
  const isEarlierJob = action === 'Unchanged' && groupKindOf(object) === 'Job.batch'
  const message = isEarlierJob
    ? 'unchanged: it was started by an earlier deploy, and does not run again'
    : action.toLowerCase()
  return ['info', { object, position, message }, { type: 'action', action }]
}

function toStateFact(state: State): Fact {
  return { type: 'state', state }
}

function toRollbackFact(result: RollbackResult, { seconds, restored }: RollbackProgress): Fact {
  return { type: 'rollback', result, seconds, restored }
}
