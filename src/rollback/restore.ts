import { isDeepStrictEqual } from 'node:util'
import { type ConflictPolicy, planAdoption } from '../apply/adoption.js'
import { type DeleteContext, deleteForRecreation } from '../apply/delete.js'
import { emptyFields, findEmptiedFields } from '../apply/emptied-fields.js'
import type { Write } from '../apply/journal.js'
import { ownedPvcReader } from '../apply/owned-pvcs.js'
import { dataLostBy } from '../apply/protection.js'
import { withInheritedReplicas } from '../apply/replicas.js'
import { restartedAt, restartPatch } from '../apply/restart.js'
import { withExplicitServiceAccount } from '../apply/service-account.js'
import { canAdoptPods } from '../apply/stateful-set.js'
import { preconditionsOf, withPreconditions, writeManagedFields } from '../apply/write.js'
import { hasTakenEffect, readAfterFailure, wasRejected } from '../apply/write-confirmation.js'
import { ApiError, hasCode } from '../cluster/api-error.js'
import { retryOnConflict } from '../cluster/conflict-retry.js'
import { manifestOf } from '../manifests/directives.js'
import type { KubeObject, LiveObject } from '../model/object.js'
import { locationOf } from '../plan/plan.js'
import { type Problem, ProblemError } from '../model/problem.js'
import { findExternalWriter } from '../ownership/external-writer.js'
import { withValuesOf } from '../ownership/field-keys.js'
import { supersededProblem } from '../watch/evaluator/external-change.js'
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
  return retryOnConflict(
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
      maxAttempts: MAX_ATTEMPTS,
      async shouldRetry(error, attemptNumber) {
        // A conflict usually means that the object's controller has updated its status.
        // A node port is free again once the Service that it moved to has been restored.
        const isPortTaken = hasCode(error, 422) && error.message.includes('already allocated')
        if (!hasCode(error, 409) && !isPortTaken) return false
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
  const adoption = planAdoption(previous, live, { forceConflicts: 'never' })
  const adopted = adoption ? await writeManagedFields(api, ref, live, adoption.managedFields) : live
  try {
    const emptied = findEmptiedFields(previous, adopted)
    const body = withValuesOf(withExplicitServiceAccount(previous, adopted), adopted, emptied)
    const applied = await api.apply(ref, withPreconditions(body, adopted), { force: true })
    return await emptyFields(api, ref, applied, emptied)
  } catch (error) {
    const isImmutable = error instanceof ApiError && error.reason === 'ImmutableField'
    if (!isImmutable || !mayRecreate(write, previous)) throw error
    await assertNoDataLoss(context, previous, adopted)
    return recreate(context, write, previous, adopted)
  }
}

/** An update can be irreversible too, such as one that sets `immutable: true`. */
function mayRecreate({ change }: Write, previous: KubeObject): boolean {
  const manifests = [change.manifest, manifestOf(previous)]
  return change.action === 'Recreated' || manifests.some(({ directives }) => directives.recreate)
}

/** The object may have come to own PVCs, which its manifest does not show. */
async function assertNoDataLoss(
  { api }: RestoreContext,
  previous: KubeObject,
  live: LiveObject,
): Promise<void> {
  const propagation = canAdoptPods(previous, live) ? 'Orphan' : undefined
  const data = dataLostBy({ live, propagation, ownedPvcs: await ownedPvcReader(api)(live) })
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
  if (live) await deleteForRecreation(context, change.ref, live, canAdoptPods(previous, live))
  const body = withInheritedReplicas(previous, live ?? change.before ?? previous, change)
  return context.api.apply(change.ref, withPreconditions(body, undefined))
}
