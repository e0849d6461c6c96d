import type { KubeEvent, Pod } from '../../model/kinds.js'
import type { LiveObject } from '../../model/object.js'
import type { Finding, HealthContext, Symptom } from '../core/health.js'
import { configUses } from '../core/config-references.js'
import {
  conditionOf,
  containersOf,
  countReady,
  hasEnded,
  isConditionTrue,
  latest,
  containerStatusesOf,
  containerStatusOf,
} from '../core/status.js'
import { missingConfig, missingVolumeKey } from './missing-config.js'
import { containerFaults } from './container.js'
import { UNTRIED } from './image-pull.js'

const SETUP_FAILURES = ['FailedMount', 'FailedAttachVolume', 'FailedCreatePodSandBox']

/** Evicted, pre-empted or turned away by its node: no fault of the version that it ran. */
export function wasDisrupted(pod: Pod): boolean {
  const { phase, reason } = pod.status ?? {}
  const stopped = phase === 'Failed' && reason !== undefined && reason !== 'DeadlineExceeded'
  return stopped || isConditionTrue(pod, 'DisruptionTarget')
}

/**
 * The pods that a controller keeps running, and what ails them. One that has ended was stopped by
 * its node and is replaced, though it may stay listed for weeks.
 */
export function replicaFindings(
  all: readonly Pod[],
  wanted: number,
  around: HealthContext,
): { pods: Pod[]; findings: Finding[] } {
  const pods = all.filter((pod) => !hasEnded(pod))
  const lost = countReady(pods) < wanted ? all.filter(hasEnded).filter(wasDisrupted) : []
  return { pods, findings: [...pods, ...lost].flatMap((pod) => podFindings(pod, around)) }
}

/** Some rollouts make no new pod until an old one is gone. */
export function lingering(owners: readonly LiveObject[], around: HealthContext): Finding[] {
  return owners
    .flatMap((owner) => around.childrenOf(owner))
    .filter(({ kind, metadata }) => kind === 'Pod' && metadata.deletionTimestamp)
    .map((pod) => ({
      severity: 'waiting',
      message: 'an old pod is still terminating',
      next: "check the pod's finalizers, its grace period and its node.",
      subject: pod,
    }))
}

export function podFindings(pod: Pod, around: HealthContext): Finding[] {
  const events = around.eventsOf(pod)
  const fault = disruption(pod) ?? scheduling(pod)
  if (fault) return [{ ...fault, subject: pod }]

  const findings = containerFindings(pod, events)
  if (findings.length > 0 || isConditionTrue(pod, 'Ready') || hasEnded(pod)) return findings
  const early = setup(pod, events)
  if (early) return [{ ...early, subject: pod }]
  const detail = conditionOf(pod, 'Ready')?.message
  return [{ severity: 'waiting', message: 'pod is not ready', detail, subject: pod }]
}

function disruption(pod: Pod): Symptom | undefined {
  if (!wasDisrupted(pod)) return undefined
  const { reason, message } = conditionOf(pod, 'DisruptionTarget') ?? {}
  return {
    severity: 'transient',
    message: `pod was stopped by the cluster (${pod.status?.reason ?? reason ?? 'disrupted'})`,
    detail: pod.status?.message ?? message,
    next: "check the node's health, and that the pod requests the resources it uses.",
  }
}

function scheduling(pod: Pod): Symptom | undefined {
  if (pod.spec?.nodeName) return undefined
  const { reason, message = '' } = conditionOf(pod, 'PodScheduled') ?? {}
  if (reason !== 'Unschedulable') {
    return { severity: 'waiting', message: 'pod is waiting for the scheduler', detail: message }
  }
  const lacking = /Insufficient ([\w./-]*\w)/.exec(message)?.[1]
  return {
    severity: 'transient',
    message: 'pod cannot be scheduled',
    detail: message.replace(/\s*(no new claims to deallocate, )?preemption: .*/s, ''),
    next: 'add capacity, or relax what the pod requests and where it may run.',
    fields: lacking
      ? [
          ['containers', 0, 'resources', 'requests', lacking],
          ['containers', 0, 'resources'],
        ]
      : [['nodeSelector'], ['affinity']],
  }
}

/** Trouble with volumes or the network, which comes before any container and shows only as events. */
function setup(pod: Pod, events: readonly KubeEvent[]): Symptom | undefined {
  const untouched = containerStatusesOf(pod).every(({ state }) =>
    UNTRIED.includes(state?.waiting?.reason ?? ''),
  )
  if (pod.status?.phase !== 'Pending' || !untouched) return undefined

  const creating: Symptom = {
    severity: 'waiting',
    message: 'pod is being set up on its node: volumes, network or an image pull',
  }
  if (isConditionTrue(pod, 'PodReadyToStartContainers')) return creating
  const failures = events.filter(({ reason = '' }) => SETUP_FAILURES.includes(reason))
  const missing = ({ message = '' }: KubeEvent): Symptom | undefined =>
    missingConfig(message) ??
    missingVolumeKey(message, (volume, kind) => sourceOf(pod, volume, kind))
  const failure =
    latest(failures, (event) => missing(event) !== undefined) ?? latest(failures, () => true)
  if (!failure) return creating
  return (
    missing(failure) ?? {
      severity: 'transient',
      message: `pod cannot be set up on its node (${failure.reason ?? ''})`,
      detail: failure.message,
      fields: [['volumes']],
    }
  )
}

function sourceOf({ spec }: Pod, volume: string, kind: string): string | undefined {
  const volumes = spec?.volumes?.filter(({ name }) => name === volume)
  return configUses({ volumes }).find((use) => use.kind === kind)?.name
}

function containerFindings(pod: Pod, podEvents: readonly KubeEvent[]): Finding[] {
  const { initContainers = [], restartPolicy = 'Always' } = pod.spec ?? {}
  const { containerStatuses = [] } = pod.status ?? {}
  const finishing =
    restartPolicy !== 'Always' && containerStatuses.every(({ state }) => state?.terminated)

  return containersOf(pod).flatMap((container) => {
    const status = containerStatusOf(pod, container.name)
    const init = initContainers.includes(container)
    const sidecar = init && container.restartPolicy === 'Always'
    // A sidecar is killed when the pod's work is over, which is no crash.
    if (!status || (sidecar && (finishing || hasEnded(pod)))) return []
    const events = podEvents.filter(({ involvedObject }) =>
      involvedObject.fieldPath?.endsWith(`{${container.name}}`),
    )
    const runsToCompletion = !sidecar && (init || restartPolicy !== 'Always')
    return containerFaults({ container, status, runsToCompletion, events }).map((fault) => ({
      ...fault,
      subject: pod,
      container: container.name,
    }))
  })
}
