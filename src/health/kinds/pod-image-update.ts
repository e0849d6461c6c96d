// A bare Pod's image can be changed in place. Until the container restarts, the Pod's status still
// describes the old image, and must not be taken as a success or a failure of the new one.

import type { Container, Pod } from '../../model/kinds.js'
import type { Finding } from '../core/health.js'
import { isSidecar } from '../core/restart-policy.js'
import { containersOf, containerStatusOf } from '../core/status.js'

/** Finds the containers whose image has changed since `before`, and that have not restarted yet. */
export function findOutdatedContainers(pod: Pod, before?: Pod): Container[] {
  return findContainersWithNewImage(pod, before).filter(
    ({ name }) =>
      containerStatusOf(pod, name)?.containerID === containerStatusOf(before, name)?.containerID,
  )
}

/** Whether a finding describes a failed pull or a crash of the image that was replaced. */
export function isAboutOldImage(pod: Pod, before: Pod | undefined, finding: Finding): boolean {
  const container = findContainersWithNewImage(pod, before).find(
    ({ name }) => name === finding.container,
  )
  if (!container) return false
  const { state, lastState } = containerStatusOf(pod, container.name) ?? {}
  if (finding.reason === 'ImagePullFailed') {
    // containerd quotes the image's name, and CRI-O and Docker do not.
    const error = state?.waiting?.message ?? ''
    return !['"', ' ', ': '].some((end) => error.includes(`${container.image ?? ''}${end}`))
  }
  const termination = state?.terminated ?? lastState?.terminated
  const isAboutTermination =
    finding.crash !== undefined || finding.reason === 'ContainerCannotStart'
  const oldStatus = containerStatusOf(before, container.name)
  const oldContainerIds = [
    oldStatus?.containerID,
    oldStatus?.lastState?.terminated?.containerID,
  ].filter(Boolean)
  return isAboutTermination && oldContainerIds.includes(termination?.containerID)
}

function findContainersWithNewImage(pod: Pod, before?: Pod): Container[] {
  if (before?.metadata.uid !== pod.metadata.uid) return []
  const oldImages = new Map(containersOf(before).map(({ name, image }) => [name, image]))
  // The kubelet does not rerun an init container that has completed, even if its image changes.
  const isCompletedInitContainer = (container: Container): boolean =>
    Boolean(pod.spec?.initContainers?.includes(container)) &&
    !isSidecar(pod, container) &&
    containerStatusOf(pod, container.name)?.state?.terminated?.exitCode === 0
  return containersOf(pod).filter(
    (container) =>
      container.image !== oldImages.get(container.name) && !isCompletedInitContainer(container),
  )
}
