import { dig } from '../../model/json.js'
import type { Pod } from '../../model/kinds.js'
import { type Finding, type Health, type HealthContext, sortBySeverity } from '../core/health.js'
import { finalExitCodeOf, isSidecar, runsOnce } from '../core/restart-policy.js'
import {
  containersOf,
  containerStatusOf,
  isConditionTrue,
  isPodFinished,
  wasDisrupted,
} from '../core/status.js'
import {
  findLingeringPod,
  type IsDeclared,
  isWorkRunning,
  readyDespite,
  workContainersOf,
} from '../findings/lingering.js'
import { diagnosePod } from '../findings/pod.js'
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
  const isDeclared = declaredContainersOf(pod)
  const lingering = runsOnce(pod) ? findLingeringPod(pod, isDeclared) : undefined
  if (lingering || runsToCompletion(pod)) {
    return {
      state: 'Progressing',
      message: lingering?.cause ?? `${phase.toLowerCase()}, not yet complete`,
      findings,
      pods: [pod],
      running: isWorkRunning(pod, isDeclared),
      fallback: lingering && !lingering.failed ? readyDespite(lingering) : undefined,
    }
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
export function runsToCompletion(pod: Pick<Pod, 'metadata' | 'spec'>): boolean {
  const work = workContainersOf(pod, declaredContainersOf(pod))
  return runsOnce(pod) && !work.some(({ readinessProbe }) => readinessProbe)
}

/** Whether a container other than a native sidecar is running. */
export function hasRunningContainer(pod: Pod): boolean {
  return containersOf(pod).some(
    (each) => !isSidecar(pod, each) && containerStatusOf(pod, each.name)?.state?.running,
  )
}

/** Field ownership is recorded before admission, so an injected container has no field manager. */
function declaredContainersOf({ metadata }: Pick<Pod, 'metadata'>): IsDeclared {
  const { managedFields = [] } = metadata
  return ({ name }) =>
    managedFields.length === 0 ||
    managedFields.some(({ fieldsV1 }) =>
      dig(fieldsV1, 'f:spec', 'f:containers', `k:${JSON.stringify({ name })}`),
    )
}

/**
 * Whether a main container has failed and will not be restarted. The Pod is then certain to fail,
 * however long its other containers keep running.
 */
function isCrashWithoutRestart(pod: Pod, { crash, stopped, container }: Finding): boolean {
  const main = pod.spec?.containers.find(({ name }) => name === container)
  return Boolean((crash ?? stopped) && main && finalExitCodeOf(pod, main) !== undefined)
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
