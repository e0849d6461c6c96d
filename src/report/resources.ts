import type { RunResult } from '../events/result.js'
import type { ImageChange } from '../model/live-state.js'
import type { ObjectRef } from '../model/object.js'
import type { Action, State } from '../model/outcome.js'
import type { SourcePosition } from '../model/problem.js'
import { summarizeNote } from './note.js'

/** The result for one object: an item of `resources` in the report. */
export interface ResourceResult extends ObjectRef {
  action: Action
  state: State
  message: string
  position?: SourcePosition
  /** Only in a plan: a unified diff of what a deploy would change. */
  diff?: string
  /** Only in a plan: whether a deploy would replace the object's pods. */
  rolls?: boolean
  /** Its images, before and after the run's write. */
  images?: ImageChange[]
  /** When the rollout started and ended, in seconds since the run started. Excludes any rollback. */
  rollout?: { start: number; end: number; state: State }
}

export function toResourceResults(
  { objects, rollback }: RunResult,
  duration: number,
): ResourceResult[] {
  // A rollout that was still progressing ended when the rollback started, or when the run ended.
  const defaultEnd = rollback?.start ?? duration
  return [...objects.values()].map(
    ({ object, action, state, note, position, diff, rolls, images, rollout }) => ({
      apiVersion: object.apiVersion,
      kind: object.kind,
      namespace: object.namespace,
      name: object.name,
      action,
      state,
      message: summarizeNote(note),
      position,
      diff,
      rolls,
      images,
      rollout: rollout && { ...rollout, end: rollout.end ?? defaultEnd },
    }),
  )
}

const STATES_WORST_FIRST: State[] = [
  'Failed',
  'TimedOut',
  'Progressing',
  'Suspended',
  'Unverified',
  'Skipped',
  'Ready',
]

export function sortWorstFirst(resources: readonly ResourceResult[]): ResourceResult[] {
  return resources.toSorted(
    (a, b) => STATES_WORST_FIRST.indexOf(a.state) - STATES_WORST_FIRST.indexOf(b.state),
  )
}
