import { digString } from '../model/json.js'
import { CRD } from '../model/kinds.js'
import { groupKindOf, type KubeObject, type LiveObject } from '../model/object.js'
import type { Health, HealthContext } from './core/health.js'
import { apiServiceHealth, definitionHealth } from './kinds/crd.js'
import { autoscalerHealth } from './kinds/horizontal-pod-autoscaler.js'
import { claimHealth } from './kinds/persistent-volume-claim.js'
import { daemonSetHealth } from './kinds/daemon-set.js'
import { deploymentHealth } from './kinds/deployment.js'
import { jobHealth } from './kinds/job.js'
import { podHealth } from './kinds/pod.js'
import { replicaSetHealth } from './kinds/replica-set.js'
import { serviceHealth } from './kinds/service.js'
import { statefulSetHealth } from './kinds/stateful-set.js'
import { EXISTS } from './core/status.js'

type Rule = (object: LiveObject, around: HealthContext) => Health

const RULES: Record<string, Rule> = {
  'Deployment.apps': deploymentHealth,
  'StatefulSet.apps': statefulSetHealth,
  'DaemonSet.apps': daemonSetHealth,
  'ReplicaSet.apps': replicaSetHealth,
  'Job.batch': jobHealth,
  Pod: podHealth,
  PersistentVolumeClaim: claimHealth,
  Service: serviceHealth,
  'HorizontalPodAutoscaler.autoscaling': autoscalerHealth,
  'APIService.apiregistration.k8s.io': apiServiceHealth,
  [CRD]: definitionHealth,
}

/** A kind with no rule is ready as soon as it exists. */
export function builtInHealth(object: LiveObject, around: HealthContext): Health {
  return RULES[groupKindOf(object)]?.(object, around) ?? EXISTS
}

/** Whether a built-in object has anything to wait for once it is applied. */
export function takesTime(object: KubeObject): boolean {
  const kind = groupKindOf(object)
  if (kind === 'Service') return digString(object, 'spec', 'type') === 'LoadBalancer'
  return kind in RULES && kind !== 'HorizontalPodAutoscaler.autoscaling'
}
