import type { Pod } from '../../model/kinds.js'
import type { LiveObject } from '../../model/object.js'
import type { Finding, HealthContext } from '../core/health.js'
import { eventTime, findLatestEvent } from '../core/status.js'

/** Classifies the error that the API server returned when `owner`'s controller created a pod. */
export function diagnosePodCreationError(owner: LiveObject, error: string): Finding {
  // Remove the pod's name, which is different on each attempt.
  const detail = error.replace(/^.*?pods "[^"]*" is /, '')
  if (/exceeded quota|status unknown for quota/.test(error)) {
    return {
      severity: 'transient',
      message: 'pods are over quota',
      detail,
      next: "raise the namespace's ResourceQuota, or lower the replicas, maxSurge or the resource requests.",
      subject: owner,
      fields: [['containers', 0, 'resources']],
    }
  }
  if (!/forbidden|denied|is invalid/i.test(error) || error.includes('failed calling webhook')) {
    return {
      severity: 'transient',
      message: 'pods cannot be created for now',
      detail,
      subject: owner,
    }
  }
  const serviceAccount = /error looking up service account [^/\s]+\/([^\s:]+)/.exec(error)?.[1]
  const hostField = /\b(hostPID|hostIPC|hostNetwork)\b/.exec(error)?.[1]
  return {
    severity: 'recoverable',
    reason: 'PodCreationFailed',
    message: 'pods are rejected by the API server',
    detail,
    next: serviceAccount
      ? 'create the ServiceAccount, or correct its name.'
      : 'change the pod template to comply with the policy that rejected it.',
    subject: owner,
    missing: serviceAccount ? { kind: 'ServiceAccount', name: serviceAccount } : undefined,
    fields: [
      ...(serviceAccount ? [['serviceAccountName']] : []),
      ...(hostField ? [[hostField]] : []),
      ...(error.includes('PriorityClass') ? [['priorityClassName']] : []),
      ...(error.includes('PodSecurity') ? [['containers', 0, 'securityContext']] : []),
      ...(/quota|usage per/.test(error) ? [['containers', 0, 'resources']] : []),
      // The empty path is the pod spec itself.
      [],
    ],
  }
}

/**
 * Diagnoses pod creation for the controllers that report an error only as a `FailedCreate` event.
 * The event remains after its cause is fixed, so it is ignored if a pod has been created since.
 */
export function diagnoseFailedCreateEvents(
  owner: LiveObject,
  pods: readonly Pod[],
  context: HealthContext,
): Finding[] {
  const event = findLatestEvent(context.eventsOf(owner), ({ reason }) => reason === 'FailedCreate')
  if (!event || !context.isAfterChange(eventTime(event))) return []
  // Timestamps are in whole seconds, so a pod from the same second counts as later. If the error
  // persists, the controller repeats the event with a newer timestamp.
  const podCreatedSince = pods.some(
    ({ metadata }) => (metadata.creationTimestamp ?? '') >= eventTime(event),
  )
  return podCreatedSince ? [] : [diagnosePodCreationError(owner, event.message ?? '')]
}
