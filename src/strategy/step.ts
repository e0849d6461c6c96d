import type { ObjectId } from '../model/object.js'
import type { Change, ExistingObject } from '../plan/plan.js'
import type { PlannedRestore } from '../rollback/restore.js'

/**
 * One thing for the executor to do. Steps are plain data. They run in order, and after one fails,
 * only those marked `always` still run.
 */
export type Step = (
  | SectionStep
  | BeginRevisionStep
  | ApplyStep
  | WaitStep
  | ConfirmStep
  | RestoreStep
  | RemoveStep
  | DeleteStep
) & {
  always?: boolean
}

/** Starts a section of the log. */
export interface SectionStep {
  type: 'section'
  title: string
}

/** Adds the plan's objects to the release record, if the run has one. */
export interface BeginRevisionStep {
  type: 'begin-revision'
  changes: Change[]
}

/** Applies objects concurrently, and starts watching their rollouts. An object may be in several steps. */
export interface ApplyStep {
  type: 'apply'
  changes: Change[]
}

/** Waits for rollouts to end. It fails if one of them fails. */
export interface WaitStep {
  type: 'wait'
  ids: ObjectId[]
  /** Waited for only for a limited time: some cannot become ready until their webhook is configured. */
  webhookBackends?: ObjectId[]
  /** Also deletes the pods that would block a StatefulSet that is being rolled back. */
  deleteStuckPods?: boolean
}

/** Checks that objects are still as they were applied. It fails if someone has changed or deleted one. */
export interface ConfirmStep {
  type: 'confirm'
  ids: ObjectId[]
}

/** Restores objects concurrently. It fails only on finding someone else's newer change. */
export interface RestoreStep {
  type: 'restore'
  /** Writes to undo. */
  restores: PlannedRestore[]
  /** Objects to apply as a stored revision has them. */
  reapplies: Change[]
}

/** Deletes objects that a failed run created, concurrently, and waits until they are gone. */
export interface RemoveStep {
  type: 'remove'
  objects: ExistingObject[]
  /** First waits for the terminating pods that use any of these. */
  afterPodsUsing?: readonly ExistingObject[]
  /** No later step depends on these objects being gone. */
  continueOnFailure?: boolean
}

/** Prunes objects concurrently. */
export interface DeleteStep {
  type: 'delete'
  objects: ExistingObject[]
}
