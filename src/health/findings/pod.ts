// Works out why a pod is not ready, from its status and its events.

import type { Container, KubeEvent, Pod } from '../../model/kinds.js'
import { findConfigReferences } from '../core/config-references.js'
import type { Finding, HealthContext, Symptom } from '../core/health.js'
import { finalExitCodeOf, isSidecar, restartsAfter, runsOnce } from '../core/restart-policy.js'
import {
  conditionOf,
  containersOf,
  containerStatusesOf,
  containerStatusOf,
  findLatestEvent,
  isConditionTrue,
  isPodFinished,
  wasDisrupted,
} from '../core/status.js'
import { diagnoseContainer } from './container.js'
import { INITIAL_WAITING_REASONS } from './image-pull.js'
import { diagnoseMissingConfig, diagnoseMissingVolumeKey } from './missing-config.js'

const SETUP_FAILURE_REASONS = ['FailedMount', 'FailedAttachVolume', 'FailedCreatePodSandBox']

/** Returns the reasons why a pod is not ready, and any crashes that its containers have had. */
export function diagnosePod(pod: Pod, context: HealthContext): Finding[] {
  const events = context.eventsOf(pod)
  const podSymptom = diagnoseDisruption(pod) ?? diagnoseScheduling(pod)
  if (podSymptom) return [{ ...podSymptom, subject: pod }]

  const findings = diagnoseContainers(pod, events)
  if (findings.length > 0 || isConditionTrue(pod, 'Ready') || isPodFinished(pod)) return findings
  const setupSymptom = diagnoseSetup(pod, events)
  if (setupSymptom) return [{ ...setupSymptom, subject: pod }]
  const detail = conditionOf(pod, 'Ready')?.message
  return [{ severity: 'waiting', message: 'pod is not ready', detail, subject: pod }]
}

function diagnoseDisruption(pod: Pod): Symptom | undefined {
  if (!wasDisrupted(pod)) return undefined
  const { reason, message } = conditionOf(pod, 'DisruptionTarget') ?? {}
  return {
    severity: 'transient',
    message: `pod was stopped by the cluster (${pod.status?.reason ?? reason ?? 'disrupted'})`,
    detail: pod.status?.message ?? message,
    next: "check the node's health, and that the pod requests the resources it uses.",
  }
}

function diagnoseScheduling(pod: Pod): Symptom | undefined {
  if (pod.spec?.nodeName) return undefined
  const { reason, message = '' } = conditionOf(pod, 'PodScheduled') ?? {}
  if (reason !== 'Unschedulable') {
    return { severity: 'waiting', message: 'pod is waiting for the scheduler', detail: message }
  }
  const insufficientResource = /Insufficient ([\w./-]*\w)/.exec(message)?.[1]
  return {
    severity: 'transient',
    message: 'pod cannot be scheduled',
    detail: message.replace(/\s*(no new claims to deallocate, )?preemption: .*/s, ''),
    next: "add capacity, lower the pod's resource requests, or relax its scheduling constraints.",
    fields: insufficientResource
      ? [
          ['containers', 0, 'resources', 'requests', insufficientResource],
          ['containers', 0, 'resources'],
        ]
      : [['nodeSelector'], ['affinity']],
  }
}

/**
 * Diagnoses the setup of a pod's volumes and network. That happens before any container is
 * created, and its errors appear only in events.
 */
function diagnoseSetup(pod: Pod, events: readonly KubeEvent[]): Symptom | undefined {
  const noContainerAttempted = containerStatusesOf(pod).every(({ state }) =>
    INITIAL_WAITING_REASONS.includes(state?.waiting?.reason ?? ''),
  )
  if (pod.status?.phase !== 'Pending' || !noContainerAttempted) return undefined

  const inProgress: Symptom = {
    severity: 'waiting',
    message: 'pod is waiting for its node to mount volumes, set up the network or pull an image',
  }
  if (isConditionTrue(pod, 'PodReadyToStartContainers')) return inProgress
  const failures = events.filter(({ reason = '' }) => SETUP_FAILURE_REASONS.includes(reason))
  const findMissingConfig = ({ message = '' }: KubeEvent): Symptom | undefined =>
    diagnoseMissingConfig(message) ??
    diagnoseMissingVolumeKey(message, (volume, kind) => findVolumeSourceName(pod, volume, kind))
  const failure =
    findLatestEvent(failures, (event) => findMissingConfig(event) !== undefined) ??
    findLatestEvent(failures, () => true)
  if (!failure) return inProgress
  return (
    findMissingConfig(failure) ?? {
      severity: 'transient',
      message: `pod cannot be set up on its node (${failure.reason ?? ''})`,
      detail: failure.message,
      fields: [['volumes']],
    }
  )
}

/** Returns the name of the Secret or ConfigMap that a volume mounts. */
function findVolumeSourceName({ spec }: Pod, volume: string, kind: string): string | undefined {
  const volumes = spec?.volumes?.filter(({ name }) => name === volume)
  return findConfigReferences({ volumes }).find((reference) => reference.kind === kind)?.name
}

function diagnoseContainers(pod: Pod, podEvents: readonly KubeEvent[]): Finding[] {
  const { initContainers = [], containers = [] } = pod.spec ?? {}
  const hasEnded = (container: Container): boolean => finalExitCodeOf(pod, container) !== undefined
  const isEnding = isPodFinished(pod) || containers.every(hasEnded)
  const keepsRunning = !runsOnce(pod)

  return containersOf(pod).flatMap((container) => {
    const status = containerStatusOf(pod, container.name)
    // The kubelet kills a sidecar when the main containers have finished. That is not a crash.
    if (!status || (isSidecar(pod, container) && isEnding)) return []
    const events = podEvents.filter(({ involvedObject }) =>
      involvedObject.fieldPath?.endsWith(`{${container.name}}`),
    )
    const expectedToExit =
      (!keepsRunning || initContainers.includes(container)) && !restartsAfter(pod, container, 0)
    return diagnoseContainer({ container, status, expectedToExit, events }).map((symptom) => ({
      ...(symptom.crash && keepsRunning && hasEnded(container) ? withoutRestart(symptom) : symptom),
      subject: pod,
      container: container.name,
    }))
  })
}

/** A container that is not restarted never reaches `max-crashes`, and its pod is never ready again. */
function withoutRestart(symptom: Symptom): Symptom {
  const message = `${symptom.message}, and its restart policy does not restart it`
  return { ...symptom, severity: 'recoverable', message, crash: undefined, stopped: true }
}
