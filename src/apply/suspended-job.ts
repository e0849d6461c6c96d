// A failed run suspends its Jobs that have not started. It does so with a server-side apply, so the
// next deploy resumes such a Job simply by not having these fields.
import { withAnnotations } from '../model/annotations.js'
import { dig, digMap } from '../model/json.js'
import type { KubeObject, LiveObject } from '../model/object.js'
import { appliedBodyOf } from './applied-body.js'

// This is not a stamp, because a deploy keeps the live object's stamps.
const SUSPENDED = 'status.kube-rollout/suspended'

/** Returns what kube-rollout last applied to the Job, plus the fields that suspend it. */
export function suspendedBodyOf(job: LiveObject): KubeObject {
  const applied = appliedBodyOf(job)
  return withAnnotations(
    { ...applied, spec: { ...digMap(applied, 'spec'), suspend: true } },
    { [SUSPENDED]: 'Its deploy ended before it started. The next deploy runs it.' },
  )
}

/** Whether the object is a Job that a failed run suspended. It never ran, so replacing it repeats nothing. */
export function isSuspendedByFailedRun(live?: KubeObject): boolean {
  return (
    live?.metadata.annotations?.[SUSPENDED] !== undefined && dig(live, 'spec', 'suspend') === true
  )
}
