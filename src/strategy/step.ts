import type { HookEvent } from '../model/hook.js'
import type { ObjectId } from '../model/object.js'
import type { Change, ExistingObject } from '../plan/plan.js'
import type { PlannedRestore } from '../rollback/restore.js'
import type { CandidateStep } from './candidate-steps.js'

/**
 * One thing for the executor to do. Steps are plain data. They run in order, and after one fails,
 * only those marked `always` still run.
 */
export type Step = (
  | SectionStep
  | BeginRevisionStep
  | ApplyStep
  | WaitStep
  | CheckStep
  | CandidateStep
  | ConfirmStep
  | RestoreStep
  | DeleteStep
  | PruneStep
  | DeleteHooksStep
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

/**
 * Keeps watching rollouts that are ready, and runs the user's checks on their new pods. It fails if a
 * rollout or a check fails, or if a check stays unknown. With no checks and no hold, it does nothing.
 */
export interface CheckStep {
  type: 'check'
  /** The objects to keep watching. Each must have been added to the watcher. */
  ids: ObjectId[]
  /**
   * For each Deployment that has a candidate, the candidate's id, which must be watched too. The
   * candidates' pods are then the new pods, whether or not they are ready.
   */
  candidates?: Record<ObjectId, ObjectId>
  /** With `candidates`: objects that are not watched yet, but that checks can call, because the run does not change them. */
  unchanged?: ObjectId[]
  /** The least time that the step takes. The default is the `hold` input, or else zero. */
  holdMs?: number
  /** Runs only the `http` and `run` checks that reach a candidate, because it has no traffic yet. */
  beforeTraffic?: boolean
  /** Tells this step's results from those of other steps, such as "25%". */
  title?: string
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

/** Deletes objects concurrently, and waits until they are gone. */
export interface DeleteStep {
  type: 'delete'
  objects: ExistingObject[]
  /** First waits for the terminating pods that use any of these. */
  afterPodsUsing?: readonly ExistingObject[]
  /** No later step depends on these objects being gone. */
  continueOnFailure?: boolean
  /** How the objects are reported. The default is `Pruned`. */
  action?: 'Deleted'
}

/** Deletes the hooks of an event whose delete policies ask for it, one after the other. */
export interface DeleteHooksStep {
  type: 'delete-hooks'
  event: HookEvent
  ids: ObjectId[]
}

/** Deletes objects concurrently, and does not wait for their finalizers. */
export interface PruneStep {
  type: 'prune'
  objects: ExistingObject[]
}
