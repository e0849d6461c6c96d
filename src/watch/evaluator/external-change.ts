import memoize from 'memoize'
import type { LiveObject } from '../../model/object.js'
import type { Problem } from '../../model/problem.js'
import { findExternalWriter } from '../../ownership/external-writer.js'
import type { Observation } from '../core/observation.js'

/** Returns the error for an object that someone else changed while this run was deploying it. */
export function supersededProblem(changedBy: string): Problem {
  return {
    reason: 'Superseded',
    message: `the object was changed during this run by ${changedBy}`,
    next: 'let the newer change finish. To keep deploys from overlapping, give the workflow a concurrency group.',
  }
}

/**
 * Detects that someone else has changed, replaced or deleted an applied object. From then on, the
 * object's status no longer describes the version that this run deployed.
 */
export class ExternalChangeDetector {
  /** Returns who changed the applied object, if anyone did. */
  readonly #findChangeAuthor: (live: LiveObject) => string | undefined

  constructor(applied: LiveObject) {
    const compare = (live: LiveObject): string | undefined =>
      specVersionOf(live) === specVersionOf(applied) ? undefined : findExternalWriter(applied, live)
    // This comparison is the most expensive part of an evaluation, so it runs once per version.
    this.#findChangeAuthor = memoize(compare, { cacheKey: ([live]) => specVersionOf(live) })
  }

  detect({ live, isDeleted, replacement }: Observation): Problem | undefined {
    const changedBy = this.#findChangeAuthor(replacement ?? live)
    if (changedBy) return supersededProblem(changedBy)
    if (!isDeleted && !live.metadata.deletionTimestamp) return undefined
    return {
      reason: 'Deleted',
      message: 'the object was deleted while its rollout was being watched',
      next: 'find out who else manages the object, then deploy again.',
    }
  }
}

/** Returns a value that changes with the spec or, for a kind with no generation, with any write. */
function specVersionOf({ metadata: { uid, generation, resourceVersion } }: LiveObject): string {
  return `${uid}/${generation ?? resourceVersion}`
}
