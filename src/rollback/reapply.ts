import { writeChange, type WriteContext } from '../apply/write.js'
import { hasTakenEffect, readAfterFailure, wasRejected } from '../apply/write-confirmation.js'
import { retryOnConflict } from '../cluster/conflict-retry.js'
import type { LiveObject } from '../model/object.js'
import { ProblemError } from '../model/problem.js'
import type { Change } from '../plan/plan.js'
import { findExternalChange } from './restore.js'

const MAX_ATTEMPTS = 12

/**
 * Applies a stored revision's version of an object. Like the undoing of a write, it never
 * overwrites a change that someone else has made since the rollback read the object.
 */
export async function reapplyObject(context: WriteContext, change: Change): Promise<LiveObject> {
  const { ref, before, action } = change
  if (before && action === 'Unchanged') return before

  const attemptWrite = async (attempt: number): Promise<LiveObject> => {
    if (attempt === 1) return writeChange(context, change, before)
    const live = await context.api.get(ref)
    if (live && hasTakenEffect(change, live)) return live
    const externalChange = findExternalChange({ write: { change, response: before }, live })
    if (externalChange) throw new ProblemError(externalChange)
    return writeChange(context, { ...change, before: live }, live)
  }
  try {
    return await retryOnConflict(attemptWrite, { maxAttempts: MAX_ATTEMPTS })
  } catch (error) {
    const read = wasRejected(error) ? undefined : await readAfterFailure(context, ref)
    if (read?.live && hasTakenEffect(change, read.live)) return read.live
    throw error
  }
}
