// Writes one object, and records what the write really did, even if its request failed.
import { hasSameContent } from '../apply/content.js'
import { explainRejection } from '../apply/rejection.js'
import { isStaleVersion, writeChange } from '../apply/write.js'
import {
  hasTakenEffect,
  readOrFinishRecreation,
  stillExists,
  wasRejected,
} from '../apply/write-confirmation.js'
import { ApiError } from '../cluster/api-error.js'
import type { RunError } from '../events/result.js'
import type { LiveObject } from '../model/object.js'
import type { Action } from '../model/outcome.js'
import { type Change, locationOf } from '../plan/plan.js'
import type { Problem } from '../model/problem.js'
import { hasSameStablePayload } from '../ownership/field-managers.js'
import { registerSecret } from '../redact/register-secret.js'
import type { ExecutorContext } from './context.js'

interface ApplyOptions {
  checkResourceVersion: boolean
  /** Called as soon as the write fails, because the earliest error becomes the run's root cause. */
  onError: (error: RunError) => void
}

/** Applies a change and starts watching its rollout. */
export async function applyObject(
  context: ExecutorContext,
  planned: Change,
  { checkResourceVersion, onError }: ApplyOptions,
): Promise<void> {
  let change = context.journal.rebase(planned)
  try {
    const live = await writeIfNeeded(context, change, checkResourceVersion).catch(
      async (error: unknown) => {
        if (!checkResourceVersion || !isStaleVersion(error)) throw error
        change = await refreshSnapshot(context, change, error)
        return writeIfNeeded(context, change, false)
      },
    )
    context.watcher.add({ ...recordWrite(context, change, live), live })
  } catch (error) {
    onError(toRunError(explainRejection(error, change, context.namespace), error))
    await recordFailedWrite(context, change, error)
  }
}

/** Failing to read the cluster says nothing about the version being deployed. */
export function toRunError(problem: Problem, cause: unknown): RunError {
  return { problem, unrelatedToChange: cause instanceof ApiError && cause.isRead }
}

async function writeIfNeeded(
  context: ExecutorContext,
  change: Change,
  checkResourceVersion: boolean,
): Promise<LiveObject> {
  return change.before && !change.needsWrite
    ? change.before
    : writeChange(context, change, checkResourceVersion)
}

/** The object has changed since the snapshot. A rollback must restore what our write really replaces. */
async function refreshSnapshot(
  { api, reporter }: ExecutorContext,
  change: Change,
  error: ApiError,
): Promise<Change> {
  const live = await api.get(change.ref)
  registerSecret(reporter.redactor, live)
  // If the request was retried, the newer version may be the result of our own first attempt.
  const isOurOwnWrite = error.attempts > 1 && hasTakenEffect(change, live)
  return {
    ...change,
    before: isOurOwnWrite ? change.before : live,
    action: live ? change.action : 'Created',
  }
}

function recordWrite(
  { journal, reporter }: ExecutorContext,
  planned: Change,
  live: LiveObject,
): Change {
  const change = { ...planned, action: actualAction(planned, live) }
  if (change.action !== 'Unchanged') journal.record({ change, response: live })
  // If the run has written the object before, the report shows the effect of all its writes.
  const { action } = journal.netWriteOf(change.id)?.change ?? change
  reporter.emit({ type: 'applied', ...locationOf(change), action })
  return change
}

/** The planned action can be wrong, because a dry run cannot include an adoption. */
function actualAction({ action, before }: Change, live: LiveObject): Action {
  if (!before || before === live) return action
  if (action === 'Configured' && hasSameContent(before, live)) return 'Unchanged'
  return action === 'Unchanged' && !hasSameStablePayload(before, live) ? 'Configured' : action
}

/** A write that failed may still have changed the object, in which case a rollback has to know. */
async function recordFailedWrite(
  context: ExecutorContext,
  change: Change,
  error: unknown,
): Promise<void> {
  const { action, before } = change
  // A recreation is two requests, so its delete may have succeeded even if the error is a rejection.
  if (action === 'Unchanged' || (action !== 'Recreated' && wasRejected(error))) return

  const read = await readOrFinishRecreation(context, change)
  if (read?.live && hasTakenEffect(change, read.live)) {
    recordWrite(context, change, read.live)
    return
  }
  const wasDeleted = action === 'Recreated' && !stillExists(before?.metadata.uid, read?.live)
  if (read && !wasDeleted) return

  context.journal.record({ change })
  const message = read
    ? 'it was deleted, but not created again'
    : 'its write got no response, and may have taken effect'
  context.reporter.emit({
    type: 'apply-incomplete',
    note: { ...locationOf(change), message },
    action,
  })
}
