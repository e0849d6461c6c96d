import type { Change, ExistingObject } from '../plan/plan.js'
import type { PlannedRestore } from './restore.js'

/** Everything that an automatic rollback intends to do. It is plain data. */
export interface RollbackPlan {
  /** The writes to undo. */
  restores: PlannedRestore[]
  /** The changes that put a stored revision back, if the snapshot is not worth going back to. */
  reapplies: Change[]
  /** Objects that the previous version did not have, and that nothing protects from pruning. */
  toDelete: ExistingObject[]
}

/** The objects that the plan restores, in either way. */
export function restoredChangesOf({ restores, reapplies }: RollbackPlan): Change[] {
  return [...restores.map(({ write }) => write.change), ...reapplies]
}
