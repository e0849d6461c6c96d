import pLimit from 'p-limit'
import { toProblems } from '../cluster/problems.js'
import { reportErrors } from '../events/report-errors.js'
import type { RunError } from '../events/result.js'
import type { ObjectId } from '../model/object.js'
import { type Change, idsOf } from '../plan/plan.js'
import { dryRunDeferred } from '../planner/create-plan.js'
import type { ApplyStep } from '../strategy/step.js'
import { applyObject, toRunError } from './apply-object.js'
import { type ExecutorContext, shouldStopForRollback } from './context.js'

/** The objects that have not been applied yet. A deferred dry run replaces an object's entry. */
export type PendingChanges = Map<ObjectId, Change>

const MAX_CONCURRENT_WRITES = 32

export async function runApplyStep(
  context: ExecutorContext,
  step: ApplyStep,
  pending: PendingChanges,
): Promise<boolean> {
  const { api, reporter, watcher } = context
  if (shouldStopForRollback(context)) return false

  const errors: RunError[] = []
  try {
    await validateDeferred(context, step, pending)
    const changes = step.changes.map((change) =>
      change.prerequisites ? (pending.get(change.id) ?? change) : change,
    )
    await watcher.open(changes, api.signal)
    await pLimit(MAX_CONCURRENT_WRITES).map(changes, async (change) => {
      if (api.signal.aborted) return
      pending.delete(change.id)
      const error = await applyObject(context, change, step.guarded ?? false)
      if (error) errors.push(error)
    })
    // The timeout may have kept some objects from being applied, without failing any request.
    if (errors.length === 0) api.signal.throwIfAborted()
  } catch (error) {
    errors.push(...toProblems(error).map((problem) => toRunError(problem, error)))
  }
  // A cancel is reported once for the whole run, when its exception gets there.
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
  step: ApplyStep,
  pending: PendingChanges,
): Promise<void> {
  const stepIds = new Set(idsOf(step.changes))
  const changes = [...pending.values()]
  const due = changes.filter(
    ({ id, prerequisites }) =>
      prerequisites && (stepIds.has(id) || !prerequisites.some((other) => pending.has(other))),
  )
  if (due.length === 0) return
  for (const change of await dryRunDeferred(context, due, changes)) pending.set(change.id, change)
}
