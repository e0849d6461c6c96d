import { type ResourceRef, toObjectRef } from '../../cluster/api.js'
import { problemsOf } from '../../cluster/problems.js'
import type { Problem } from '../../model/problem.js'
import { lastRead, wasRefused } from '../apply/landing.js'
import { logProblems } from '../failure.js'
import { about, type ResolvedObject } from '../members.js'
import { stepsOf } from '../order.js'
import { rejection } from '../plan/rejection.js'
import type { Session } from '../session.js'
import { withoutMembers } from './history.js'
import { findPrunable } from './prunable.js'
import type { ReleaseRecord } from './record.js'
import type { Release } from './release.js'

/** Deletes the recorded members that have left the set, in the reverse of the order of applying. */
export async function prune(
  session: Session,
  release: Release,
  held: readonly ResolvedObject[],
): Promise<void> {
  const { api, reporter } = session
  const { doomed, released } = await findPrunable(session, release, held)
  if (doomed.length + released.length === 0) return

  reporter.section('Pruning')
  const completed = release.store.record
  const isAlone = ({ unsettledBy, live }: ReleaseRecord): boolean =>
    !unsettledBy && live === completed.live
  if (release.contested || !isAlone(await release.store.read())) {
    reporter.warning(
      'Nothing is pruned, as another run of this release is under way or has just ended.',
    )
    return
  }
  const problems: Problem[] = []
  for (const { members } of stepsOf(doomed).reverse()) {
    await Promise.all(
      members.map(async (member) => {
        try {
          await deleteSurely(session, member.ref, member.live.metadata.uid)
          released.push(toObjectRef(member.ref))
          reporter.info(
            { ...about(member), message: 'pruned' },
            { type: 'action', action: 'Pruned' },
          )
          reporter.debug(
            { ...about(member), message: 'pruned' },
            { type: 'state', state: 'Skipped' },
          )
        } catch (error) {
          problems.push(rejection(error, member, session))
        }
      }),
    )
    // What is left may still need what would go next.
    if (problems.length > 0) break
  }
  session.signal.throwIfAborted()
  logProblems(reporter, problems)
  if (api.signal.aborted) return
  // A run that has begun since may be making them anew. The next prune sees which are gone.
  await release.store
    .update((record) => (isAlone(record) ? withoutMembers(record, released) : record))
    .catch((error: unknown) => {
      for (const problem of problemsOf(error)) reporter.warning(problem)
    })
}

/** A delete that got no answer may have landed all the same. */
async function deleteSurely(session: Session, address: ResourceRef, uid: string): Promise<void> {
  try {
    await session.api.delete(address, uid)
  } catch (error) {
    const found = wasRefused(error) ? undefined : await lastRead(session, address)
    const stands = found?.live?.metadata.uid === uid && !found.live.metadata.deletionTimestamp
    if (!found || stands) throw error
  }
}
