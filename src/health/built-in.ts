import { hasNoTrafficGate } from '../model/candidate.js'
import { dig, digString } from '../model/json.js'
import { CRD } from '../model/kinds.js'
import { groupKindOf, type KubeObject, type LiveObject } from '../model/object.js'
import type { Health, HealthContext } from './core/health.js'
import { EXISTS } from './core/status.js'
import { assessApiService } from './kinds/api-service.js'
import { assessCrd } from './kinds/crd.js'
import { assessDaemonSet } from './kinds/daemon-set.js'
import { assessDeployment } from './kinds/deployment.js'
import { assessGatedDeployment } from './kinds/gated-deployment.js'
import { assessHpa } from './kinds/horizontal-pod-autoscaler.js'
import { assessJob } from './kinds/job.js'
import { assessPvc } from './kinds/persistent-volume-claim.js'
import { assessPod } from './kinds/pod.js'
import { assessReplicaSet } from './kinds/replica-set.js'
import { assessService } from './kinds/service.js'
import { assessStatefulSet } from './kinds/stateful-set.js'

type AssessFunction = (object: LiveObject, context: HealthContext) => Health

const ASSESS_BY_KIND: Record<string, AssessFunction> = {
  'Deployment.apps': (object, context) =>
    hasNoTrafficGate(dig(object, 'spec', 'template', 'spec'))
      ? assessGatedDeployment(object, context)
      : assessDeployment(object, context),
  'StatefulSet.apps': assessStatefulSet,
  'DaemonSet.apps': assessDaemonSet,
  'ReplicaSet.apps': assessReplicaSet,
  ReplicationController: assessReplicaSet,
  'Job.batch': assessJob,
  Pod: assessPod,
  PersistentVolumeClaim: assessPvc,
  Service: assessService,
  'HorizontalPodAutoscaler.autoscaling': assessHpa,
  'APIService.apiregistration.k8s.io': assessApiService,
  [CRD]: assessCrd,
}

/** Assesses an object of a built-in kind. A kind that is not listed is ready once it exists. */
export function assessBuiltIn(object: LiveObject, context: HealthContext): Health {
  return ASSESS_BY_KIND[groupKindOf(object)]?.(object, context) ?? EXISTS
}

/** Whether an object of a built-in kind can still be unready after it has been applied. */
export function hasReadinessToWaitFor(object: KubeObject): boolean {
  const kind = groupKindOf(object)
  if (kind === 'Service') return digString(object, 'spec', 'type') === 'LoadBalancer'
  return kind in ASSESS_BY_KIND && kind !== 'HorizontalPodAutoscaler.autoscaling'
}
