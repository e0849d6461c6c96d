import { isDeepStrictEqual } from 'node:util'
import pRetry from 'p-retry'
import { adoptFields, type ConflictPolicy } from '../apply/adoption.js'
import { type DeleteContext, deleteForRecreation } from '../apply/delete.js'
import type { Write } from '../apply/journal.js'
import { ownedPvcReader } from '../apply/owned-pvcs.js'
import { dataLostBy } from '../apply/protection.js'
import { withInheritedReplicas } from '../apply/replicas.js'
import { restartedAt, restartPatch } from '../apply/restart.js'
import { withExplicitServiceAccount } from '../apply/service-account.js'
import { preconditionsOf, withPreconditions } from '../apply/write.js'
import { hasTakenEffect, readAfterFailure, wasRejected } from '../apply/write-confirmation.js'
import { ApiError, hasCode } from '../cluster/api-error.js'
import type { KubeObject, LiveObject } from '../model/object.js'
import { locationOf } from '../plan/plan.js'
import { type Problem, ProblemError } from '../model/problem.js'
import { findExternalWriter } from '../ownership/field-managers.js'
import { supersededProblem } from '../watch/external-change.js'
import { extractWrittenFields, previousBodyOf } from './previous.js'

export interface RestoreContext extends DeleteContext {
  settings: DeleteContext['settings'] & ConflictPolicy
}

/** A write to undo, and its object as it is now. */
export interface PlannedRestore {
  write: Write
  live?: LiveObject
}

const MAX_ATTEMPTS = 12
const RETRY_DELAY_STEP_MS = 20
const UNKNOWN_DELETER = 'someone who deleted it'

/** Returns a `Superseded` problem if someone else has changed the object since this run wrote it. */
export function findExternalChange({ write, live }: PlannedRestore): Problem | undefined {
  const author = authorOfExternalChange(write, live)
  return author ? { ...locationOf(write.change), ...supersededProblem(author) } : undefined
}

export function authorOfExternalChange(
  { change, response }: Write,
  live?: LiveObject,
): string | undefined {
  if (response) return live ? findExternalWriter(response, live) : UNKNOWN_DELETER
  // The write got no response, so the object may be in its old state or its new one.
  if (hasTakenEffect(change, live)) return undefined
  if (!live) return change.action === 'Recreated' ? undefined : UNKNOWN_DELETER
  return change.before && findExternalWriter(change.before, live)
}

/**
 * Undoes a write, and returns the restored object. Each request is conditional on the version that
 * was checked, so it never overwrites a newer change that arrives in between.
 */
export function restoreObject(
  context: RestoreContext,
  planned: PlannedRestore,
): Promise<LiveObject> {
  const { api, clock } = context
  const { write } = planned
  return pRetry(
    async (attempt) => {
      const live = attempt === 1 ? planned.live : await api.get(write.change.ref)
      if (live && isRestored(context, write, live)) return live
      const externalChange = findExternalChange({ write, live })
      if (externalChange) throw new ProblemError(externalChange)
      return writePreviousVersion(context, write, live).catch((error: unknown) =>
        confirmRestored(context, write, error),
      )
    },
    {
      retries: MAX_ATTEMPTS - 1,
      // p-retry's own delay cannot use the injected clock.
      minTimeout: 0,
      async shouldRetry({ error, attemptNumber }) {
        // A conflict usually means that the object's controller has updated its status.
        if (!hasCode(error, 409)) return false
        await clock.sleep(attemptNumber * RETRY_DELAY_STEP_MS, api.signal)
        return true
      },
    },
  )
}

/** Returns the object if a request that failed without a response restored it. Otherwise throws `error`. */
async function confirmRestored(
  context: RestoreContext,
  write: Write,
  error: unknown,
): Promise<LiveObject> {
  const read = wasRejected(error) ? undefined : await readAfterFailure(context, write.change.ref)
  if (read?.live && isRestored(context, write, read.live)) return read.live
  throw error
}

function isRestored({ settings }: RestoreContext, write: Write, live: LiveObject): boolean {
  const { before, action } = write.change
  if (live.metadata.deletionTimestamp) return false
  if (action === 'Restarted') return restartedAt(live) === restartedAt(before)
  return isDeepStrictEqual(
    extractWrittenFields(live, settings, write, live),
    previousBodyOf(settings, write, live),
  )
}

async function writePreviousVersion(
  context: RestoreContext,
  write: Write,
  live?: LiveObject,
): Promise<LiveObject> {
  const { api, settings } = context
  const { ref, before, action } = write.change
  const previous = previousBodyOf(settings, write, live)
  if (!live || live.metadata.deletionTimestamp) return recreate(context, write, previous, live)
  if (action === 'Restarted') {
    return api.patch(ref, restartPatch(preconditionsOf(live), restartedAt(before) ?? null))
  }
  // Fields that someone has added with kubectl since our write must not be adopted and removed.
  const policy = { forceConflicts: 'never' } as const
  // One attempt only: after a conflict, the caller has to check for a newer change again.
  const adopted = (await adoptFields(api, ref, { desired: previous, live }, policy, 1)) ?? live
  try {
    const body = withPreconditions(withExplicitServiceAccount(previous, adopted, policy), adopted)
    return await api.apply(ref, body, { force: true })
  } catch (error) {
    const isImmutable = error instanceof ApiError && error.reason === 'ImmutableField'
    if (action !== 'Recreated' || !isImmutable) throw error
    await assertNoDataLoss(context, live)
    return recreate(context, write, previous, live)
  }
}

/** The recreated object may have come to own PVCs, which its manifest does not show. */
async function assertNoDataLoss({ api }: RestoreContext, live: LiveObject): Promise<void> {
  const data = dataLostBy({ live, ownedPvcs: await ownedPvcReader(api)(live) })
  if (!data) return
  throw new ProblemError({
    reason: 'ImmutableField',
    message: `it can be restored only by recreating it, which would delete ${data}`,
  })
}

async function recreate(
  context: RestoreContext,
  { change }: Write,
  previous: KubeObject,
  live?: LiveObject,
): Promise<LiveObject> {
  if (live) await deleteForRecreation(context, change.ref, live)
  const body = withInheritedReplicas(previous, live ?? change.before ?? previous, change.autoscaled)
  return context.api.apply(change.ref, body)
}
