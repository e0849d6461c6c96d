import { isDeepStrictEqual } from 'node:util'
import { dig, digNumber } from '../../model/json.js'
import type { Pod, ReplicaSet, ReplicationController } from '../../model/kinds.js'
import type { KubeObject } from '../../model/object.js'
import { type Health, type HealthContext, podsOf } from '../core/health.js'
import {
  conditionOf,
  containersOf,
  hasUnobservedGeneration,
  WAITING_FOR_CONTROLLER,
} from '../core/status.js'
import { diagnosePodCreationError } from '../findings/pod-creation.js'
import { diagnoseReplicas, type ReplicaDiagnosis } from '../findings/replicas.js'

/** Returns a ReplicaSet's pods, and the problems that keep pods from being created or ready. */
export function diagnoseReplicaSet(
  replicaSet: ReplicaSet | ReplicationController,
  context: HealthContext,
): ReplicaDiagnosis {
  const desired = replicaSet.spec?.replicas ?? 1
  const { pods, findings } = diagnoseReplicas(podsOf(replicaSet, context), desired, context)
  const failure = conditionOf(replicaSet, 'ReplicaFailure')
  const creationErrors =
    failure?.reason === 'FailedCreate'
      ? [diagnosePodCreationError(replicaSet, failure.message ?? '')]
      : []
  return { pods, findings: [...creationErrors, ...findings] }
}

/**
 * A ReplicaSet is ready once all its replicas are available, unless they run an old template. The same
 * controller runs ReplicationControllers, so they are assessed here too.
 */
export function assessReplicaSet(
  replicaSet: ReplicaSet | ReplicationController,
  context: HealthContext,
): Health {
  if (hasUnobservedGeneration(replicaSet)) return WAITING_FOR_CONTROLLER
  const desired = replicaSet.spec?.replicas ?? 1
  const { replicas = 0, readyReplicas = 0, availableReplicas = 0 } = replicaSet.status ?? {}

  const { pods, findings } = diagnoseReplicaSet(replicaSet, context)
  if (desired > 0 && hasPodsWithOldTemplate(replicaSet, pods, context.before)) {
    const message = `its running pods still use the old template, because a ${replicaSet.kind} never replaces its pods`
    return { state: 'Suspended', message }
  }
  return {
    state: replicas === desired && availableReplicas >= desired ? 'Ready' : 'Progressing',
    message: `${availableReplicas} of ${desired} ready`,
    progress: [replicas, readyReplicas, availableReplicas],
    pods,
    findings,
    desiredPods: desired,
    toleratesPodFaults: true,
  }
}

/**
 * Comparing with `before` detects a template change made by this deploy. If an earlier deploy made
 * the change, only the pods' images still show it.
 */
function hasPodsWithOldTemplate(
  { spec }: ReplicaSet | ReplicationController,
  pods: readonly Pod[],
  before?: KubeObject,
): boolean {
  if (!digNumber(before, 'status', 'replicas')) return false
  const runsImage = (pod: Pod, image = ''): boolean =>
    // An admission webhook may have prefixed the image with a registry mirror, or added a digest.
    containersOf(pod).some((container) => `${container.image ?? ''}@`.includes(`${image}@`))
  const containers = spec?.template?.spec?.containers ?? []
  return (
    !isDeepStrictEqual(dig(before, 'spec', 'template'), spec?.template) ||
    pods.some((pod) => containers.some(({ image }) => !runsImage(pod, image)))
  )
}
