import pLimit from 'p-limit'
import { toProblems } from '../../cluster/problems.js'
import { reportErrors } from '../../events/report-errors.js'
import type { RunError } from '../../events/result.js'
import { type Change, idsOf } from '../../plan/plan.js'
import { dryRunDeferred } from '../../planner/create-plan.js'
import { applyObject, toRunError } from './apply-object.js'
import { type ExecutorContext, shouldStopForRollback } from './context.js'

/** A change that an apply step has not sent yet. A deferred dry run replaces `change`. */
export interface PendingWrite {
  stepIndex: number
  change: Change
}

const MAX_CONCURRENT_WRITES = 32

/** Applies the step's changes, and removes them from `pending`, which holds those of all steps. */
export async function runApplyStep(
  context: ExecutorContext,
  stepIndex: number,
  pending: Set<PendingWrite>,
): Promise<boolean> {
  const { api, reporter, watcher } = context
  if (shouldStopForRollback(context)) return false

  const errors: RunError[] = []
  try {
    await validateDeferred(context, stepIndex, [...pending])
    const writes = [...pending].filter((write) => write.stepIndex === stepIndex)
    await watcher.open(
      writes.map(({ change }) => change),
      api.signal,
    )
    await pLimit(MAX_CONCURRENT_WRITES).map(writes, async (write) => {
      if (api.signal.aborted) return
      pending.delete(write)
      await applyObject(context, write.change, (error) => errors.push(error))
    })
    // The timeout may have kept some objects from being applied, without failing any request.
    if (errors.length === 0) api.signal.throwIfAborted()
  } catch (error) {
    errors.push(...toProblems(error).map((problem) => toRunError(problem, error)))
  }
  // Cancellations are left out, because the engine reports one for the whole run.
  reportErrors(
    reporter,
    errors.filter(({ problem }) => problem.reason !== 'Cancelled'),
  )
  return errors.length === 0
}

/**
 * Runs the deferred dry runs of this step's objects. It also runs those of later objects whose
 * prerequisites have all been applied, so that an invalid object is found as early as possible.
 */
async function validateDeferred(
  context: ExecutorContext,
  stepIndex: number,
  pending: readonly PendingWrite[],
): Promise<void> {
  const pendingChanges = pending.map(({ change }) => change)
  const pendingIds = new Set(idsOf(pendingChanges))
  const due = pending.filter((write) => {
    const { prerequisites } = write.change
    return (
      prerequisites &&
      (write.stepIndex === stepIndex || !prerequisites.some((id) => pendingIds.has(id)))
    )
  })
  if (due.length === 0) return
  const validated = await dryRunDeferred(
    context,
    due.map(({ change }) => change),
    pendingChanges,
  )
  for (const [index, write] of due.entries()) write.change = validated[index] ?? write.change
}
