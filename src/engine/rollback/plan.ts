// Reads what an automatic rollback needs to know, and decides what it restores and deletes.
import type { Write } from '../../apply/journal.js'
import { isExcludedFromRollback } from '../../apply/protection.js'
import { explainRejection } from '../../apply/rejection.js'
import { toObjectRef } from '../../cluster/api.js'
import { describeError } from '../../cluster/problems.js'
import { deletesCreatedObjects, snapshotsOf } from '../../executor/steps/context.js'
import { manifestOf } from '../../manifests/directives.js'
import type { LiveObject } from '../../model/object.js'
import { type Problem } from '../../model/problem.js'
import {
  type ExistingObject,
  idsOf,
  locationOf,
  resolvedObject,
  type ResolvedObject,
} from '../../plan/plan.js'
import { planDeletions, type PrunePlan } from '../../release/prune-plan.js'
import { createsMember, wereRolledBack } from '../../rollback/created.js'
import { isRestorable } from '../../rollback/decision.js'
import type { RollbackPlan } from '../../rollback/plan.js'
import { findExternalChange, type PlannedRestore } from '../../rollback/restore.js'
import { hasNewGeneration } from '../../watch/core/applied-object.js'
import type { RollbackContext } from './context.js'
import { readLeftByEarlierRuns } from './earlier-runs.js'
import { planLastCompleted, type RevisionPlan } from './last-completed.js'

/** An object that the previous version did not have. */
export interface AddedObject extends ResolvedObject {
  /** Missing if the write that created it got no response. */
  live?: LiveObject
}

export interface PlannedRollback extends RollbackPlan {
  /** Set if the rollback goes back to this revision, instead of to the snapshot. */
  revision?: RevisionPlan
  added: AddedObject[]
  /** What earlier runs created without completing, and what the restored version may therefore need. */
  retained: ExistingObject[]
  /** Someone else's newer change, because of which nothing may be rolled back. */
  externalChange?: Problem
}

/** It writes nothing. An object that cannot be read is recorded in the journal as a failed restore. */
export async function planRollback(context: RollbackContext): Promise<PlannedRollback> {
  const { journal, release } = context
  const earlier = await readLeftByEarlierRuns(context)
  const failingIds = context.watcher.statuses
    .filter(
      ({ applied, problem }) => problem?.reason === 'CheckFailed' && !hasNewGeneration(applied),
    )
    .map(({ applied }) => applied.id)
  const revision =
    release &&
    (await planLastCompleted(context, release, snapshotsOf(context), earlier, failingIds))
  const removesEarlier =
    revision !== undefined || (release && wereRolledBack(release.initialRecord, earlier))
  const revisionIds = new Set(idsOf(revision?.changes ?? []))
  const created = journal.netWrites.filter(
    (write) => createsMember(write) && !revisionIds.has(write.change.id),
  )
  const added = [
    ...created.map(({ change, response }) => ({ ...change, live: response })),
    ...(removesEarlier ? earlier : []),
  ]

  const [restores, { toDelete }] = await Promise.all([
    readLiveObjects(context, journal.netWrites.filter(isRestorable)),
    planRemovals(context, { added, revision }),
  ])
  // Applying a revision does not remove a restart's annotation, so a restart has to be undone.
  const reapplies = (revision?.changes ?? []).filter(({ id, action }) => {
    const write = journal.netWriteOf(id)
    return action !== 'Unchanged' || (write && write.change.action !== 'Restarted')
  })
  const replacedIds = new Set(idsOf([...reapplies, ...toDelete]))
  return {
    restores: restores.filter(({ write }) => !replacedIds.has(write.change.id)),
    reapplies,
    toDelete,
    revision,
    added,
    retained: removesEarlier ? [] : earlier,
    externalChange: restores.map(findExternalChange).find(Boolean),
  }
}

/** Decides which of the added objects to delete, as things are now. If in doubt, it deletes none. */
export async function planRemovals(
  context: RollbackContext,
  { added, revision }: Pick<PlannedRollback, 'added' | 'revision'>,
): Promise<Pick<PrunePlan, 'toDelete' | 'toKeep'>> {
  const { journal, release, reporter, signal } = context
  const nothing = { toDelete: [], toKeep: [] }
  if (!release || added.length === 0 || !deletesCreatedObjects(context)) return nothing

  const decide = (objects: readonly AddedObject[]): Promise<PrunePlan> =>
    planDeletions(context, release, {
      removed: objects.map(({ ref, live }) => ({ ...toObjectRef(ref), uid: live?.metadata.uid })),
      remaining: remainingObjectsOf(context, objects, revision),
      isRollback: true,
    })
  try {
    const plan = await decide(added)
    const changed = plan.toDelete.flatMap((object) => {
      const write = journal.netWriteOf(object.id)
      const problem = write && findExternalChange({ write, live: object.live })
      return problem ? { object, reason: problem.message } : []
    })
    if (changed.length === 0) return plan
    // Decide again, so that what those objects need is kept too.
    const rest = await decide(
      added.filter(({ id }) => !changed.some(({ object }) => object.id === id)),
    )
    return { toDelete: rest.toDelete, toKeep: [...changed, ...rest.toKeep] }
  } catch (error) {
    signal.throwIfAborted()
    reporter.warnOnce({
      message: 'the objects that this run created could not be checked, so they are not deleted',
      detail: describeError(error),
    })
    return nothing
  }
}

/** Returns the objects that stay, each in the version that it has after the rollback. */
function remainingObjectsOf(
  { journal, watcher }: RollbackContext,
  removed: readonly ResolvedObject[],
  revision?: RevisionPlan,
): ResolvedObject[] {
  const versions = [
    ...watcher.statuses.map(({ applied }) => applied),
    ...journal.netWrites.map((write) => {
      const { ref, before } = write.change
      return before && isRestorable(write) ? resolvedObject(ref, manifestOf(before)) : write.change
    }),
    ...(revision?.changes ?? []),
  ]
  const byId = new Map(versions.map((object) => [object.id, object]))
  for (const { id } of [...removed, ...journal.deletes]) byId.delete(id)
  return [...byId.values()]
}

async function readLiveObjects(
  { api, journal, namespace, reporter, signal }: RollbackContext,
  writes: readonly Write[],
): Promise<PlannedRestore[]> {
  const results = await Promise.all(
    writes.map(async (write) => {
      const { change } = write
      try {
        const live = await api.get(change.ref)
        if (!isExcludedFromRollback(change, live)) return { write, live }
        const message = 'not restored, because it was excluded from rollbacks during this run'
        reporter.warning({ ...locationOf(change), message })
        return undefined
      } catch (error) {
        journal.failedRestores.push({ change, problem: explainRejection(error, change, namespace) })
        return undefined
      }
    }),
  )
  signal.throwIfAborted()
  return results.filter((result) => result !== undefined)
}
