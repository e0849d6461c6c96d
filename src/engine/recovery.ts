// Watches the previous version recover after a rollback's writes.
import { Reporter } from '../events/reporter.js'
import { waitDeletingStuckPods } from '../executor/stuck-pods.js'
import { idsOf, locationOf } from '../plan/plan.js'
import { isRestorable } from '../rollback/decision.js'
import { revisionObjects, toRecoveringObject, unchangedWorkloads } from '../rollback/recovery.js'
import type { AppliedObject } from '../watch/applied-object.js'
import type { RolloutStatus } from '../watch/rollout-status.js'
import type { RevisionPlan } from './last-completed.js'
import type { RollbackContext } from './rollback-plan.js'
import { withWatcher } from './watcher.js'

/** Returns the restored objects, and the workloads that the rollback may affect. */
export function recoveringObjects(
  { journal, settings, watcher }: RollbackContext,
  revision?: RevisionPlan,
): AppliedObject[] {
  if (revision) return revisionObjects(revision.changes, journal.restores)
  return [
    ...journal.restores.map((restore) => toRecoveringObject(settings, restore)),
    ...unchangedWorkloads(watcher.statuses, journal.netWrites.filter(isRestorable)),
  ]
}

/** Watches the objects with new deadlines. */
export async function watchRecovery(
  context: RollbackContext,
  objects: readonly AppliedObject[],
  revision?: RevisionPlan,
): Promise<RolloutStatus[]> {
  const { reporter, result } = context
  const deployStatuses = context.watcher.statuses
  const { statuses } = await withWatcher(
    context,
    objects,
    async (watcher) => {
      for (const object of objects) watcher.add(object)
      await waitDeletingStuckPods({ ...context, watcher }, idsOf(objects), {
        isStoredRevision: revision !== undefined,
        onDeleteFailure: ({ statefulSet }, problem) => watcher.fail(statefulSet.id, problem),
      })
      return watcher
    },
    { reporter: logOnly(reporter), configRestored: true, timeoutAdvice: undefined },
  )

  // An object that failed in the deploy stays failed in the report. The others get their new state.
  const failedIds = new Set(
    deployStatuses.flatMap(({ applied, problem }) => (problem ? applied.id : [])),
  )
  for (const { applied, state, message, problem } of statuses) {
    if (failedIds.has(applied.id) || !result.objects.has(applied.id)) continue
    const note = { ...locationOf(applied), message: problem?.message ?? message }
    reporter.emit({ type: 'state', note, state, quiet: true })
  }
  return statuses
}

/** Downgrades the recovery's states, warnings and errors to log lines, so that only the rollback's own result counts. */
function logOnly(reporter: Reporter): Reporter {
  return new Reporter(reporter.redactor, (event) => {
    if (!('note' in event)) return
    const isQuiet = event.type === 'debug' || (event.type === 'state' && event.quiet)
    reporter.emit({ type: isQuiet ? 'debug' : 'info', note: event.note })
  })
}
