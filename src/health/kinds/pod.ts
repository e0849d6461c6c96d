import type { Pod } from '../../model/kinds.js'
import { podFindings, wasDisrupted } from '../findings/pod.js'
import { type Finding, type Health, type HealthContext, worstFirst } from '../core/health.js'
import { hasEnded, isConditionTrue, containerStatusesOf } from '../core/status.js'
import { isOfOldImage, outdatedContainers } from './pod-image-update.js'

/** A pod that nothing would replace. */
export function podHealth(pod: Pod, around: HealthContext): Health {
  const { phase = 'Pending' } = pod.status ?? {}
  const before = around.before as Pod | undefined
  const outdated = outdatedContainers(pod, before)
  if (phase === 'Succeeded' && runsOnce(pod) && !wasDisrupted(pod)) {
    return outdated.length > 0
      ? { state: 'Suspended', message: 'it has ended, so it will never run its new image' }
      : { state: 'Ready', message: 'complete' }
  }

  const seen = podFindings(pod, around)
  if (hasEnded(pod) || seen.some((finding) => isLastRun(pod, finding))) {
    return { state: 'Progressing', message: 'failed', findings: [failure(pod, seen)] }
  }
  const findings = seen.filter((finding) => !isOfOldImage(pod, before, finding))
  if (outdated.length > 0) {
    return { state: 'Progressing', message: 'waiting to start with its new image', findings }
  }
  if (runsToCompletion(pod)) {
    const message = `${phase.toLowerCase()}, not yet complete`
    return { state: 'Progressing', message, findings, pods: [pod], running: isWorking(pod) }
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

/** It runs once and has no probe, so only its end can show that it worked. */
export function runsToCompletion({ spec }: Pick<Pod, 'spec'>): boolean {
  return runsOnce({ spec }) && !spec?.containers.some(({ readinessProbe }) => readinessProbe)
}

/** A container other than a sidecar is running. */
export function isWorking(pod: Pod): boolean {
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

/** A container that failed and is never restarted dooms its pod, however long the others run. */
function isLastRun({ spec }: Pod, { crash, container }: Finding): boolean {
  const main = spec?.containers.find(({ name }) => name === container)
  return Boolean(crash?.down && main && (main.restartPolicy ?? spec?.restartPolicy) === 'Never')
}

function failure(pod: Pod, findings: readonly Finding[]): Finding {
  const cause = worstFirst(findings)[0]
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
