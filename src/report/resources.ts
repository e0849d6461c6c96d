import type { RunResult } from '../events/result.js'
import type { ObjectRef } from '../model/object.js'
import type { Action, State } from '../model/outcome.js'
import type { SourcePosition } from '../model/problem.js'
import { gistOf } from './note.js'

/** What became of one object. */
export interface ResourceResult extends ObjectRef {
  action: Action
  state: State
  message: string
  position?: SourcePosition
  /** In a plan: a unified diff. */
  diff?: string
  /** In a plan: its pods would be replaced. */
  rolls?: boolean
  /** From its apply to its verdict, in seconds of the run, and before any rollback. */
  rollout?: { start: number; end: number; state: State }
}

export function resourcesOf({ objects, rollback }: RunResult, duration: number): ResourceResult[] {
  // A rollout that was still progressing ended when the rollback started, or when the run ended.
  const cutOff = rollback?.start ?? duration
  return [...objects.values()].map(
    ({ object, action, state, note, position, diff, rolls, rollout }) => ({
      apiVersion: object.apiVersion,
      kind: object.kind,
      namespace: object.namespace,
      name: object.name,
      action,
      state,
      message: gistOf(note),
      position,
      diff,
      rolls,
      rollout: rollout && { ...rollout, end: rollout.end ?? cutOff },
    }),
  )
}

/** Ended as it should: a pruned object has no state to reach. */
export function wentWell({ state, action }: ResourceResult): boolean {
  return state === 'Ready' || (action === 'Pruned' && state !== 'Failed')
}

const WORST_FIRST: State[] = [
  'Failed',
  'TimedOut',
  'Progressing',
  'Suspended',
  'Unverified',
  'Skipped',
  'Ready',
]

export function worstFirst(resources: readonly ResourceResult[]): ResourceResult[] {
  return resources.toSorted((a, b) => WORST_FIRST.indexOf(a.state) - WORST_FIRST.indexOf(b.state))
}
