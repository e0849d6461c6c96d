// A request that fails without a clear response, such as on a dropped connection or a cancel, may
// still have been carried out. These functions find out, so that the report and a rollback are right.
import { isDeepStrictEqual } from 'node:util'
import type { Api, ResourceRef } from '../cluster/api.js'
import { ApiError } from '../cluster/api-error.js'
import { withTimeLimit } from '../model/abort.js'
import type { Clock } from '../model/clock.js'
import type { KubeObject, LiveObject } from '../model/object.js'
import { ourFields } from '../ownership/field-managers.js'
import { extractFields } from '../ownership/field-set.js'
import { type Change, isKind } from '../plan/plan.js'
import { hasSameContent } from './content.js'
import { restartedAt } from './restart.js'
import { createObject, type WriteContext } from './write.js'

// A cancelled run must end within 5 s, and an interrupted write has already used up to 1 s of that.
const READ_TIME_LIMIT_MS = 1500
const WRITE_TIME_LIMIT_MS = 300

/** The result of a read that succeeded. `live` is missing if the object does not exist. */
export interface ReadResult {
  live?: LiveObject
}

interface ConfirmationContext {
  api: Api
  clock: Clock
}

/** Whether the server rejected every attempt, so that the write certainly did not take effect. */
export function wasRejected(error: unknown): boolean {
  if (!(error instanceof ApiError)) return false
  // After a 401, the request is sent once more with new credentials.
  return error.code === 401 ? error.attempts <= 2 : error.attempts === 1 && !error.isTransient
}

/** Reads an object even if the run was cancelled or timed out. Returns undefined if the read fails. */
export function readAfterFailure(
  context: ConfirmationContext,
  ref: ResourceRef,
): Promise<ReadResult | undefined> {
  return tryBriefly(context, READ_TIME_LIMIT_MS, async (api) => ({ live: await api.get(ref) }))
}

/**
 * Reads an object whose write failed. If the run was stopped between the delete and the create of
 * a recreation, this also creates the replacement, unless that would start a Job or a Pod.
 */
export async function readOrFinishRecreation(
  context: WriteContext,
  change: Change,
): Promise<ReadResult | undefined> {
  const read = await readAfterFailure(context, change.ref)
  const isHalfRecreated = change.action === 'Recreated' && read !== undefined && !read.live
  if (!isHalfRecreated || !context.api.signal.aborted || isKind(change, 'Job.batch', 'Pod')) {
    return read
  }
  return tryBriefly(context, WRITE_TIME_LIMIT_MS, async (api) => ({
    live: await createObject({ ...context, api }, change),
  }))
}

/** Whether `live` shows that a write without a response took effect. */
export function hasTakenEffect({ before, preview, action }: Change, live?: LiveObject): boolean {
  if (!live || live.metadata.deletionTimestamp) return false
  if (action === 'Restarted') return restartedAt(live) !== restartedAt(before)
  const isNewObject = live.metadata.uid !== before?.metadata.uid
  if (isNewObject) return Object.keys(ourFields(live)).length > 0
  if (action === 'Recreated' || hasSameContent(live, before)) return false
  const expected = preview ?? live
  const ourValues = (object: KubeObject): unknown =>
    extractFields({ ...object, metadata: {} }, { '.': {}, ...ourFields(expected) })
  return isDeepStrictEqual(ourValues(live), ourValues(expected))
}

/** Whether `live` is the object with this UID, and is not being deleted. */
export function stillExists(uid: string | undefined, live?: LiveObject): boolean {
  return live !== undefined && live.metadata.uid === uid && !live.metadata.deletionTimestamp
}

/** Runs requests under a time limit of their own, instead of the run's abort signal. */
function tryBriefly<T>(
  { api, clock }: ConfirmationContext,
  milliseconds: number,
  request: (api: Api) => Promise<T>,
): Promise<T | undefined> {
  const limit = { clock, milliseconds, expired: () => new Error('no response') }
  return withTimeLimit(limit, (signal) => request(api.withSignal(signal))).catch(() => undefined)
}
