import { hasExceededProgressDeadline } from '../../health/kinds/deployment.js'
import { formatDuration } from '../../model/duration.js'
import { groupKindOf } from '../../model/object.js'
import type { Note } from '../../model/problem.js'
import { locationOf } from '../../plan/plan.js'
import type { AppliedObject } from '../core/applied-object.js'
import type { WatchLimits } from '../core/limits.js'
import { declaredDeadlineOf } from '../evaluator/progress-deadline.js'

/** Returns warnings for the cases in which an object's deadline may not work as the user expects. */
export function findDeadlineWarnings(applied: AppliedObject, limits: WatchLimits): Note[] {
  const { manifest, before } = applied
  const declaredMs = declaredDeadlineOf(manifest)
  const deadline = formatDuration(declaredMs ?? limits.progressDeadline)
  const warnings: Note[] = []
  if (before && groupKindOf(before) === 'Deployment.apps' && hasExceededProgressDeadline(before)) {
    warnings.push({
      ...locationOf(applied),
      message: `the Deployment had already exceeded its progress deadline, so it gets a new deadline of ${deadline}`,
      detail: 'Its ProgressDeadlineExceeded condition is from an earlier deploy.',
    })
  }
  if (declaredMs && declaredMs > limits.timeout) {
    const field = manifest.directives.progressDeadline
      ? ['metadata', 'annotations', 'kube-rollout/progress-deadline']
      : ['spec', 'progressDeadlineSeconds']
    warnings.push({
      ...locationOf(applied, field),
      message: `the progress deadline of ${deadline} is longer than the timeout of ${formatDuration(limits.timeout)}`,
      next: 'raise the timeout input, or the deploy will stop waiting before this deadline passes.',
    })
  }
  return warnings
}
