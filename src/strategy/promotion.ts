import { type CandidateSet, idOfRef } from '../plan/candidate.js'
import { membersAfterPreHooks, withoutPreHooks } from '../plan/hooks.js'
import { type Change, idsOf, type Plan } from '../plan/plan.js'
import { postHookSteps } from './hooks.js'
import type { DeployStrategy } from './rolling.js'
import { stagedApplySteps } from './stages.js'
import type { Step } from './step.js'

/**
 * For `mode: promote`: finishes a deploy whose candidates an earlier run has started and checked.
 * Candidates that were paused do not expire until `startsExpiry`.
 */
export function promotionStrategy(
  set: CandidateSet,
  { startsExpiry = false } = {},
): DeployStrategy {
  return (planned) => {
    const plan = withoutPreHooks(planned)
    return [
      { type: 'begin-revision', changes: Object.values(plan.changes) },
      ...(startsExpiry ? [{ type: 'start-expiry', set } as const] : []),
      ...promotionSteps(plan, set, membersAfterPreHooks(plan)),
    ]
  }
}

/** An ordinary deploy of the `remaining` changes, during which the candidates keep serving. */
export function promotionSteps(
  plan: Plan,
  set: CandidateSet,
  remaining: readonly Change[],
): Step[] {
  const ids = idsOf(Object.values(plan.changes))
  // Moving traffic took fields of these from kube-rollout's apply, which only another apply gets back.
  const redirected = set.candidates
    .flatMap(({ services, routes }) => [...services, ...routes.map(({ ref }) => ref)])
    .map(idOfRef)
  const changes = remaining.map((change) =>
    redirected.includes(change.id) ? { ...change, needsWrite: true } : change,
  )
  return [
    { type: 'start-promotion', set },
    ...(set.strategy === 'canary' ? canaryUpdate(changes, set) : blueGreenUpdate(changes, set)),
    { type: 'wait', ids },
    // Nothing is waited for after a failure, because that would delay the withdrawal.
    ...postHookSteps(plan).map((step) =>
      step.type === 'wait' ? { ...step, always: false } : step,
    ),
    { type: 'check', ids, title: 'promotion' },
    { type: 'confirm', ids },
    { type: 'remove-candidates', set },
  ]
}

/** The Services are unpinned first, or they would lose their endpoints as the old pods are replaced. */
function canaryUpdate(changes: readonly Change[], set: CandidateSet): Step[] {
  return [{ type: 'restore-traffic', set }, ...stagedApplySteps(changes)]
}

/** The Services stay switched until the old pods are gone, so that the old version never serves again. */
function blueGreenUpdate(changes: readonly Change[], set: CandidateSet): Step[] {
  const switched = new Set(set.candidates.flatMap(({ services }) => services.map(idOfRef)))
  const isSwitched = ({ id }: Change): boolean => switched.has(id)
  return [
    ...stagedApplySteps(changes.filter((change) => !isSwitched(change))),
    { type: 'wait', ids: set.candidates.map(({ stable }) => idOfRef(stable)) },
    { type: 'restore-traffic', set },
    ...stagedApplySteps(changes.filter(isSwitched)),
  ]
}
