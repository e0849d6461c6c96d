import { hasUnobservedGeneration, isConditionTrue } from '../health/core/status.js'
import { controllerRevisionOf } from '../health/kinds/stateful-set.js'
import { digString } from '../model/json.js'
import type { LiveObject } from '../model/object.js'
import type { AppliedObject } from '../watch/core/applied-object.js'
import type { RolloutStatus } from '../watch/core/rollout-status.js'

export interface StuckPod {
  statefulSet: AppliedObject
  pod: LiveObject
  /** The pod has a fault and blocks the rollout. Otherwise the rollout may still continue by itself. */
  isCertainlyBlocking: boolean
}

/**
 * A StatefulSet keeps waiting for an unready pod even after its template has been rolled back, until
 * someone deletes that pod. Returns the unready pods of the revision that was rolled back from.
 * A stored revision is known to work, so when rolling back to one, it returns those of any other.
 */
export function findStuckPods(
  { applied, live, findings }: RolloutStatus,
  isStoredRevision = false,
): StuckPod[] {
  if (live.kind !== 'StatefulSet' || hasUnobservedGeneration(live)) return []
  // The response to our write has the latest status of the replaced version. `before` may be older.
  const replacedRevisions = [applied.before, applied.live].flatMap(
    (statefulSet) => updateRevisionOf(statefulSet) ?? [],
  )
  const isReplaced = (revision = ''): boolean =>
    revision !== updateRevisionOf(live) &&
    (isStoredRevision || replacedRevisions.includes(revision))
  return findings.flatMap(({ subject: pod, severity }) => {
    const isReplacedPod = pod.kind === 'Pod' && isReplaced(controllerRevisionOf(pod))
    // In every rolling update, the old pod is unready while the controller deletes it.
    if (!isReplacedPod || isConditionTrue(pod, 'Ready') || pod.metadata.deletionTimestamp) return []
    return { statefulSet: applied, pod, isCertainlyBlocking: severity !== 'waiting' }
  })
}

/**
 * With `podManagementPolicy: Parallel`, the controller replaces an unready pod by itself, unless the
 * cluster enforces `maxUnavailable` for StatefulSets. Deleting the pod is worth trying, but not required.
 */
export function replacesUnreadyPods({ live }: AppliedObject): boolean {
  return digString(live, 'spec', 'podManagementPolicy') === 'Parallel'
}

function updateRevisionOf(statefulSet?: LiveObject): string | undefined {
  return digString(statefulSet, 'status', 'updateRevision')
}
