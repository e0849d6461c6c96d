import type { Journal, Write } from '../apply/journal.js'
import { isSuspendedByFailedRun } from '../apply/suspended-job.js'
import { toObjectRef } from '../cluster/api.js'
import type { Reporter } from '../events/reporter.js'
import { displayName, idsOf, isKind, locationOf, type ResolvedObject } from '../plan/plan.js'
import { formatList } from '../model/text.js'
import { isRestorable } from './decision.js'

const MAX_NAMES = 20

/** Warns of the writes that a rollback does not undo. */
export function warnAboutUnrestoredWrites(reporter: Reporter, journal: Journal): void {
  const writes = journal.netWrites
  const undoneIds = new Set(
    idsOf([...journal.deletes, ...journal.restores.map(({ change }) => change)]),
  )
  const left = writes.filter(({ change }) => !undoneIds.has(change.id))
  const created = left.filter(({ change }) => !change.before)
  if (created.length > 0) {
    reporter.warning(`Created by this run, and left for inspection: ${formatNames(created)}`)
  }

  const notRestored = left.filter(
    (write) => write.change.before && !isRestorable(write) && !isKind(write.change, 'Job.batch'),
  )
  if (notRestored.length > 0) {
    reporter.warning({
      message: `Changed by this run, and not restored: ${formatNames(notRestored)}`,
      detail:
        'A rollback never restores PVCs, CRDs, pods that run to completion, recreated objects that hold data, or objects marked `kube-rollout/rollback: "false"`.',
    })
  }

  // A Job's effects matter only if other objects go back to their previous version.
  if (undoneIds.size === 0 && !writes.some(isRestorable)) return
  for (const { change } of writes) {
    if (!isKind(change, 'Job.batch') || journal.suspendedJobs.has(change.id)) continue
    if (change.action === 'Configured' && !isSuspendedByFailedRun(change.before)) continue
    reporter.warning({
      ...locationOf(change),
      message: 'what this Job has done cannot be undone',
      next: 'if it is a migration, check that the previous version works with the migrated data.',
    })
  }
}

/** Reports the fields that `withoutDataLoss` left at their live values, if there are any. */
export function reportKeptFields(
  reporter: Reporter,
  object: ResolvedObject,
  keptFields: readonly string[],
): void {
  if (keptFields.length === 0) return
  const fields = keptFields.join(', ')
  reporter.warning({
    ...locationOf(object),
    message: `not rolled back, because that could delete data: ${fields}`,
    next: 'if that data may be deleted, deploy a manifest with the earlier value.',
  })
  const remark = `${fields} not rolled back`
  reporter.emit({ type: 'left-in-place', object: toObjectRef(object.ref), remark })
}

function formatNames(writes: readonly Write[]): string {
  return formatList(
    writes.map(({ change }) => displayName(change)),
    MAX_NAMES,
  )
}
