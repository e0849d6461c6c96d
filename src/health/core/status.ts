import { digList, digNumber, digString } from '../../model/json.js'
import type { Container, ContainerStatus, KubeEvent, Pod } from '../../model/kinds.js'
import type { KubeObject, LiveObject } from '../../model/object.js'
import type { Health, HealthContext } from './health.js'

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

/** A status from before the latest spec describes the previous rollout, not ours. */
export function hasUnobservedGeneration(object: KubeObject): boolean {
  return (
    (digNumber(object, 'status', 'observedGeneration') ?? 0) < (object.metadata.generation ?? 0)
  )
}

export const EXISTS: Health = { state: 'Ready', message: 'exists' }

export const UNSEEN: Health = {
  state: 'Progressing',
  message: 'waiting for its controller to see the change',
}

/** The pods that `owner` owns, but for those on their way out. */
export function podsOf(owner: LiveObject, around: HealthContext): Pod[] {
  return around
    .childrenOf(owner)
    .filter(({ kind, metadata }) => kind === 'Pod' && !metadata.deletionTimestamp)
}

/** Init containers and sidecars included. */
export function containersOf({ spec }: Pod): Container[] {
  return [...(spec?.initContainers ?? []), ...(spec?.containers ?? [])]
}

export function containerStatusesOf({ status }: Pod): ContainerStatus[] {
  return [...(status?.initContainerStatuses ?? []), ...(status?.containerStatuses ?? [])]
}

export function containerStatusOf(pod?: Pod, container?: string): ContainerStatus | undefined {
  return pod && containerStatusesOf(pod).find(({ name }) => name === container)
}

export function hasEnded({ status }: Pod): boolean {
  return status?.phase === 'Succeeded' || status?.phase === 'Failed'
}

export function countReady(pods: readonly Pod[]): number {
  return pods.filter((pod) => isConditionTrue(pod, 'Ready')).length
}

export function eventTime(event: KubeEvent): string {
  const { series, lastTimestamp, eventTime, metadata } = event
  return series?.lastObservedTime ?? lastTimestamp ?? eventTime ?? metadata.creationTimestamp ?? ''
}

export function latest(
  events: readonly KubeEvent[],
  matches: (event: KubeEvent) => boolean,
): KubeEvent | undefined {
  return events
    .filter(matches)
    .sort((a, b) => eventTime(a).localeCompare(eventTime(b)))
    .at(-1)
}
