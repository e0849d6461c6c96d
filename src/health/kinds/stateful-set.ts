import type { Pod, StatefulSet } from '../../model/kinds.js'
import { refusalsInEvents } from '../findings/pod-creation.js'
import { lingering, podFindings, replicaFindings } from '../findings/pod.js'
import { type Finding, type Health, isFault, type HealthContext } from '../core/health.js'
import {
  countReady,
  hasUnobservedGeneration,
  isConditionTrue,
  podsOf,
  UNSEEN,
} from '../core/status.js'

export function revisionOf(pod: Pod): string | undefined {
  return pod.metadata.labels?.['controller-revision-hash']
}

export function leftToDeletion(updated: number, wanted: number): Health {
  const message = `${updated} of ${wanted} updated: with OnDelete, the rest change when they are deleted`
  return { state: 'Suspended', message }
}

export function statefulSetHealth(set: StatefulSet, around: HealthContext): Health {
  if (hasUnobservedGeneration(set)) return UNSEEN
  const desired = set.spec?.replicas ?? 1
  const { replicas = 0, updatedReplicas: updated = 0, updateRevision } = set.status ?? {}
  const available = set.status?.availableReplicas ?? set.status?.readyReplicas ?? 0
  const { type, rollingUpdate } = set.spec?.updateStrategy ?? {}
  const partition = Math.min(rollingUpdate?.partition ?? 0, desired)
  const wanted = desired - partition
  const all = podsOf(set, around)
  const isCurrent = (pod: Pod): boolean => revisionOf(pod) === updateRevision
  const { pods, findings: ofPods } = replicaFindings(all.filter(isCurrent), wanted, around)
  if (type === 'OnDelete' && updated < replicas) {
    return { ...leftToDeletion(updated, desired), findings: ofPods, pods }
  }

  const unready = all.filter((pod) => !isCurrent(pod) && !isConditionTrue(pod, 'Ready'))
  const findings = [
    ...(replicas < desired ? refusalsInEvents(set, all, around) : []),
    ...ofPods,
    ...unready.map((pod) => blocker(pod, set, around)),
    ...(updated < wanted ? lingering([set], around) : []),
  ]
  const progress = [updated, countReady(pods), available - (replicas - updated), updated - replicas]
  const rest = { findings, progress, pods, desiredPods: wanted }

  if (replicas !== desired || updated < wanted || available < desired) {
    const message = `${updated} of ${wanted} updated, ${available} of ${desired} ready`
    return { state: 'Progressing', message, ...rest }
  }
  if (updated < desired) {
    const message = `${updated} of ${desired} updated: partition ${partition} holds back the rest`
    return { state: 'Suspended', message, ...rest }
  }
  return { state: 'Ready', message: `${desired} of ${desired} ready`, ...rest }
}

/** The controller waits for an unready pod before it replaces any, that one included. */
function blocker(pod: Pod, { spec }: StatefulSet, around: HealthContext): Finding {
  const stuck = spec?.podManagementPolicy !== 'Parallel' && podFindings(pod, around).some(isFault)
  return {
    severity: stuck ? 'transient' : 'waiting',
    message: 'an unready pod of an earlier revision holds up the rollout',
    next: `delete it, so that it is made anew: kubectl delete pod ${pod.metadata.name} -n ${pod.metadata.namespace ?? ''}`,
    subject: pod,
  }
}
