// Watches the previous version recover after a rollback's writes.
import { Reporter } from '../../events/reporter.js'
import { waitDeletingStuckPods } from '../../executor/steps/stuck-pods.js'
import { isFault } from '../../health/core/health.js'
import { idsOf, locationOf } from '../../plan/plan.js'
import { isRestorable } from '../../rollback/decision.js'
import { revisionObjects, toRecoveringObject, unchangedWorkloads } from '../../rollback/recovery.js'
import { type AppliedObject, hasNewGeneration } from '../../watch/core/applied-object.js'
import type { RolloutStatus } from '../../watch/core/rollout-status.js'
import { withWatcher } from '../../watch/with-watcher.js'
import type { RollbackContext } from './context.js'
import type { RevisionPlan } from './last-completed.js'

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
  reportInterruptedFailures(context, deployStatuses)
  for (const { applied, state, message, problem } of statuses) {
    const reported = result.objects.get(applied.id)?.state
    if (!reported || reported === 'Failed' || reported === 'TimedOut') continue
    const note = { ...locationOf(applied), message: problem?.message ?? message }
    reporter.emit({ type: 'state', note, state, quiet: true })
  }
  return statuses
}

/** The first error stops the deploy, so other rollouts with a fault never get an error of their own. */
function reportInterruptedFailures(
  { reporter }: RollbackContext,
  deployStatuses: readonly RolloutStatus[],
): void {
  for (const { applied, state, findings } of deployStatuses) {
    const fault = findings.find((finding) => isFault(finding) || finding.crash)
    if (state !== 'Progressing' || !fault || !hasNewGeneration(applied)) continue
    const note = { ...locationOf(applied), message: `${fault.message}, when the rollback started` }
    reporter.emit({ type: 'state', note, state: 'Failed', quiet: true })
  }
}

/** Downgrades the recovery's states, warnings and errors to log lines, so that only the rollback's own result counts. */
function logOnly(reporter: Reporter): Reporter {
  return new Reporter(reporter.redactor, (event) => {
    if (!('note' in event)) return
    const isQuiet = event.type === 'debug' || (event.type === 'state' && event.quiet)
    reporter.emit({ type: isQuiet ? 'debug' : 'info', note: event.note })
  })
}
