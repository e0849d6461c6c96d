// Judges the version that was live before a run, from its snapshot alone. This is more lenient than
// the readiness that a deploy waits for, because a large workload often has a pod that is not ready.
import { assess, readHealthRules } from '../health/assess.js'
import { EMPTY_CONTEXT } from '../health/core/health.js'
import { countPods } from '../health/core/pod-counts.js'
import type { HealthRules } from '../health/custom/assess.js'
import { isRollingWorkload } from '../model/kinds.js'
import { groupKindOf, type LiveObject } from '../model/object.js'
import type { ObjectSnapshot } from '../plan/plan.js'

export interface SnapshotHealth {
  /**
   * `Healthy`: it was ready, or at least half of its pods were available.
   * `Degraded`: fewer were, which still shows that the version can run.
   * `Down`: nothing shows that the version works.
   */
  state: 'Healthy' | 'Degraded' | 'Down'
  /** For a workload that was not fully ready, how many pods of its template were available. */
  availablePods?: number
}

export function snapshotHealthOf(snapshot: ObjectSnapshot): SnapshotHealth {
  const { before } = snapshot
  if (!before) return { state: 'Down' }
  const rules = previousRulesOf(snapshot)
  if (assess(before, rules, EMPTY_CONTEXT).state !== 'Progressing') return { state: 'Healthy' }

  const pods = rules.readyWhen === undefined ? countPodsByVersion(before) : undefined
  // The status does not say which pods are available, so assume that all the outdated ones are.
  const availablePods = pods ? pods.available - pods.outdated : 0
  if (!pods || availablePods <= 0) return { state: 'Down' }
  return { state: availablePods * 2 >= pods.desired ? 'Healthy' : 'Degraded', availablePods }
}

/** Uses the previous version's own rules, or else its CRD's. The new manifest's rules may be what failed. */
export function previousRulesOf({ before, rules, manifest }: ObjectSnapshot): HealthRules {
  const ownRules = before ? readHealthRules(before) : {}
  const previousRule = (name: 'readyWhen' | 'failedWhen'): string | undefined => {
    const crdRule = manifest.directives[name] === undefined ? rules[name] : undefined
    return ownRules[name] ?? crdRule
  }
  return { ...rules, readyWhen: previousRule('readyWhen'), failedWhen: previousRule('failedWhen') }
}

/** Returns undefined for a kind that has no replicas. */
function countPodsByVersion(
  workload: LiveObject,
): { desired: number; available: number; outdated: number } | undefined {
  const isReplicaSet = ['ReplicaSet.apps', 'ReplicationController'].includes(groupKindOf(workload))
  if (!isReplicaSet && !isRollingWorkload(workload)) return undefined
  const { desired, available, total, updated } = countPods(workload)
  return { desired, available, outdated: isReplicaSet ? 0 : total - updated }
}
