// Decides which checks run in a step.
import type { ObjectId } from '../model/object.js'
import type { StepRollouts } from './new-pods.js'
import { usesStablePods } from './query.js'
import type { ResolvedCheck } from './target.js'

/** The workloads whose new pods the check calls, which works before they get any traffic. */
export function workloadsCalledBy({ kind, target }: ResolvedCheck): ObjectId[] {
  return kind !== 'prometheus' && target.type === 'new-pods' ? target.workloads : []
}

export function reachesCandidate(
  check: ResolvedCheck,
  candidates: StepRollouts['candidates'],
): boolean {
  return workloadsCalledBy(check).some((id) => Object.hasOwn(candidates, id))
}

/** Returns why the check cannot say anything in this step, if that is so. */
export function findReasonToSkip(
  check: ResolvedCheck,
  { statuses, candidates }: StepRollouts,
  stablePods: readonly string[],
): string | undefined {
  const { target } = check
  if (usesStablePods(check) && stablePods.length === 0) {
    return 'there are no stable pods to compare with'
  }
  const awaitsPromotion =
    Object.keys(candidates).length > 0 &&
    target.type === 'new-pods' &&
    !target.workloads.some(
      (id) => Object.hasOwn(candidates, id) || statuses.some(({ applied }) => applied.id === id),
    )
  return awaitsPromotion ? 'its pods have no candidate, so it runs at promotion' : undefined
}
