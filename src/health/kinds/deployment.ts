import { isDeepStrictEqual } from 'node:util'
import type { Deployment, ReplicaSet } from '../../model/kinds.js'
import type { KubeObject } from '../../model/object.js'
import { refusal } from '../findings/pod-creation.js'
import { lingering } from '../findings/pod.js'
import { type Finding, type Health, type HealthContext, through } from '../core/health.js'
import { conditionOf, hasUnobservedGeneration, UNSEEN } from '../core/status.js'
import { podsAndFindingsOf } from './replica-set.js'

/**
 * Judged by its counts alone. Its conditions describe an earlier rollout more often than not:
 * neither "complete" nor `ProgressDeadlineExceeded` is cleared when we apply.
 */
export function deploymentHealth(deployment: Deployment, around: HealthContext): Health {
  if (hasUnobservedGeneration(deployment)) return UNSEEN
  const wanted = deployment.spec?.replicas ?? 1
  const {
    replicas = 0,
    updatedReplicas: updated = 0,
    availableReplicas = 0,
  } = deployment.status ?? {}
  const old = replicas - updated
  const done = updated === wanted && old === 0 && availableReplicas >= wanted
  if (deployment.spec?.paused && !done) {
    return { state: 'Suspended', message: `paused, with ${updated} of ${wanted} updated` }
  }

  const current = currentReplicaSet(deployment, around)
  const { pods, findings } = current
    ? podsAndFindingsOf(current, around)
    : unseenReplicas(deployment)
  // Without the ReplicaSet, only what the old pods cannot account for is known to be new.
  const available = Math.max(current?.status?.availableReplicas ?? 0, availableReplicas - old, 0)
  const remaining = old > 0 ? `, ${old} old still running` : ''
  return {
    state: done ? 'Ready' : 'Progressing',
    message: done
      ? `${wanted} of ${wanted} ready`
      : `${updated} of ${wanted} updated, ${available} ready${remaining}`,
    progress: [updated, current?.status?.readyReplicas ?? 0, available, -old],
    findings: [
      ...(current ? through(current, findings) : findings),
      ...(updated < wanted ? lingering(around.childrenOf(deployment), around) : []),
    ],
    pods,
    desiredPods: wanted,
    toleratesPodFaults: true,
  }
}

export function isPastDeadline(deployment: KubeObject): boolean {
  return conditionOf(deployment, 'Progressing')?.reason === 'ProgressDeadlineExceeded'
}

/** Found as the controller finds it: by its template. The revision annotation lags behind. */
function currentReplicaSet(deployment: Deployment, around: HealthContext): ReplicaSet | undefined {
  const comparable = ({ spec }: Deployment | ReplicaSet): unknown => {
    const { 'pod-template-hash': hash, ...labels } = spec?.template?.metadata?.labels ?? {}
    return [labels, spec?.template?.metadata?.annotations, spec?.template?.spec]
  }
  const template = comparable(deployment)
  return (around.childrenOf(deployment) as ReplicaSet[])
    .filter((set) => set.kind === 'ReplicaSet' && isDeepStrictEqual(comparable(set), template))
    .sort((a, b) => (b.spec?.replicas ?? 0) - (a.spec?.replicas ?? 0))[0]
}

/** The Deployment repeats the refusal of any of its ReplicaSets, so it cannot be held against this one. */
function unseenReplicas(deployment: Deployment): { pods: []; findings: Finding[] } {
  const failure = conditionOf(deployment, 'ReplicaFailure')
  const findings: Finding[] = failure?.message
    ? [{ ...refusal(deployment, failure.message), severity: 'transient' }]
    : []
  return { pods: [], findings }
}
