// Predicts what the kubelet does when a container exits.

import type { Container, Pod } from '../../model/kinds.js'
import { containerStatusOf } from './status.js'

/** Whether the container is a native sidecar: an init container that runs beside the main ones. */
export function isSidecar({ spec }: Pick<Pod, 'spec'>, container: Container): boolean {
  return container.restartPolicy === 'Always' && Boolean(spec?.initContainers?.includes(container))
}

/**
 * Whether a container is restarted after it exits with `exitCode`. Its `restartPolicyRules` come
 * first, then its own `restartPolicy`, and then the pod's. Every action of a rule is a restart.
 */
export function restartsAfter(
  { spec }: Pick<Pod, 'spec'>,
  container: Container,
  exitCode: number,
): boolean {
  const matchesRule = container.restartPolicyRules?.some(
    ({ exitCodes }) =>
      exitCodes && (exitCodes.values ?? []).includes(exitCode) === (exitCodes.operator === 'In'),
  )
  if (matchesRule) return true
  const policy = container.restartPolicy ?? spec?.restartPolicy ?? 'Always'
  const isPlainInit = spec?.initContainers?.includes(container) && !isSidecar({ spec }, container)
  if (exitCode === 0) return policy === 'Always' && !isPlainInit
  return policy !== 'Never'
}

/** Returns the exit code of a container that has exited and will not be restarted. */
export function finalExitCodeOf(pod: Pod, container: Container): number | undefined {
  const { exitCode, reason } = containerStatusOf(pod, container.name)?.state?.terminated ?? {}
  // The kubelet gives this reason when another container's rule restarts the whole pod.
  if (exitCode === undefined || reason === 'RestartingAllContainers') return undefined
  return restartsAfter(pod, container, exitCode) ? undefined : exitCode
}

/** Whether a pod is meant to finish. A replica never is, whatever its containers' policies say. */
export function runsOnce({ metadata, spec }: Pick<Pod, 'metadata' | 'spec'>): boolean {
  const { containers = [], restartPolicy = 'Always' } = spec ?? {}
  const canFinish = (container: Container): boolean => !restartsAfter({ spec }, container, 0)
  if (restartPolicy !== 'Always') return containers.some(canFinish)
  return !metadata.ownerReferences?.length && containers.length > 0 && containers.every(canFinish)
}
