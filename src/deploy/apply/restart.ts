import { digString } from '../../model/json.js'
import type { KubeObject } from '../../model/object.js'

const RESTARTED_AT = 'kubectl.kubernetes.io/restartedAt'

/** As `kubectl rollout restart` does it. A merge patch, so that the next apply leaves it in place. */
export function restartPatch(preconditions: object, time: string | null): object {
  return {
    metadata: preconditions,
    spec: { template: { metadata: { annotations: { [RESTARTED_AT]: time } } } },
  }
}

export function restartedAt(object?: KubeObject): string | undefined {
  return digString(object, 'spec', 'template', 'metadata', 'annotations', RESTARTED_AT)
}
