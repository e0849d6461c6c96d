// Writes one object, and records what the write really did, even if its request failed.
import { hasSameContent } from '../../apply/content.js'
import { explainRejection } from '../../apply/rejection.js'
import {
  hasTakenEffect,
  readOrFinishRecreation,
  stillExists,
  wasRejected,
} from '../../apply/write-confirmation.js'
import { ApiError } from '../../cluster/api-error.js'
import type { RunError } from '../../events/result.js'
import type { LiveObject } from '../../model/object.js'
import type { Action } from '../../model/outcome.js'
import type { Problem } from '../../model/problem.js'
import { hasSameStablePayload } from '../../ownership/volatile-fields.js'
import { imageChangesOf } from '../../plan/images.js'
import { type Change, locationOf } from '../../plan/plan.js'
import type { ExecutorContext } from './context.js'
import { GuardedWrite } from './guarded-write.js'

/**
 * Applies a change and starts watching its rollout. `onError` is called as soon as the write fails,
 * because the earliest error becomes the run's root cause.
 */
export async function applyObject(
  context: ExecutorContext,
  planned: Change,
  onError: (error: RunError) => void,
): Promise<void> {
  const write = new GuardedWrite(context, context.journal.rebase(planned))
  try {
    const live = await write.send()
    for (const warning of write.change.warnings) context.reporter.warnOnce(warning)
    context.watcher.add({ ...recordWrite(context, write.change, live), live })
  } catch (error) {
    onError(toRunError(explainRejection(error, write.change, context.namespace), error))
    await recordFailedWrite(context, write.change, error)
  }
}

/** Failing to read the cluster says nothing about the version being deployed. */
export function toRunError(problem: Problem, cause: unknown): RunError {
  return { problem, unrelatedToChange: cause instanceof ApiError && cause.isRead }
}

function recordWrite(
  { journal, reporter }: ExecutorContext,
  planned: Change,
  live: LiveObject,
): Change {
  const change = { ...planned, action: actualAction(planned, live) }
  if (change.action !== 'Unchanged') journal.record({ change, response: live })
  // If the run has written the object before, the report shows the effect of all its writes.
  const { action, before } = journal.netWriteOf(change.id)?.change ?? change
  const images = imageChangesOf(before, live)
  reporter.emit({ type: 'applied', ...locationOf(change), action, images })
  return change
}

/** The planned action can be wrong, because not every change has a preview. */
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
