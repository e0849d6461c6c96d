// Decides which checks run in a step.
import { type ObjectId, objectIdOf } from '../../model/object.js'
import { usesStablePods } from '../kinds/prometheus-query.js'
import type { StepRollouts } from '../targets/new-pods.js'
import { type ResolvedCheck, toLiveTarget } from '../targets/target.js'

export interface StepState extends StepRollouts {
  /** Objects that the run does not change, and that may not be watched yet. */
  unchanged: readonly ObjectId[]
  stablePods: readonly string[]
}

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

/** Returns the check as this step runs it, or the reason why it cannot say anything in this step. */
export function selectForStep(
  check: ResolvedCheck,
  { statuses, candidates, unchanged, stablePods }: StepState,
): { check: ResolvedCheck } | { skippedBecause: string } {
  const { target } = check
  if (usesStablePods(check) && stablePods.length === 0) {
    return { skippedBecause: 'there are no stable pods to compare with' }
  }
  if (target.type !== 'new-pods' || Object.keys(candidates).length === 0) return { check }

  const isWatched = (id: ObjectId): boolean =>
    Object.hasOwn(candidates, id) || statuses.some(({ applied }) => applied.id === id)
  if (target.workloads.some(isWatched)) return { check }
  // An unchanged front end, for example, shows whether the candidate behind it works.
  const service = objectIdOf({ ...target, apiVersion: 'v1', kind: 'Service' })
  return [service, ...target.workloads].every((id) => unchanged.includes(id))
    ? { check: { ...check, target: toLiveTarget(target) } }
    : { skippedBecause: 'what it calls has no candidate, and is updated only at promotion' }
}
