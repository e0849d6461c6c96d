// Pure updates and queries of a release record. Every update is idempotent, because it is repeated
// when the response to a write is lost.
import { objectIdOf, type ObjectRef } from '../model/object.js'
import { ProblemError } from '../model/problem.js'
import type { RecordedCandidates } from './candidate-record.js'
import type { RecordedMember, ReleaseRecord, Revision } from './record.js'

const MAX_REVISIONS = 5

/** Adds members, and replaces the entries of those that are already recorded. A known `input` is kept. */
export function withMembers(
  record: ReleaseRecord,
  members: readonly RecordedMember[],
): ReleaseRecord {
  const byId = new Map(record.members.map((member) => [objectIdOf(member), member]))
  for (const member of members) {
    const id = objectIdOf(member)
    const recorded = byId.get(id)
    // A member of the live revision does not become new by being deleted and created again.
    const { isNew, isFromHelm } = recorded ?? member
    byId.set(id, { ...member, input: member.input ?? recorded?.input, isNew, isFromHelm })
  }
  return { ...record, members: [...byId.values()] }
}

export function withoutMembers(
  record: ReleaseRecord,
  members: readonly ObjectRef[],
): ReleaseRecord {
  const removed = new Set(members.map(objectIdOf))
  return { ...record, members: record.members.filter((member) => !removed.has(objectIdOf(member))) }
}

/** Rolling back to `target` abandons every later revision, including those that it skips. */
export function withAbandonedAfter(record: ReleaseRecord, target: number): ReleaseRecord {
  const revisions = record.revisions.map((revision) =>
    revision.number > target ? { ...revision, abandoned: true } : revision,
  )
  return { ...record, revisions }
}

/** Undoes `withAbandonedAfter`, for a rollback that ended up changing nothing. */
export function withAbandonedFlagsFrom(
  record: ReleaseRecord,
  earlier: ReleaseRecord,
): ReleaseRecord {
  const revisions = record.revisions.map((revision) => ({
    ...revision,
    abandoned: (earlier.revisions.find(({ id }) => id === revision.id) ?? revision).abandoned,
  }))
  return { ...record, revisions }
}

/** The newest revision is never removed, so no number is used twice. */
export function nextRevisionNumber({ revisions }: ReleaseRecord): number {
  return (revisions.at(-1)?.number ?? 0) + 1
}

export function liveRevision({ revisions, live }: ReleaseRecord): Revision | undefined {
  return revisions.find(({ number }) => number === live)
}

/** Makes a revision the live one. The oldest are removed, except the one that a rollback would use. */
export function withLiveRevision(record: ReleaseRecord, revision: Revision): ReleaseRecord {
  const { abandoned, ...live } = revision
  const others = record.revisions.filter(({ number }) => number !== live.number)
  const all = [...others, live].sort((a, b) => a.number - b.number)
  const previous = lastGoodRevision(all, live.number - 1)
  const removed = all
    .filter((each) => each !== live && each !== previous)
    .slice(0, Math.max(0, all.length - MAX_REVISIONS))
  return {
    ...record,
    members: record.members.map(({ isNew, ...member }) => member),
    revisions: all.filter((each) => !removed.includes(each)),
    live: live.number,
  }
}

/** Changes what the record says about the candidates `id`, unless others have replaced them. */
export function withCandidatesUpdated(
  record: ReleaseRecord,
  id: string,
  update: Partial<RecordedCandidates>,
): ReleaseRecord {
  const { candidates } = record
  return candidates?.set.id === id
    ? { ...record, candidates: { ...candidates, ...update } }
    : record
}

export function withoutCandidates(record: ReleaseRecord, id: string): ReleaseRecord {
  return record.candidates?.set.id === id ? { ...record, candidates: undefined } : record
}

/**
 * A promotion ends in the write that makes its revision live, so that one that is interrupted can
 * always be resumed or aborted. Every other run withdraws the candidates before it deploys.
 */
export function withPromotionEnded(record: ReleaseRecord): ReleaseRecord {
  const { candidates } = record
  if (candidates?.state !== 'promoting' || candidates.withdrawn) return record
  return { ...record, candidates: undefined, promoted: candidates.set.id }
}

/** Returns the revision that `mode: rollback` deploys: the one requested, or else the last good one. */
export function rollbackTarget(record: ReleaseRecord, requested?: number): Revision {
  const { revisions, live } = record
  const target =
    requested === undefined
      ? defaultRollbackTarget(record)
      : revisions.find(({ number }) => number === requested)
  if (target) return target

  const available = revisions.map(
    ({ number, abandoned }) =>
      `${number}${number === live ? ' (live)' : ''}${abandoned ? ' (rolled back from)' : ''}`,
  )
  throw new ProblemError({
    reason: 'InvalidInput',
    message:
      requested === undefined
        ? 'the release has no earlier good revision'
        : `the release has no revision ${requested}`,
    detail:
      available.length > 0
        ? `Stored revisions: ${available.join(', ')}.`
        : 'No deploy has completed with that release name in that namespace.',
    next:
      available.length > 0
        ? 'choose one of them with `revision`.'
        : 'check `release` and `namespace`.',
  })
}

/** After a deploy that did not complete, the cluster runs that deploy, so `live` is the last good revision. */
export function defaultRollbackTarget(record: ReleaseRecord): Revision | undefined {
  const { revisions, live = 0, unsettledBy, candidates } = record
  return lastGoodRevision(revisions, unsettledBy || candidates ? live : live - 1)
}

/** Returns the newest revision up to `maxNumber` that nobody has rolled back from. */
export function lastGoodRevision(
  revisions: readonly Revision[],
  maxNumber: number,
): Revision | undefined {
  return revisions.findLast(({ number, abandoned }) => number <= maxNumber && !abandoned)
}
