import { digNumber } from '../../model/json.js'
import type { LiveWorkload } from '../../model/live-state.js'
import type { KubeObject } from '../../model/object.js'

/** Reads the status of a Deployment, StatefulSet or DaemonSet, which omits each count that is zero. */
export function countPods(workload: KubeObject): LiveWorkload['pods'] {
  const count = (field: string): number => digNumber(workload, 'status', field) ?? 0
  return workload.kind === 'DaemonSet'
    ? {
        desired: count('desiredNumberScheduled'),
        total: count('currentNumberScheduled'),
        updated: count('updatedNumberScheduled'),
        available: count('numberAvailable'),
      }
    : {
        desired: digNumber(workload, 'spec', 'replicas') ?? 1,
        total: count('replicas'),
        updated: count('updatedReplicas'),
        available: count('availableReplicas'),
      }
}
