import { hasUnobservedGeneration, isConditionTrue } from '../health/core/status.js'
import { controllerRevisionOf } from '../health/kinds/stateful-set.js'
import { digString } from '../model/json.js'
import type { LiveObject } from '../model/object.js'
import type { RolloutStatus } from '../watch/rollout-status.js'

/**
 * A StatefulSet keeps waiting for an unready pod even after its template has been rolled back, until
 * someone deletes that pod. Returns the unready pods of the revision that was rolled back from.
 */
export function findStuckPods({ applied, live, findings }: RolloutStatus): LiveObject[] {
  if (live.kind !== 'StatefulSet' || hasUnobservedGeneration(live)) return []
  // The response to our write has the latest status of the replaced version. `before` may be older.
  const replacedRevisions = [applied.before, applied.live]
    .flatMap((statefulSet) => updateRevisionOf(statefulSet) ?? [])
    .filter((revision) => revision !== updateRevisionOf(live))
  return findings
    .map(({ subject }) => subject)
    .filter(
      (pod) =>
        pod.kind === 'Pod' &&
        replacedRevisions.includes(controllerRevisionOf(pod) ?? '') &&
        !isConditionTrue(pod, 'Ready'),
    )
}

function updateRevisionOf(statefulSet?: LiveObject): string | undefined {
  return digString(statefulSet, 'status', 'updateRevision')
}
