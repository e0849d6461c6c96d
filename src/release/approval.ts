// Decides whether `mode: promote` and `mode: abort` may act on what the release record holds.
import { ProblemError } from '../model/problem.js'
import {
  describeCandidates,
  describeWithState,
  isPromotable,
  type PendingRevision,
  type RecordedCandidates,
} from './candidate-record.js'
import type { ReleaseRecord } from './record.js'

/** Throws unless there is a paused deploy to finish, and it is `requested`, if that is given. */
export function candidatesToPromote(
  record: ReleaseRecord,
  requested?: string,
): RecordedCandidates & { pending: PendingRevision } {
  const candidates = candidatesToAbort(record, requested)
  if (!candidates && requested) {
    throw superseded(`candidate ${requested} is no longer live`, {
      detail: 'It was aborted, or a later run of this release removed it.',
      next: 'check `release` and `namespace`, or deploy that version again.',
    })
  }
  if (!candidates) {
    throw new ProblemError({
      reason: 'InvalidInput',
      message: 'the release has no paused deploy to promote',
      next: 'check `release` and `namespace`, and promote only if the `phase` of the deploy was Paused. A deploy that needs no candidate does not pause.',
    })
  }
  if (!isPromotable(candidates)) {
    throw new ProblemError({
      reason: requested ? 'Superseded' : 'InvalidInput',
      message: `${describeWithState(candidates)} cannot be promoted`,
      next: 'deploy again, or remove it with `mode: abort`.',
    })
  }
  // Versions of kube-rollout that know no candidates deploy without removing them.
  if (candidates.pending.follows !== record.live) {
    throw superseded(
      `another revision was deployed after ${describeCandidates(candidates)} paused`,
      {
        next: 'deploy again, or remove it with `mode: abort`.',
      },
    )
  }
  return candidates
}

/** Returns undefined if there is nothing to remove. Throws if it is too late to abort `requested`. */
export function candidatesToAbort(
  { candidates, promoted }: ReleaseRecord,
  requested?: string,
): RecordedCandidates | undefined {
  if (requested === undefined) return candidates
  if (requested === promoted) {
    throw superseded(`candidate ${requested} has already been promoted`, {
      next: 'to go back to the version before it, use `mode: rollback`.',
    })
  }
  if (!candidates || candidates.set.id === requested) return candidates
  throw superseded(`candidate ${requested} is no longer live`, {
    detail: `The release now has ${describeWithState(candidates)}, from ${candidates.time}.`,
    next: 'approve or reject the run that started that one.',
  })
}

function superseded(message: string, more: { detail?: string; next: string }): ProblemError {
  return new ProblemError({ reason: 'Superseded', message, ...more })
}
