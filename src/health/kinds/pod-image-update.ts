// A bare Pod's image can be changed in place, and its status goes on telling of the old one.

import type { Container, Pod } from '../../model/kinds.js'
import type { Finding } from '../core/health.js'
import { containersOf, containerStatusOf } from '../core/status.js'

/** The containers that have yet to start with the image that they were given since `before`. */
export function outdatedContainers(pod: Pod, before?: Pod): Container[] {
  return changedContainers(pod, before).filter(
    ({ name }) =>
      containerStatusOf(pod, name)?.containerID === containerStatusOf(before, name)?.containerID,
  )
}

export function isOfOldImage(pod: Pod, before: Pod | undefined, finding: Finding): boolean {
  const changed = changedContainers(pod, before).find(({ name }) => name === finding.container)
  if (!changed) return false
  const { state, lastState } = containerStatusOf(pod, changed.name) ?? {}
  if (finding.reason === 'ImagePullFailed') {
    return !state?.waiting?.message?.includes(`${changed.image ?? ''}"`)
  }
  const end = state?.terminated ?? lastState?.terminated
  const aboutItsEnd = finding.crash !== undefined || finding.reason === 'ContainerCannotStart'
  const then = containerStatusOf(before, changed.name)
  const oldRuns = [then?.containerID, then?.lastState?.terminated?.containerID].filter(Boolean)
  return aboutItsEnd && oldRuns.includes(end?.containerID)
}

function changedContainers(pod: Pod, before?: Pod): Container[] {
  if (before?.metadata.uid !== pod.metadata.uid) return []
  const earlier = new Map(containersOf(before).map(({ name, image }) => [name, image]))
  // An init container that has done its work is not run again.
  const isSpent = (container: Container): boolean =>
    Boolean(pod.spec?.initContainers?.includes(container)) &&
    container.restartPolicy !== 'Always' &&
    containerStatusOf(pod, container.name)?.state?.terminated?.exitCode === 0
  return containersOf(pod).filter((each) => each.image !== earlier.get(each.name) && !isSpent(each))
}
