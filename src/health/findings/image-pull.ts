import type { KubeEvent } from '../../model/kinds.js'
import type { Symptom } from '../core/health.js'
import { eventTime, findLatestEvent } from '../core/status.js'
import { explainPullError } from './pull-error.js'

/** The reasons that a container waits with until the kubelet reports on an attempt to start it. */
export const INITIAL_WAITING_REASONS = ['ContainerCreating', 'PodInitializing']

const PULL_FAILURE_REASONS = [
  'ErrImagePull',
  'ImagePullBackOff',
  'InvalidImageName',
  'ErrImageNeverPull',
  'RegistryUnavailable',
  'ImageInspectError',
  'SignatureValidationFailed',
]

/** Finds a failed image pull, from a container's waiting reason and message and from its events. */
export function diagnoseImagePull(
  image: string,
  reason: string,
  waitingMessage: string,
  events: readonly KubeEvent[],
): Symptom | undefined {
  const findPullEvent = (prefix: string): KubeEvent | undefined =>
    findLatestEvent(events, ({ message = '' }) => message.startsWith(`${prefix} image "${image}"`))
  const failedEvent = findPullEvent('Failed to pull')
  const pullingEvent = findPullEvent('Pulling')
  const fromEvent = failedEvent && classifyPullError(image, reason, failedEvent.message ?? '')
  // The event appears immediately, but the status changes only on the kubelet's next sync.
  if (INITIAL_WAITING_REASONS.includes(reason)) {
    return fromEvent?.severity === 'permanent' ? fromEvent : undefined
  }
  if (!PULL_FAILURE_REASONS.includes(reason)) return undefined

  const fromStatus = classifyPullError(image, reason, waitingMessage)
  // The status keeps showing the last error while the next pull is in progress.
  const retrying = failedEvent && pullingEvent && eventTime(pullingEvent) > eventTime(failedEvent)
  return { ...(fromStatus.lacksDetail && fromEvent ? fromEvent : fromStatus), retrying }
}

/** Describes a failed pull, from the container's waiting reason and the runtime's error. */
export function classifyPullError(image: string, reason: string, error: string): Symptom {
  const { error: innerError, ...cause } = explainPullError(reason, error)
  return {
    ...cause,
    reason: 'ImagePullFailed',
    detail: innerError.includes(image) ? innerError : `${image}: ${innerError}`,
    fields: [['image']],
    lacksDetail: /^Back-off pulling image "[^"]*"$/.test(error),
    backingOff: reason === 'ImagePullBackOff',
  }
}
