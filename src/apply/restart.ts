import { RESTARTED_AT } from '../model/annotations.js'
import { digString } from '../model/json.js'
import type { KubeObject } from '../model/object.js'

/**
 * Returns the patch that `kubectl rollout restart` sends. It is a merge patch and not an apply, so
 * the next apply keeps the annotation. A `time` of null removes the annotation.
 */
export function restartPatch(preconditions: object, time: string | null): object {
  return {
    metadata: preconditions,
    spec: { template: { metadata: { annotations: { [RESTARTED_AT]: time } } } },
  }
}

export function restartedAt(workload?: KubeObject): string | undefined {
  return digString(workload, 'spec', 'template', 'metadata', 'annotations', RESTARTED_AT)
}
