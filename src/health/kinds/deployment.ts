import { isDeepStrictEqual } from 'node:util'
import type { Deployment, ReplicaSet } from '../../model/kinds.js'
import type { KubeObject } from '../../model/object.js'
import { addOwnerToChain, type Finding, type Health, type HealthContext } from '../core/health.js'
import { conditionOf, hasUnobservedGeneration, WAITING_FOR_CONTROLLER } from '../core/status.js'
import { diagnosePodCreationError } from '../findings/pod-creation.js'
import { diagnoseTerminatingPods } from '../findings/replicas.js'
import { diagnoseReplicaSet } from './replica-set.js'

/**
 * Only the replica counts decide whether a Deployment is ready. Its conditions usually describe an
 * earlier rollout: an apply clears neither `NewReplicaSetAvailable` nor `ProgressDeadlineExceeded`.
 */
export function assessDeployment(deployment: Deployment, context: HealthContext): Health {
  if (hasUnobservedGeneration(deployment)) return WAITING_FOR_CONTROLLER
  const desired = deployment.spec?.replicas ?? 1
  const {
    replicas = 0,
    updatedReplicas: updated = 0,
    availableReplicas = 0,
  } = deployment.status ?? {}
  const old = replicas - updated
  const done = updated === desired && old === 0 && availableReplicas >= desired
  if (deployment.spec?.paused && !done) {
    return { state: 'Suspended', message: `paused, with ${updated} of ${desired} updated` }
  }

  const replicaSet = findCurrentReplicaSet(deployment, context)
  const { pods, findings } = replicaSet
    ? diagnoseReplicaSet(replicaSet, context)
    : { pods: [], findings: diagnoseWithoutReplicaSet(deployment) }
  // If the ReplicaSet is not visible, assume that every old pod is available and the rest are new.
  const available = Math.max(replicaSet?.status?.availableReplicas ?? 0, availableReplicas - old, 0)
  const oldPodsSuffix = old > 0 ? `, ${old} old still running` : ''
  return {
    state: done ? 'Ready' : 'Progressing',
    message: done
      ? `${desired} of ${desired} ready`
      : `${updated} of ${desired} updated, ${available} ready${oldPodsSuffix}`,
    progress: [updated, replicaSet?.status?.readyReplicas ?? 0, available, -old],
    findings: [
      ...(replicaSet ? addOwnerToChain(replicaSet, findings) : findings),
      ...(updated < desired
        ? diagnoseTerminatingPods(context.childrenOf(deployment), context)
        : []),
    ],
    pods,
    desiredPods: desired,
    toleratesPodFaults: true,
  }
}

/** Whether the Deployment controller reports that `progressDeadlineSeconds` was exceeded. */
export function hasExceededProgressDeadline(deployment: KubeObject): boolean {
  return conditionOf(deployment, 'Progressing')?.reason === 'ProgressDeadlineExceeded'
}

/** Matches by pod template, as the controller does, because the revision annotation is set late. */
function findCurrentReplicaSet(
  deployment: Deployment,
  context: HealthContext,
): ReplicaSet | undefined {
  const templateWithoutHash = ({ spec }: Deployment | ReplicaSet): unknown => {
    const { 'pod-template-hash': hash, ...labels } = spec?.template?.metadata?.labels ?? {}
    return [labels, spec?.template?.metadata?.annotations, spec?.template?.spec]
  }
  const template = templateWithoutHash(deployment)
  return (context.childrenOf(deployment) as ReplicaSet[])
    .filter(({ kind }) => kind === 'ReplicaSet')
    .filter((replicaSet) => isDeepStrictEqual(templateWithoutHash(replicaSet), template))
    .sort((a, b) => (b.spec?.replicas ?? 0) - (a.spec?.replicas ?? 0))[0]
}

/**
 * A Deployment copies the `ReplicaFailure` condition from any of its ReplicaSets. The error may be
 * about an old one, so it is only transient and cannot fail this rollout.
 */
function diagnoseWithoutReplicaSet(deployment: Deployment): Finding[] {
  const failure = conditionOf(deployment, 'ReplicaFailure')
  return failure?.message
    ? [{ ...diagnosePodCreationError(deployment, failure.message), severity: 'transient' }]
    : []
}
