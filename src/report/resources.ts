import { objectIdOf, type ObjectRef } from '../model/object.js'
import type { Action, State } from '../model/outcome.js'
import type { SourcePosition } from '../model/problem.js'
import type { LogEntry } from './entry.js'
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

/** In the order in which the log first names them. */
export function resourcesOf(entries: readonly LogEntry[], duration: number): ResourceResult[] {
  const resources = new Map<string, ResourceResult>()
  const rolloutEnd = entries.find(({ fact }) => fact?.type === 'rollback')?.elapsed ?? duration
  let rollingBack = false
  for (const entry of entries) {
    const { object, fact, position, elapsed } = entry
    rollingBack ||= fact?.type === 'rollback'
    if (!object || (fact?.type !== 'action' && fact?.type !== 'state')) continue

    const resource = resources.get(objectIdOf(object)) ?? untouched(object, position)
    resources.set(objectIdOf(object), resource)
    if (fact.type === 'action') {
      Object.assign(resource, { action: fact.action, diff: fact.diff, rolls: fact.rolls })
    } else {
      Object.assign(resource, { state: fact.state, message: gistOf(entry) })
    }

    const state = fact.type === 'state' ? fact.state : 'Progressing'
    const { rollout, action } = resource
    if (rollingBack || state === 'Skipped' || state === rollout?.state || action === 'Pruned') {
      continue
    }
    const end = state === 'Progressing' ? rolloutEnd : elapsed
    resource.rollout = { start: rollout?.start ?? elapsed, end, state }
  }
  return [...resources.values()]
}

function untouched(object: ObjectRef, position?: SourcePosition): ResourceResult {
  const { apiVersion, kind, namespace, name } = object
  return {
    apiVersion,
    kind,
    namespace,
    name,
    action: 'None',
    state: 'Skipped',
    message: '',
    position,
  }
}

export function isChanged({ action }: ResourceResult): boolean {
  return action !== 'Unchanged' && action !== 'None'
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
