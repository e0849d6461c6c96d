import { explainRejection } from '../apply/rejection.js'
import type { FailedRestore } from '../apply/journal.js'
import type { KubeObject } from '../model/object.js'
import type { Problem } from '../model/problem.js'
import { displayName, locationOf } from '../plan/plan.js'
import { readsConfig } from '../rollback/config-use.js'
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
  const blocker = findUnrestoredConfig(journal.failedRestores, change.before)
  if (blocker) {
    journal.failedRestores.push({ change, problem: blocker })
    return
  }
  try {
    const restored = await restoreObject(context, planned)
    journal.restores.push({ change, undone: write, replaced, restored })
  } catch (error) {
    journal.failedRestores.push({ change, problem: explainRejection(error, change, namespace) })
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

/** Returns why `previous` must not be restored, if config that it reads still has the new values. */
function findUnrestoredConfig(
  failedRestores: readonly FailedRestore[],
  previous?: KubeObject,
): Problem | undefined {
  const config = previous && failedRestores.find(({ change }) => readsConfig(previous, change))
  return (
    config && {
      reason: config.problem.reason,
      message: `its old version would start with the new ${displayName(config.change)}, so restore that first`,
    }
  )
}
