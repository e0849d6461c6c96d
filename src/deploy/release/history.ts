import { objectIdOf, type ObjectRef } from '../../model/object.js'
import { ProblemError } from '../../model/problem.js'
import type { RecordedMember, ReleaseRecord, Revision } from './record.js'

// Each of these may be run again on its own result: a write's answer can be lost.

const KEPT_REVISIONS = 5

export function withMembers(
  record: ReleaseRecord,
  members: readonly RecordedMember[],
): ReleaseRecord {
  const all = new Map([...record.members, ...members].map((member) => [objectIdOf(member), member]))
  return { ...record, members: [...all.values()] }
}

export function withoutMembers(
  record: ReleaseRecord,
  members: readonly ObjectRef[],
): ReleaseRecord {
  const gone = new Set(members.map(objectIdOf))
  return { ...record, members: record.members.filter((member) => !gone.has(objectIdOf(member))) }
}

/** Going back to `target` turns away from every later revision, also from those that it skips. */
export function withAbandonedAfter(record: ReleaseRecord, target: number): ReleaseRecord {
  const revisions = record.revisions.map((each) =>
    each.number > target ? { ...each, abandoned: true } : each,
  )
  return { ...record, revisions }
}

/** A rollback that has left everything as it was has turned away from nothing. */
export function withAbandonedAsIn(record: ReleaseRecord, earlier: ReleaseRecord): ReleaseRecord {
  const revisions = record.revisions.map((each) => ({
    ...each,
    abandoned: (earlier.revisions.find(({ id }) => id === each.id) ?? each).abandoned,
  }))
  return { ...record, revisions }
}

/** The newest revision is never dropped, so no number is given twice. */
export function nextNumber({ revisions }: ReleaseRecord): number {
  return (revisions.at(-1)?.number ?? 0) + 1
}

export function liveRevision({ revisions, live }: ReleaseRecord): Revision | undefined {
  return revisions.find(({ number }) => number === live)
}

/** Makes a revision the live one. The oldest make room for it, but never its way back. */
export function withLive(record: ReleaseRecord, revision: Revision): ReleaseRecord {
  const { abandoned, ...live } = revision
  const others = record.revisions.filter(({ id }) => id !== live.id)
  const all = [...others, live].sort((a, b) => a.number - b.number)
  const wayBack = lastGood(all, live.number - 1)
  const dropped = all
    .filter((each) => each !== live && each !== wayBack)
    .slice(0, Math.max(0, all.length - KEPT_REVISIONS))
  return { ...record, revisions: all.filter((each) => !dropped.includes(each)), live: live.number }
}

/** The revision that `mode: rollback` goes to. */
export function rollbackTarget(
  { revisions, live = 0, unsettledBy }: ReleaseRecord,
  asked?: number,
): Revision {
  // After a deploy that did not complete, what is live is that deploy, and the last good one is `live`.
  const target =
    asked === undefined
      ? lastGood(revisions, unsettledBy ? live : live - 1)
      : revisions.find(({ number }) => number === asked)
  if (target) return target
  const kept = revisions.map(
    ({ number, abandoned }) =>
      `${number}${number === live ? ' (live)' : ''}${abandoned ? ' (rolled back from)' : ''}`,
  )
  throw new ProblemError({
    reason: 'InvalidInput',
    message:
      asked === undefined
        ? 'the release has no earlier good revision'
        : `the release has no revision ${asked}`,
    detail:
      kept.length > 0
        ? `It keeps ${kept.join(', ')}.`
        : 'No deploy has completed under that name in that namespace.',
    next:
      kept.length > 0 ? 'name one of those with `revision`.' : 'check `release` and `namespace`.',
  })
}

function lastGood(revisions: readonly Revision[], newest: number): Revision | undefined {
  return revisions.findLast(({ number, abandoned }) => number <= newest && !abandoned)
}
