// Rolls back a failed deploy: checks for newer changes, undoes the journal's writes, and watches the
// previous version recover.
import type { Write } from '../apply/journal.js'
import { explainRejection } from '../apply/rejection.js'
import { toObjectRef } from '../cluster/api.js'
import type { RollbackProgress } from '../events/event.js'
import { Reporter } from '../events/reporter.js'
import type { ExecutorContext } from '../executor/context.js'
import { execute } from '../executor/executor.js'
import { waitDeletingStuckPods } from '../executor/stuck-pods.js'
import { suspendUnstartedJobs } from '../executor/suspend-jobs.js'
import { idsOf, locationOf } from '../plan/plan.js'
import type { Problem } from '../model/problem.js'
import { isRestorable } from '../rollback/decision.js'
import { warnAboutUnrestoredWrites } from '../rollback/unrestored.js'
import { toRecoveringObject, unchangedWorkloads } from '../rollback/recovery.js'
import { findExternalChange, type PlannedRestore } from '../rollback/restore.js'
import { rollbackFailure, rollbackSuccessMessage } from '../rollback/summary.js'
import { rollbackStrategy } from '../strategy/rollback.js'
import type { RolloutStatus } from '../watch/rollout-status.js'
import { type RunContext, withDeadline } from './context.js'
import { withWatcher } from './watcher.js'

type RollbackContext = RunContext & ExecutorContext

/** A rollback gets the whole `timeout` again, because the deploy may have used all of its own. */
export async function rollBack(deploy: RollbackContext): Promise<void> {
  const { clock, settings, journal, reporter, result } = deploy
  // This comes first, because restoring config can be what lets a waiting Job start.
  await suspendUnstartedJobs(deploy)
  const writes = journal.netWrites.filter(isRestorable)
  if (writes.length > 0) {
    await withDeadline(deploy, clock.now() + settings.timeout, (context) =>
      undoWrites({ ...deploy, ...context }, writes),
    )
  }
  if (result.rollback?.result !== 'None') warnAboutUnrestoredWrites(reporter, journal)
}

async function undoWrites(context: RollbackContext, writes: readonly Write[]): Promise<void> {
  const { clock, journal, reporter, settings } = context
  const start = clock.now()
  const progress = (): RollbackProgress => ({
    restored: journal.restores.map(({ change }) => toObjectRef(change.ref)),
    seconds: Math.round(clock.now() - start) / 1000,
  })
  const skip = (cause: Problem): void => {
    const note = { ...cause, message: `nothing is rolled back, because ${cause.message}` }
    reporter.emit({ type: 'rollback-skipped', note, ...progress() })
  }
  reporter.section('Rolling back')
  reporter.emit({ type: 'rollback-progress', ...progress() })

  const restores = await readLiveObjects(context, writes)
  const externalChange = restores.map(findExternalChange).find(Boolean)
  if (externalChange) {
    skip(externalChange)
    return
  }

  // If some objects could not be read, restoring the others could leave old code with new config.
  if (journal.failedRestores.length === 0) {
    // Progress is reported even after a cancel, so that the report says how long the rollback ran.
    await execute(context, rollbackStrategy(restores)).finally(() =>
      reporter.emit({ type: 'rollback-progress', ...progress() }),
    )
  }
  const superseded = journal.failedRestores.find(({ problem }) => problem.reason === 'Superseded')
  if (superseded && journal.restores.length === 0) {
    skip(superseded.problem)
    return
  }

  const recovery = await watchRecovery(context, writes)
  if (journal.restores.length === writes.length && recovery.every(({ problem }) => !problem)) {
    reporter.emit({
      type: 'rollback-succeeded',
      note: { message: rollbackSuccessMessage(recovery) },
      ...progress(),
    })
  } else {
    const note = rollbackFailure(writes, journal.failedRestores, recovery, settings)
    reporter.emit({ type: 'rollback-failed', note, ...progress() })
  }
}

/** An object that cannot be read is recorded in the journal as a failed restore. */
async function readLiveObjects(
  { api, journal, namespace, signal }: RollbackContext,
  writes: readonly Write[],
): Promise<PlannedRestore[]> {
  const results = await Promise.all(
    writes.map(async (write) => {
      try {
        return { write, live: await api.get(write.change.ref) }
      } catch (error) {
        journal.failedRestores.push({
          change: write.change,
          problem: explainRejection(error, write.change, namespace),
        })
        return undefined
      }
    }),
  )
  signal.throwIfAborted()
  return results.filter((result) => result !== undefined)
}

/** Watches the restored objects with new deadlines, and the workloads that restored config may affect. */
async function watchRecovery(
  context: RollbackContext,
  writes: readonly Write[],
): Promise<RolloutStatus[]> {
  const { journal, reporter, settings } = context
  if (journal.restores.length === 0) return []
  const deployStatuses = context.watcher.statuses
  const objects = [
    ...journal.restores.map((restore) => toRecoveringObject(settings, restore)),
    ...unchangedWorkloads(deployStatuses, writes),
  ]
  const { statuses } = await withWatcher(
    context,
    objects,
    async (watcher) => {
      for (const object of objects) watcher.add(object)
      await waitDeletingStuckPods({ ...context, watcher }, idsOf(objects), {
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
    if (failedIds.has(applied.id)) continue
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
