// Checks whether the cluster runs what the manifests say, without a dry run. `mode: watch` uses
// this, because a dry run needs permission to write.
import { findDifference } from '../apply/compare.js'
import { isSuspendedByFailedRun } from '../apply/suspended-job.js'
import { formatFieldPath } from '../manifests/field-path.js'
import { findContainerImages } from '../manifests/containers.js'
import { dig, type FieldPath } from '../model/json.js'
import { isRollingWorkload } from '../model/kinds.js'
import { groupKindOf, type KubeObject, type LiveObject } from '../model/object.js'
import { locationOf, type ResolvedObject } from '../plan/plan.js'
import type { Problem } from '../model/problem.js'

export function notDeployedProblem(object: ResolvedObject): Problem {
  return {
    ...locationOf(object),
    reason: 'NotVerified',
    message: 'it is not in the cluster',
    next: 'deploy it first, or check the namespace and the context.',
  }
}

/** Waiting for such a Job would end at once as `Suspended`, although its work was never done. */
export function suspendedJobProblem(object: ResolvedObject, live: LiveObject): Problem | undefined {
  if (!isSuspendedByFailedRun(live)) return undefined
  return {
    ...locationOf(object),
    reason: 'NotVerified',
    message: 'it has not run: its deploy ended before it started, and suspended it',
    next: 'deploy again to run it.',
  }
}

export function imageDriftProblem(object: ResolvedObject, live: LiveObject): Problem | undefined {
  const liveContainers = findContainerImages(live)
  for (const { container, image, path } of findContainerImages(object.manifest.object)) {
    const liveImages = liveContainers
      .filter((other) => other.container === container)
      .map((other) => other.image)
    // An admission webhook may have pinned the tag to its digest.
    if (liveImages.some((liveImage) => liveImage === image || liveImage.startsWith(`${image}@`))) {
      continue
    }
    return {
      ...locationOf(object, path),
      reason: 'NotVerified',
      message: 'another version is live',
      detail: `container ${container} has ${liveImages[0] ?? 'no image'}, not ${image}`,
      next: 'pass the same `images` that you passed to the deploy. If you did, the deploy has since been rolled back or replaced.',
    }
  }
  return undefined
}

export function contentDriftProblem(object: ResolvedObject, live: LiveObject): Problem | undefined {
  const path = findDriftedField(object.manifest.object, live)
  if (!path) return undefined
  return {
    ...locationOf(object, path),
    reason: 'NotVerified',
    message: 'the live object does not match this manifest',
    detail: `${formatFieldPath(path)} differs`,
    next: 'deploy it: it was never applied, or has been rolled back or edited since.',
  }
}

/**
 * Returns a field of a pod template, a ConfigMap or a Secret whose live value differs from the
 * manifest. It cannot detect a field that was removed from the manifest.
 */
export function findDriftedField(manifest: KubeObject, live: KubeObject): FieldPath | undefined {
  if (['ConfigMap', 'Secret'].includes(groupKindOf(manifest))) {
    return findDifference(manifest.data, live.data, { path: ['data'], ignore: isLeftEmpty })
  }
  if (!isRollingWorkload(manifest)) return undefined
  const path = ['spec', 'template', 'spec']
  return findDifference(dig(manifest, ...path), dig(live, ...path), {
    path,
    allowExtraItems: true,
    // `imageDriftProblem` compares images.
    ignore: (field, value) => field.at(-1) === 'image' || isLeftEmpty(field, value),
  })
}

/** The API server or a controller may fill in an empty string. */
function isLeftEmpty(_path: FieldPath, value: unknown): boolean {
  return value === ''
}
