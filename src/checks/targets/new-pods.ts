import { isConditionTrue } from '../../health/core/status.js'
import type { Pod } from '../../model/kinds.js'
import type { ObjectId } from '../../model/object.js'
import { hasNewGeneration } from '../../watch/core/applied-object.js'
import type { RolloutStatus } from '../../watch/core/rollout-status.js'
import { isLongRunning } from './target.js'

/** The rollouts of one step, at one moment. */
export interface StepRollouts {
  statuses: readonly RolloutStatus[]
  /** The id of each Deployment's candidate, if it has one. */
  candidates: Readonly<Record<ObjectId, ObjectId>>
}

/**
 * Returns the workloads whose pods are the new version: the candidates, or else those that this run
 * changed, or else all of them. `among` limits the choice to the workloads behind one Service.
 */
export function newWorkloadsOf(
  { statuses, candidates }: StepRollouts,
  among?: readonly ObjectId[],
): RolloutStatus[] {
  const candidateIds = among?.flatMap((id) => candidates[id] ?? []) ?? Object.values(candidates)
  const workloads = statuses.filter(
    ({ applied, live }) => isLongRunning(live) && (among?.includes(applied.id) ?? true),
  )
  const choices = [
    statuses.filter(({ applied }) => candidateIds.includes(applied.id)),
    workloads.filter(({ applied }) => hasNewGeneration(applied)),
  ]
  return choices.find(({ length }) => length > 0) ?? workloads
}

/** Sorted by name, so that taking them in turn reaches each one. */
export function newPodsOf(rollouts: StepRollouts, among?: readonly ObjectId[]): Pod[] {
  return newWorkloadsOf(rollouts, among)
    .flatMap(({ pods }) => pods)
    .sort((a, b) => a.metadata.name.localeCompare(b.metadata.name))
}

/** Not `Ready`, because a candidate that must not get traffic yet has a readiness gate that is closed. */
export function canAnswer(pod: Pod): boolean {
  return isConditionTrue(pod, 'ContainersReady') && !pod.metadata.deletionTimestamp
}
