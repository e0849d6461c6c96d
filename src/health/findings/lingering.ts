// A pod ends only when all its containers have ended. A proxy that is not a native sidecar never
// does, so it keeps the pod of a Job running after the work is over, and the Job never gets a result.

import type { Container, Pod } from '../../model/kinds.js'
import { formatList } from '../../model/text.js'
import type { Fallback, Symptom } from '../core/health.js'
import { finalExitCodeOf, restartsAfter } from '../core/restart-policy.js'
import { containerStatusOf, isPodFinished, wasDisrupted } from '../core/status.js'

// These can also be in the manifest, because tools such as `istioctl kube-inject` write them there.
const PROXY_NAMES = ['istio-proxy', 'linkerd-proxy', 'kuma-sidecar', 'consul-dataplane', 'daprd']

// Many Jobs tell their proxy to stop when they are done, and the proxy then takes a few seconds.
const PROXY_SHUTDOWN_MS = 10_000

export const SIDECAR_ADVICE =
  'run that container as a native sidecar (an init container with `restartPolicy: Always`), stop it when the work ends, or turn off its injection for this pod.'

/** Whether a container is in the user's manifest, and was not added by an admission webhook. */
export type IsDeclared = (container: Container) => boolean

/** A pod whose work has ended, and that other containers keep running. */
export interface LingeringPod {
  pod: Pod
  /** The first container of the work that failed, if one did. */
  failed?: Container
  /** Names the containers that keep the pod running: `container istio-proxy is still running`. */
  cause: string
}

export function findLingeringPod(pod: Pod, isDeclared: IsDeclared): LingeringPod | undefined {
  // Work that is stopped by an eviction can exit with 0 too, without having finished.
  if (isPodFinished(pod) || wasDisrupted(pod)) return undefined
  const work = workContainersOf(pod, isDeclared)
  const remaining = (pod.spec?.containers ?? [])
    .filter((container) => finalExitCodeOf(pod, container) === undefined)
    .map(({ name }) => name)
  const hasWorkEnded = work.every(({ name }) => !remaining.includes(name))
  if (!hasWorkEnded || remaining.length === 0) return undefined
  const names = formatList(remaining)
  return {
    pod,
    failed: work.find((container) => finalExitCodeOf(pod, container) !== 0),
    cause: `${remaining.length > 1 ? `containers ${names} are` : `container ${names} is`} still running`,
  }
}

/** Whether an init container or a container that does the pod's work is running. */
export function isWorkRunning(pod: Pod, isDeclared: IsDeclared): boolean {
  const init = pod.spec?.initContainers?.filter((each) => !restartsAfter(pod, each, 0)) ?? []
  return [...init, ...workContainersOf(pod, isDeclared)].some(
    ({ name }) => containerStatusOf(pod, name)?.state?.running,
  )
}

/** The warning for a pod whose work has succeeded. */
export function describeLingering({ cause }: LingeringPod): Symptom {
  return {
    severity: 'transient',
    message: `its work has succeeded, but it cannot complete because ${cause}`,
    next: SIDECAR_ADVICE,
  }
}

/** Makes a Job or Pod ready, with a warning, if the containers do not stop by themselves. */
export function readyDespite(lingering: LingeringPod): Fallback {
  const findings = [{ ...describeLingering(lingering), subject: lingering.pod }]
  const message = `succeeded, but ${lingering.cause}`
  return { afterMs: PROXY_SHUTDOWN_MS, health: { state: 'Ready', message, findings } }
}

/** Returns the main containers that do the pod's work, or all of them if none stands out. */
export function workContainersOf(pod: Pick<Pod, 'spec'>, isDeclared: IsDeclared): Container[] {
  const containers = pod.spec?.containers ?? []
  const work = containers.filter(
    (each) => isDeclared(each) && !PROXY_NAMES.includes(each.name) && !restartsAfter(pod, each, 0),
  )
  return work.length > 0 ? work : containers
}
