import type { Pod, StatefulSet } from '../../model/kinds.js'
import { type Finding, type Health, type HealthContext, isFault, podsOf } from '../core/health.js'
import {
  countReady,
  hasUnobservedGeneration,
  isConditionTrue,
  WAITING_FOR_CONTROLLER,
} from '../core/status.js'
import { diagnosePod } from '../findings/pod.js'
import { diagnoseFailedCreateEvents } from '../findings/pod-creation.js'
import { diagnoseReplicas, diagnoseTerminatingPods } from '../findings/replicas.js'

/** Returns the revision of the StatefulSet or DaemonSet that a pod was created from. */
export function controllerRevisionOf(pod: Pod): string | undefined {
  return pod.metadata.labels?.['controller-revision-hash']
}

/** The health of a StatefulSet or DaemonSet that has the `OnDelete` strategy and old pods. */
export function suspendedByOnDelete(updated: number, desired: number): Health {
  const message = `${updated} of ${desired} updated: with OnDelete, the other pods are updated only when they are deleted`
  return { state: 'Suspended', message }
}

/**
 * A StatefulSet is ready once all its replicas are updated and available. It is suspended if a
 * partition or the `OnDelete` strategy keeps some pods on the old revision.
 */
export function assessStatefulSet(statefulSet: StatefulSet, context: HealthContext): Health {
  if (hasUnobservedGeneration(statefulSet)) return WAITING_FOR_CONTROLLER
  const { spec, status } = statefulSet
  const desired = spec?.replicas ?? 1
  const { replicas = 0, updatedReplicas: updated = 0, updateRevision } = status ?? {}
  const available = status?.availableReplicas ?? status?.readyReplicas ?? 0
  const { type, rollingUpdate } = spec?.updateStrategy ?? {}
  const partition = Math.min(rollingUpdate?.partition ?? 0, desired)
  const toUpdate = desired - partition
  const allPods = podsOf(statefulSet, context)
  const isUpdated = (pod: Pod): boolean => controllerRevisionOf(pod) === updateRevision
  const { pods, findings: podFindings } = diagnoseReplicas(
    allPods.filter(isUpdated),
    toUpdate,
    context,
  )
  if (type === 'OnDelete' && updated < replicas) {
    return { ...suspendedByOnDelete(updated, desired), findings: podFindings, pods }
  }

  const unreadyOldPods = allPods.filter((pod) => !isUpdated(pod) && !isConditionTrue(pod, 'Ready'))
  const findings = [
    ...(replicas < desired ? diagnoseFailedCreateEvents(statefulSet, allPods, context) : []),
    ...podFindings,
    ...unreadyOldPods.map((pod) => diagnoseUnreadyOldPod(pod, statefulSet, context)),
    ...(updated < toUpdate ? diagnoseTerminatingPods([statefulSet], context) : []),
  ]
  const progress = [updated, countReady(pods), available - (replicas - updated), updated - replicas]
  const common = { findings, progress, pods, desiredPods: toUpdate }

  if (replicas !== desired || updated < toUpdate || available < desired) {
    const message = `${updated} of ${toUpdate} updated, ${available} of ${desired} ready`
    return { state: 'Progressing', message, ...common }
  }
  if (updated < desired) {
    const message = `${updated} of ${desired} updated: partition ${partition} keeps the other pods on the old revision`
    return { state: 'Suspended', message, ...common }
  }
  return { state: 'Ready', message: `${desired} of ${desired} ready`, ...common }
}

/** While a pod is not ready, the controller replaces no pod, not even the unready one. */
function diagnoseUnreadyOldPod(pod: Pod, { spec }: StatefulSet, context: HealthContext): Finding {
  const stuck = spec?.podManagementPolicy !== 'Parallel' && diagnosePod(pod, context).some(isFault)
  return {
    severity: stuck ? 'transient' : 'waiting',
    message: 'an unready pod of an earlier revision is blocking the rollout',
    next: `delete the pod so that it is recreated: \`kubectl delete pod ${pod.metadata.name} -n ${pod.metadata.namespace ?? ''}\`.`,
    subject: pod,
  }
}
