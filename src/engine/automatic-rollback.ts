// Rolls back a failed deploy: plans, puts the previous version back, watches it recover, and then
// deletes what the failed run created.
import { withPreviousVersionChecked } from '../checks/step-inputs.js'
import { toObjectRef } from '../cluster/api.js'
import type { RollbackProgress } from '../events/event.js'
import { execute } from '../executor/executor.js'
import { suspendUnstartedJobs } from '../executor/suspend-jobs.js'
import { messageWithDetail, type Note, type Problem } from '../model/problem.js'
import { idsOf, locationOf } from '../plan/plan.js'
import { restrictsOthers } from '../rollback/created.js'
import { isRestorable } from '../rollback/decision.js'
import { restoredChangesOf } from '../rollback/plan.js'
import { rollbackFailure, rollbackSuccessMessage } from '../rollback/summary.js'
import { warnAboutUnrestoredWrites } from '../rollback/unrestored.js'
import { cleanUpStrategy, rollbackStrategy } from '../strategy/rollback.js'
import type { RolloutStatus } from '../watch/core/rollout-status.js'
import { type RunContext, withDeadline } from './context.js'
import type { RollbackContext } from './rollback/context.js'
import { FROM_EARLIER_RUN } from './rollback/earlier-runs.js'
import {
  type AddedObject,
  type PlannedRollback,
  planRemovals,
  planRollback,
} from './rollback/plan.js'
import { recoveringObjects, watchRecovery } from './rollback/recovery.js'
import { restoreReplicaCounts } from './rollback/replica-counts.js'
import { withRollbackHooks } from './rollback-hooks.js'

/** A rollback gets the whole `timeout` again, because the deploy may have used all of its own. */
export async function rollBack(deploy: RunContext & RollbackContext): Promise<void> {
  const { clock, settings, journal, reporter, result } = deploy
  // This comes first, because restoring config can be what lets a waiting Job start.
  await suspendUnstartedJobs(deploy)
  await withDeadline(deploy, clock.now() + settings.timeout, (context) =>
    planAndRollBack({ ...deploy, ...context }),
  )
  if (result.rollback?.result !== 'None') warnAboutUnrestoredWrites(reporter, journal)
}

async function planAndRollBack(context: RollbackContext): Promise<void> {
  const { clock, journal, reporter, result } = context
  const startedAt = clock.now()
  const progress = (): RollbackProgress => ({
    restored: [...(result.rollback?.restored ?? [])],
    seconds: Math.round(clock.now() - startedAt) / 1000,
  })
  const reportProgress = (): void => {
    if (!result.rollback) reporter.section('Rolling back')
    reporter.emit({ type: 'rollback-progress', ...progress() })
  }

  // Without a write to undo, only the plan can tell whether there is anything to roll back.
  if (journal.netWrites.some(isRestorable)) reportProgress()
  const plan = await planRollback(context)
  if (!result.rollback && !plan.revision && plan.toDelete.length === 0) return
  reportProgress()

  // Progress is reported even after a cancel, so that the report says how long the rollback ran.
  const outcome = await withRollbackHooks(context, plan, runPlan).finally(reportProgress)
  reporter.emit({ ...outcome, ...progress() })
}

type RollbackOutcome =
  | { type: 'rollback-succeeded'; note: Note; revision?: number }
  | { type: 'rollback-failed' | 'rollback-skipped'; note: Problem }

async function runPlan(context: RollbackContext, plan: PlannedRollback): Promise<RollbackOutcome> {
  const { journal, settings } = context
  if (plan.externalChange) return skipped(plan.externalChange)
  // If some objects could not be read, restoring the others could leave old code with new config.
  const unread = journal.failedRestores.map(({ change }) => change)
  if (unread.length === 0) await restore(context, plan)

  const hasWritten = journal.restores.length + journal.deletes.length > 0
  const superseded = journal.failedRestores.find(({ problem }) => problem.reason === 'Superseded')
  if (superseded && !hasWritten) return skipped(superseded.problem)

  const isRestored = journal.failedRestores.length === 0
  let recovery =
    isRestored || hasWritten
      ? await watchRecovery(context, recoveringObjects(context, plan.revision), plan.revision)
      : []
  // So far, the only deletes were of objects that can block the previous version.
  const isBack = isRestored && journal.failedDeletes.length === 0 && isHealthy(recovery)
  if (isBack) {
    await cleanUp(context, plan)
    recovery = await undoAutoscaling(context, plan, recovery)
  }
  await context.release?.recordRollback(context.api, journal)
  const left = [...undeleted(context, plan), ...plan.retained]
  reportLeftInPlace(context, left)

  if (!isBack || !isHealthy(recovery)) {
    const changes = [
      ...unread,
      ...restoredChangesOf(plan).filter(({ id }) => !idsOf(unread).includes(id)),
    ]
    return { type: 'rollback-failed', note: rollbackFailure(changes, journal, recovery, settings) }
  }
  const revision = plan.revision?.number
  const mayBeBlocked = left.some(({ manifest }) => restrictsOthers(manifest.object))
  const restored = rollbackSuccessMessage(recovery, { revision, mayBeBlocked })
  const message = await withPreviousVersionChecked(context, restored)
  return { type: 'rollback-succeeded', note: { message }, revision }
}

function isHealthy(recovery: readonly RolloutStatus[]): boolean {
  return recovery.every(({ problem }) => !problem)
}

function skipped(cause: Problem): RollbackOutcome {
  const message = `nothing is rolled back, because ${cause.message}`
  return { type: 'rollback-skipped', note: { ...cause, message } }
}

async function restore(context: RollbackContext, plan: PlannedRollback): Promise<void> {
  const { reporter } = context
  const { revision } = plan
  if (revision) {
    reporter.info(
      `Going back to revision ${revision.number}, because what was live before this run never completed, and ${revision.reason}`,
    )
    for (const event of revision.deferredEvents) reporter.emit(event)
  }
  // A revision's objects come from its own commit, not from the one that this run checked out.
  const commit = revision ? revision.commit : context.provenance.commit
  await execute(
    { ...context, provenance: { ...context.provenance, commit } },
    rollbackStrategy(plan),
  )
}

/** Decides again what to delete, because the failed version's pods no longer protect their config. */
async function cleanUp(context: RollbackContext, plan: PlannedRollback): Promise<void> {
  const { journal, reporter } = context
  const { toDelete, toKeep } = await planRemovals(context, {
    ...plan,
    added: undeleted(context, plan),
  })
  for (const { object, reason } of toKeep) {
    reporter.notice({ object: toObjectRef(object.ref), message: `not deleted: ${reason}` })
  }
  await execute(context, cleanUpStrategy(toDelete))
  for (const { object, problem } of journal.failedDeletes) {
    reporter.warning({
      ...locationOf(object),
      message: 'it could not be deleted',
      detail: messageWithDetail(problem),
      next: problem.next,
    })
  }
}

/** Undoes the scaling of the deleted autoscalers, and returns `recovery` with those workloads' new states. */
async function undoAutoscaling(
  context: RollbackContext,
  { revision }: PlannedRollback,
  recovery: RolloutStatus[],
): Promise<RolloutStatus[]> {
  const scaled = await restoreReplicaCounts(context, revision)
  if (scaled.length === 0) return recovery
  const previous = new Map(recovery.map((status) => [status.applied.id, status]))
  // A restored workload is assessed by its previous version's annotations.
  const objects = scaled.map((workload) => {
    const { manifest, rules } = previous.get(workload.id)?.applied ?? workload
    return { ...workload, manifest, rules }
  })
  const others = recovery.filter(({ applied }) => !idsOf(scaled).includes(applied.id))
  return [...others, ...(await watchRecovery(context, objects, revision))]
}

/** The closing lines name every object that this run changed. This adds what they could not know. */
function reportLeftInPlace(
  { journal, reporter, result }: RollbackContext,
  left: readonly AddedObject[],
): void {
  for (const { id, ref, manifest } of left.filter(({ id }) => !result.leftInPlace.has(id))) {
    const isFromEarlierRun = journal.netWriteOf(id)?.change.action !== 'Created'
    const remark = restrictsOthers(manifest.object)
      ? 'applies to the previous version too'
      : isFromEarlierRun && FROM_EARLIER_RUN
    if (remark) reporter.emit({ type: 'left-in-place', object: toObjectRef(ref), remark })
  }
}

function undeleted({ journal }: RollbackContext, { added }: PlannedRollback): AddedObject[] {
  const deletedIds = new Set(idsOf(journal.deletes))
  return added.filter(({ id }) => !deletedIds.has(id))
}
