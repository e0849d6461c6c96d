import type { CandidateResult, StepResult } from '../model/candidate-result.js'
import type { CheckResult } from '../model/check-result.js'
import { isCustomResource, isWorkload } from '../model/kinds.js'
import type { ImageChange, LiveState } from '../model/live-state.js'
import { type ObjectId, objectIdOf, type ObjectRef } from '../model/object.js'
import {
  type Action,
  isRemoval,
  type Mode,
  type Phase,
  type RollbackResult,
  type State,
} from '../model/outcome.js'
import { isTimeout, type Note, type ObjectLocation, type Problem } from '../model/problem.js'
import type { ManualRollback, RevisionSummary } from '../model/revision.js'
import type { ErrorContext, RollbackProgress, Target } from './event.js'

/** What happened to one object. */
export interface ObjectResult extends ObjectLocation {
  action: Action
  state: State
  /** Explains the state. */
  note: Note
  diff?: string
  rolls?: boolean
  images?: ImageChange[]
  /** It is a hook that was deleted after it ran. */
  isGone?: boolean
  /** In seconds since the run started. It has no end while it is progressing, and a rollback does not change it. */
  rollout?: { start: number; end?: number; state: State }
}

export interface RunError extends Pick<ErrorContext, 'unrelatedToChange'> {
  problem: Problem
  /** It occurred after a rollback had started. */
  duringRollback?: boolean
}

/** An object that a run which did not complete leaves behind. */
export interface LeftObject extends ObjectRef {
  /** A few words on its state, such as "suspended until the next deploy". */
  remark?: string
}

export interface RollbackStatus extends RollbackProgress {
  /** `Failed` until the rollback ends, which is the right result if the run is interrupted. */
  result: RollbackResult
  /** In seconds since the run started. */
  start: number
  note: Note
  /** It went back to this revision instead of to the state before the run. */
  revision?: number
  /** It only removed candidates, and what the run changed before them stays. */
  leavesChanges?: boolean
}

/**
 * The one result of a run, folded from its events. The rollback decision, the release record,
 * pruning, the phase and every output all read it.
 */
export interface RunResult {
  mode?: Mode
  target?: Target
  /** In the order in which events first named them. */
  objects: Map<ObjectId, ObjectResult>
  /** In the order in which they occurred. */
  errors: RunError[]
  warnings: Note[]
  notices: Note[]
  retries: number
  /** One entry for each check in each step. */
  checks: CheckResult[]
  rollback?: RollbackStatus
  live?: LiveState
  candidate?: CandidateResult & Pick<Note, 'message' | 'next'>
  /** Only a canary or blue-green deploy has steps. */
  steps: StepResult[]
  /** A candidate was removed, which leaves no entry in `objects`. */
  hasRemovedCandidate?: boolean
  /** Only those that an event has named. `objectsLeftInPlace` returns them all. */
  leftInPlace: Map<ObjectId, LeftObject>
  revision?: number
  isReleaseDeleted?: boolean
  manualRollback?: ManualRollback
  history?: RevisionSummary[]
  url?: string
}

/** Whether the run has succeeded so far. This is the only definition of success. */
export function hasSucceeded({ errors }: RunResult): boolean {
  return errors.length === 0
}

/** Whether the run has left its candidates for a later run to promote. */
export function isPaused({ candidate }: RunResult): boolean {
  return candidate?.state === 'Paused'
}

/** Whether the run changed the object or, in a plan, would change it. */
export function isChanged({ action }: Pick<ObjectResult, 'action'>): boolean {
  return action !== 'Unchanged' && action !== 'None'
}

export function hasChangedObjects({ objects }: RunResult): boolean {
  return [...objects.values()].some(isChanged)
}

/** Whether the run changed objects, and did not roll those changes back. */
export function hasLeftChanges(result: RunResult): boolean {
  const { rollback } = result
  const isRolledBack = rollback?.result === 'Succeeded' && !rollback.leavesChanges
  return hasChangedObjects(result) && !isRolledBack
}

/** What a run that did not complete has neither restored nor deleted. Objects with a remark come first. */
export function objectsLeftInPlace(result: RunResult): LeftObject[] {
  if (hasSucceeded(result) || result.mode === 'plan') return []
  const changed = [...result.objects]
    .filter(([id, object]) => isChanged(object) && !object.isGone && !result.leftInPlace.has(id))
    .filter(([, { action }]) => action !== 'Restored' && !isRemoval(action))
  return [...result.leftInPlace.values(), ...changed.map(([, { object }]) => object)]
}

/** The errors, worst first, and the earliest first among equals. The first is the run's root cause. */
export function rankedProblems({ errors }: RunResult): Problem[] {
  const rank = ({ problem: { reason }, duringRollback }: RunError): number => {
    if (reason === 'Cancelled') return 0
    if (duringRollback) return 3
    return isTimeout(reason) ? 2 : 1
  }
  return errors.toSorted((a, b) => rank(a) - rank(b)).map(({ problem }) => problem)
}

/** The phase of a run that has ended. */
export function phaseOf(result: RunResult): Phase {
  if (hasSucceeded(result)) return isPaused(result) ? 'Paused' : 'Completed'
  const reason = rankedProblems(result)[0]?.reason
  if (reason === 'Cancelled') return 'Cancelled'
  if (isTimeout(reason)) return 'TimedOut'
  return isPartlyDeployed(result) ? 'PartiallyFailed' : 'Failed'
}

/** One object failed, another workload or custom resource is ready, and nothing was rolled back. */
function isPartlyDeployed({ errors, objects, rollback }: RunResult): boolean {
  const failed = new Set(
    errors.flatMap(({ problem: { object } }) => (object ? objectIdOf(object) : [])),
  )
  if (failed.size === 0 || (rollback && rollback.result !== 'None')) return false
  return [...objects].some(
    ([id, { object, state }]) =>
      (isWorkload(object) || isCustomResource(object)) && state === 'Ready' && !failed.has(id),
  )
}
