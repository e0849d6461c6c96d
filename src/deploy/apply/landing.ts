import { isDeepStrictEqual } from 'node:util'
import type { ResourceRef } from '../../cluster/api.js'
import { ApiError } from '../../cluster/api-error.js'
import { extract } from '../../ownership/field-set.js'
import { ourFields } from '../../ownership/managers.js'
import { withTimeLimit } from '../../model/abort.js'
import type { KubeObject, LiveObject } from '../../model/object.js'
import { sameContent } from '../content.js'
import { isKind } from '../members.js'
import type { Change } from '../plan/change.js'
import type { Session } from '../session.js'
import { restartedAt } from './restart.js'
import { replace } from './write.js'

// A cancelled run has five seconds in all, and each write that is cut off takes one more.
const LAST_READ = 1500
const LAST_WRITE = 300

/** The server said no to every try, so the write has certainly not landed. */
export function wasRefused(error: unknown): boolean {
  if (!(error instanceof ApiError)) return false
  // A 401 is tried once more, with fresh credentials.
  return error.code === 401 ? error.attempts <= 2 : error.attempts === 1 && !error.transient
}

/** One brief read after a write that failed, even if the run is over. Undefined if that fails too. */
export function lastRead(
  session: Session,
  address: ResourceRef,
): Promise<{ live?: LiveObject } | undefined> {
  return briefly(session, LAST_READ, async ({ api }) => ({ live: await api.get(address) }))
}

/**
 * What has become of a change whose write failed: undefined if that cannot be told. A run that is
 * stopped halfway through a recreation goes on to end it, unless that would start a Job.
 */
export async function aftermathOf(
  session: Session,
  change: Change,
): Promise<{ live?: LiveObject } | undefined> {
  const found = await lastRead(session, change.ref)
  const halfway = change.action === 'Recreated' && found !== undefined && !found.live
  if (!halfway || !session.api.signal.aborted || isKind(change, 'Job.batch', 'Pod')) return found
  return briefly(session, LAST_WRITE, async (brief) => ({ live: await replace(brief, change) }))
}

function briefly<T>(
  session: Session,
  milliseconds: number,
  work: (session: Session) => Promise<T>,
): Promise<T | undefined> {
  const { api, clock } = session
  return withTimeLimit({ clock, milliseconds, expired: () => new Error('no answer') }, (signal) =>
    work({ ...session, api: api.withSignal(signal) }),
  ).catch(() => undefined)
}

/** Whether `live` shows a write of ours that was never answered. */
export function hasLanded({ before, preview, action }: Change, live?: LiveObject): boolean {
  if (!live || live.metadata.deletionTimestamp) return false
  if (action === 'Restarted') return restartedAt(live) !== restartedAt(before)
  if (live.metadata.uid !== before?.metadata.uid) return Object.keys(ourFields(live)).length > 0
  if (action === 'Recreated' || sameContent(live, before)) return false
  const owned = (object: KubeObject): unknown =>
    extract({ ...object, metadata: {} }, { '.': {}, ...ourFields(preview ?? live) })
  return isDeepStrictEqual(owned(live), owned(preview ?? live))
}
