import type { Pod } from '../../model/kinds.js'
import { type Finding, type Health, type HealthContext, sortBySeverity } from '../core/health.js'
import { containerStatusesOf, isPodFinished, isConditionTrue } from '../core/status.js'
import { diagnosePod, wasDisrupted } from '../findings/pod.js'
import { findOutdatedContainers, isAboutOldImage } from './pod-image-update.js'

/** Assesses a bare Pod. No controller replaces such a Pod, so its failure is permanent. */
export function assessPod(pod: Pod, context: HealthContext): Health {
  const { phase = 'Pending' } = pod.status ?? {}
  const before = context.before as Pod | undefined
  const outdated = findOutdatedContainers(pod, before)
  if (phase === 'Succeeded' && runsOnce(pod) && !wasDisrupted(pod)) {
    return outdated.length > 0
      ? { state: 'Suspended', message: 'it has completed, so it will never run its new image' }
      : { state: 'Ready', message: 'complete' }
  }

  const allFindings = diagnosePod(pod, context)
  if (isPodFinished(pod) || allFindings.some((finding) => isCrashWithoutRestart(pod, finding))) {
    const findings = [diagnoseFailedPod(pod, allFindings)]
    return { state: 'Progressing', message: 'failed', findings }
  }
  const findings = allFindings.filter((finding) => !isAboutOldImage(pod, before, finding))
  if (outdated.length > 0) {
    return { state: 'Progressing', message: 'waiting to start with its new image', findings }
  }
  if (runsToCompletion(pod)) {
    const message = `${phase.toLowerCase()}, not yet complete`
    const running = hasRunningContainer(pod)
    return { state: 'Progressing', message, findings, pods: [pod], running }
  }
  const ready = isConditionTrue(pod, 'Ready')
  return {
    state: ready ? 'Ready' : 'Progressing',
    message: ready ? 'ready' : `${phase.toLowerCase()}, not ready`,
    progress: [Number(ready)],
    findings,
    pods: [pod],
    desiredPods: 1,
  }
}

/**
 * Whether a Pod runs once and has no readiness probe. Only its completion can show that such a Pod
 * works, so the deploy waits for that.
 */
export function runsToCompletion({ spec }: Pick<Pod, 'spec'>): boolean {
  return runsOnce({ spec }) && !spec?.containers.some(({ readinessProbe }) => readinessProbe)
}

/** Whether a container other than a sidecar is running. */
export function hasRunningContainer(pod: Pod): boolean {
  const sidecars = pod.spec?.initContainers?.filter(
    ({ restartPolicy }) => restartPolicy === 'Always',
  )
  return containerStatusesOf(pod).some(
    ({ name, state }) => state?.running && !sidecars?.some((sidecar) => sidecar.name === name),
  )
}

function runsOnce({ spec }: Pick<Pod, 'spec'>): boolean {
  return spec?.restartPolicy === 'Never' || spec?.restartPolicy === 'OnFailure'
}

/**
 * Whether a main container has failed and will not be restarted. The Pod is then certain to fail,
 * however long its other containers keep running.
 */
function isCrashWithoutRestart({ spec }: Pod, { crash, container }: Finding): boolean {
  const main = spec?.containers.find(({ name }) => name === container)
  return Boolean(crash?.down && main && (main.restartPolicy ?? spec?.restartPolicy) === 'Never')
}

function diagnoseFailedPod(pod: Pod, findings: readonly Finding[]): Finding {
  const cause = sortBySeverity(findings)[0]
  if (cause?.severity === 'permanent') return cause
  return {
    subject: pod,
    ...cause,
    crash: undefined,
    severity: 'permanent',
    reason: cause?.reason === 'OOMKilled' ? 'OOMKilled' : 'ResourceFailed',
    message: 'the pod failed',
    detail: [cause?.message, cause?.detail ?? pod.status?.message].filter(Boolean).join(': '),
  }
}
