import { explainRejection } from '../apply/rejection.js'
import { locationOf } from '../plan/plan.js'
import { type PlannedRestore, restoreObject } from '../rollback/restore.js'
import { snapshotHealthOf } from '../rollback/snapshot-health.js'
import type { RestoreStep } from '../strategy/step.js'
import type { ExecutorContext } from './context.js'

/** Restores objects concurrently. It fails, which stops the rollback, only if someone else has changed one. */
export async function runRestoreStep(
  context: ExecutorContext,
  { restores }: RestoreStep,
): Promise<boolean> {
  await Promise.all(restores.map((restore) => restoreAndRecord(context, restore)))
  return !context.journal.failedRestores.some(({ problem }) => problem.reason === 'Superseded')
}

async function restoreAndRecord(context: ExecutorContext, planned: PlannedRestore): Promise<void> {
  const { journal, reporter, namespace } = context
  const { write, live: replaced } = planned
  const { change } = write
  try {
    const restored = await restoreObject(context, planned)
    journal.restores.push({ write, replaced, restored })
  } catch (error) {
    journal.failedRestores.push({ write, problem: explainRejection(error, change, namespace) })
    return
  }
  reporter.emit({ type: 'restored', ...locationOf(change) })
  if (snapshotHealthOf(change).state !== 'Healthy') {
    reporter.warning({
      ...locationOf(change),
      message: 'the restored version was not healthy either',
    })
  }
}
