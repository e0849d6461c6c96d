import { parseImageReference, validateImageReference } from '../../manifests/images/reference.js'
import { IMAGE_TRIGGERS } from '../../model/annotations.js'
import { findContainerImages } from '../../model/containers.js'
import { type DesiredObject, isKind, locationOf } from '../../plan/plan.js'
import type { LintResult } from './scope.js'

/** Finds malformed images. A CronJob starts no pod during the deploy, so nothing else would. */
export function lintCronJob(cronJob: DesiredObject): LintResult[] {
  const { desired } = cronJob
  if (!isKind(cronJob, 'CronJob.batch') || desired.metadata.annotations?.[IMAGE_TRIGGERS]) return []
  return findContainerImages(desired)
    .filter(({ image }) => validateImageReference({ tag: 'latest', ...parseImageReference(image) }))
    .map(({ path, container, image }) => ({
      ...locationOf(cronJob, path),
      message: `the image "${image}" of container ${container} is malformed, so its Jobs cannot start`,
      next: 'write it as repo:tag or repo@digest with the repository in lower case, and check that every variable in it is filled in.',
    }))
}
