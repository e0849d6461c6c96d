import { isDeepStrictEqual } from 'node:util'
import type { FailedRestore, Restore } from '../../apply/journal.js'
import { withoutDataLoss } from '../../apply/protection.js'
import { explainRejection } from '../../apply/rejection.js'
import type { KubeObject, LiveObject } from '../../model/object.js'
import { ProblemError } from '../../model/problem.js'
import { displayName, locationOf } from '../../plan/plan.js'
import { readsConfig } from '../../rollback/config-use.js'
import { reapplyObject } from '../../rollback/reapply.js'
import { type PlannedRestore, restoreObject } from '../../rollback/restore.js'
import { snapshotHealthOf } from '../../rollback/snapshot-health.js'
import { reportKeptFields } from '../../rollback/unrestored.js'
import type { RestoreStep } from '../../strategy/step.js'
import type { ExecutorContext } from './context.js'

/** Restores objects concurrently. It fails, which stops the rollback, only if someone else has changed one. */
export async function runRestoreStep(
  context: ExecutorContext,
  { restores, reapplies }: RestoreStep,
): Promise<boolean> {
  await Promise.all([
    ...restores.map((restore) => restoreSnapshot(context, restore)),
    ...reapplies.map((change) =>
      restoreAndRecord(context, { change, replaced: change.before }, change.desired, () =>
        reapplyObject(context, change),
      ),
    ),
  ])
  return !context.journal.failedRestores.some(({ problem }) => problem.reason === 'Superseded')
}

async function restoreSnapshot(context: ExecutorContext, planned: PlannedRestore): Promise<void> {
  const { reporter } = context
  const { write, live } = planned
  const { change } = write
  const restore = { change, undone: write, replaced: live }
  const isRestored = await restoreAndRecord(context, restore, change.before, async () => {
    const restored = await restoreObject(context, planned)
    reportKeptFields(reporter, change, keptFieldsOf(planned))
    return restored
  })
  if (isRestored && snapshotHealthOf(change).state !== 'Healthy') {
    reporter.warning({
      ...locationOf(change),
      message: 'the restored version was not healthy either',
    })
  }
}

/** Leaves out what others changed during the run, such as an autoscaler. A rollback keeps that anyway. */
function keptFieldsOf({ write: { change, response }, live }: PlannedRestore): string[] {
  if (!change.before || !live) return []
  const fromOurWrite = withoutDataLoss(change.before, response ?? live).keptFields
  return withoutDataLoss(change.before, live).keptFields.filter((field) =>
    fromOurWrite.includes(field),
  )
}

/** Calls `write`, unless `previous` needs config that could not be restored. Returns whether it succeeded. */
async function restoreAndRecord(
  { journal, reporter, result, namespace }: ExecutorContext,
  restore: Omit<Restore, 'restored'>,
  previous: KubeObject | undefined,
  write: () => Promise<LiveObject>,
): Promise<boolean> {
  const { change, replaced } = restore
  let restored: LiveObject
  try {
    assertConfigIsRestored(journal.failedRestores, previous)
    restored = await write()
  } catch (error) {
    journal.failedRestores.push({ change, problem: explainRejection(error, change, namespace) })
    return false
  }
  journal.restores.push({ ...restore, restored })
  const differsOnlyInKeptFields =
    result.leftInPlace.has(change.id) && isDeepStrictEqual(restored.spec, replaced?.spec)
  if (!differsOnlyInKeptFields) reporter.emit({ type: 'restored', ...locationOf(change) })
  return true
}

function assertConfigIsRestored(
  failedRestores: readonly FailedRestore[],
  previous?: KubeObject,
): void {
  const config = previous && failedRestores.find(({ change }) => readsConfig(previous, change))
  if (!config) return
  throw new ProblemError({
    reason: config.problem.reason,
    message: `its old version would start with the new ${displayName(config.change)}, so restore that first`,
  })
}
