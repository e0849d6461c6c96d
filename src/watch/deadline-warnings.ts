import { toObjectRef } from '../cluster/api.js'
import { builtInHealth } from '../health/built-in.js'
import { EMPTY_CONTEXT } from '../health/core/health.js'
import { isPastDeadline } from '../health/kinds/deployment.js'
import { formatDuration } from '../model/duration.js'
import { groupKindOf } from '../model/object.js'
import type { Note } from '../model/problem.js'
import type { AppliedObject } from './applied-object.js'
import { ownDeadline } from './tracker.js'
import type { Limits, Verdict } from './verdict.js'

/** For an object that has nothing to wait for, or that we are told not to wait for. */
export function unwatchedVerdict({ live, manifest }: AppliedObject): Verdict {
  const {
    state,
    message,
    findings = [],
  } = manifest.directives.wait
    ? builtInHealth(live, EMPTY_CONTEXT)
    : ({ state: 'Unverified', message: 'not waited for' } as const)
  return { state, message, findings, pods: [], since: -Infinity }
}

/** What is worth saying about an object's deadline as it starts. */
export function cautionsFor(
  { ref: address, manifest, before }: AppliedObject,
  limits: Limits,
): Note[] {
  const own = ownDeadline(manifest)
  const deadline = formatDuration(own ?? limits.progressDeadline)
  const object = toObjectRef(address)
  const notes: Note[] = []
  if (before && groupKindOf(before) === 'Deployment.apps' && isPastDeadline(before)) {
    notes.push({
      object,
      position: manifest.locate(),
      message: `it was already past its progress deadline, and gets a whole new one of ${deadline}`,
      detail: 'Its ProgressDeadlineExceeded condition is from an earlier deploy.',
    })
  }
  if (own && own > limits.timeout) {
    notes.push({
      object,
      position: manifest.locate(
        manifest.directives.progressDeadline
          ? ['metadata', 'annotations', 'kube-rollout/progress-deadline']
          : ['spec', 'progressDeadlineSeconds'],
      ),
      message: `its deadline of ${deadline} is longer than the timeout of ${formatDuration(limits.timeout)}`,
      next: 'raise timeout, which would end the wait first.',
    })
  }
  return notes
}
