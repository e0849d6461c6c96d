// A failed run suspends its Jobs that have not started. It does so with a server-side apply, so the
// next deploy resumes such a Job simply by not having these fields.
import { dig, digMap } from '../model/json.js'
import type { KubeObject, LiveObject } from '../model/object.js'
import { ourFields } from '../ownership/field-managers.js'
import { extractFields } from '../ownership/field-set.js'
import { withAnnotations } from './stamps.js'

// This is not a stamp, because a deploy keeps the live object's stamps.
const SUSPENDED = 'status.kube-rollout/suspended'

/** Returns what kube-rollout last applied to the Job, plus the fields that suspend it. */
export function suspendedBodyOf(job: LiveObject): KubeObject {
  const { apiVersion, kind, metadata } = job
  const applied = extractFields(job, { '.': {}, ...ourFields(job) }) as Partial<KubeObject>
  return withAnnotations(
    {
      apiVersion,
      kind,
      metadata: { ...applied.metadata, name: metadata.name },
      spec: { ...digMap(applied, 'spec'), suspend: true },
    },
    { [SUSPENDED]: 'Its deploy ended before it started. The next deploy runs it.' },
  )
}

/** Whether the object is a Job that a failed run suspended. It never ran, so replacing it repeats nothing. */
export function isSuspendedByFailedRun(live?: KubeObject): boolean {
  return (
    live?.metadata.annotations?.[SUSPENDED] !== undefined && dig(live, 'spec', 'suspend') === true
  )
}
