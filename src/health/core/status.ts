// Reads the parts of a status that many kinds share: conditions, generations, containers, events.

import { digList, digNumber, digString } from '../../model/json.js'
import type { Container, ContainerStatus, KubeEvent, Pod } from '../../model/kinds.js'
import type { KubeObject } from '../../model/object.js'

/** An entry of `status.conditions` on a built-in kind. */
export interface Condition {
  type: string
  status: string
  reason?: string
  message?: string
  lastTransitionTime?: string
}

export function conditionOf(object: KubeObject, type: string): Condition | undefined {
  const conditions = digList(object, 'status', 'conditions')
  return conditions.find((condition) => digString(condition, 'type') === type) as
    Condition | undefined
}

export function isConditionTrue(object: KubeObject, type: string): boolean {
  return conditionOf(object, type)?.status === 'True'
}

export function isJobFinished(job: KubeObject): boolean {
  return isConditionTrue(job, 'Complete') || isConditionTrue(job, 'Failed')
}

/** Whether the status is older than the spec, in which case it describes the previous rollout. */
export function hasUnobservedGeneration(object: KubeObject): boolean {
  return (
    (digNumber(object, 'status', 'observedGeneration') ?? 0) < (object.metadata.generation ?? 0)
  )
}

/** The health of an object whose status is older than its spec. */
export const WAITING_FOR_CONTROLLER = {
  state: 'Progressing',
  message: 'waiting for its controller to see the change',
} as const

/** The health of an object that has no status to wait for. */
export const EXISTS = { state: 'Ready', message: 'exists' } as const

/** Returns all of a pod's containers, including init containers and sidecars. */
export function containersOf({ spec }: Pod): Container[] {
  return [...(spec?.initContainers ?? []), ...(spec?.containers ?? [])]
}

export function containerStatusesOf({ status }: Pod): ContainerStatus[] {
  return [...(status?.initContainerStatuses ?? []), ...(status?.containerStatuses ?? [])]
}

export function containerStatusOf(pod?: Pod, container?: string): ContainerStatus | undefined {
  return pod && containerStatusesOf(pod).find(({ name }) => name === container)
}

/** Whether a pod is in a terminal phase. */
export function isPodFinished({ status }: Pod): boolean {
  return status?.phase === 'Succeeded' || status?.phase === 'Failed'
}

/** Pods from the same second are ordered by name, so that the order is stable. */
export function compareNewestFirst({ metadata: a }: Pod, { metadata: b }: Pod): number {
  const byAge = (b.creationTimestamp ?? '').localeCompare(a.creationTimestamp ?? '')
  return byAge || b.name.localeCompare(a.name)
}

export function countReady(pods: readonly Pod[]): number {
  return pods.filter((pod) => isConditionTrue(pod, 'Ready')).length
}

/** Returns when an event last occurred. Which field holds that depends on who reported the event. */
export function eventTime(event: KubeEvent): string {
  const { series, lastTimestamp, eventTime, metadata } = event
  return series?.lastObservedTime ?? lastTimestamp ?? eventTime ?? metadata.creationTimestamp ?? ''
}

export function findLatestEvent(
  events: readonly KubeEvent[],
  matches: (event: KubeEvent) => boolean,
): KubeEvent | undefined {
  return events
    .filter(matches)
    .sort((a, b) => eventTime(a).localeCompare(eventTime(b)))
    .at(-1)
}

/**
 * Whether a pod was evicted, preempted or rejected by its node. None of these means that the
 * version it ran is broken.
 */
export function wasDisrupted(pod: Pod): boolean {
  const { phase, reason } = pod.status ?? {}
  const stopped = phase === 'Failed' && reason !== undefined && reason !== 'DeadlineExceeded'
  return stopped || isConditionTrue(pod, 'DisruptionTarget')
}
