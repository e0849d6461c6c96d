import type { PlannedRestore } from '../rollback/restore.js'
import { batchesByKind } from '../plan/order.js'
import type { Step } from './step.js'

/**
 * Undoes the writes in a failed run's journal. It ignores stages and waits for nothing in between,
 * but restores config before workloads, so that the old pods start with their old config.
 */
export function rollbackStrategy(restores: readonly PlannedRestore[]): Step[] {
  const objects = restores.map((restore) => ({ ...restore.write.change, restore }))
  return batchesByKind(objects).map((batch) => ({
    type: 'restore',
    restores: batch.map(({ restore }) => restore),
  }))
}
