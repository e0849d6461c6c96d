import type { Journal } from '../../apply/journal.js'
import type { WriteContext } from '../../apply/write.js'
import type { CheckInputs } from '../../checks/step-inputs.js'
import type { RunResult } from '../../events/result.js'
import type { Host } from '../../model/host.js'
import type { ObjectId } from '../../model/object.js'
import type { ObjectSnapshot, ResolvedObject } from '../../plan/plan.js'
import type { PlanContext } from '../../planner/create-plan.js'
import type { Release } from '../../release/release.js'
import { createsMember, isFirstDeploy, mayBeDeleted } from '../../rollback/created.js'
import { isRestorable, needsRollback } from '../../rollback/decision.js'
import type { CarriedInputs } from '../../settings/carried-inputs.js'
import type { Settings } from '../../settings/settings.js'
import type { RolloutWatcher } from '../../watch/rollout-watcher.js'

/** What steps work with. Each type of step takes the part that it needs. */
export interface ExecutorContext extends WriteContext, CheckInputs, Omit<PlanContext, 'settings'> {
  settings: WriteContext['settings'] &
    Pick<Settings, 'mode' | 'rollback' | 'prune' | 'strict' | 'failureGrace'> &
    Pick<Settings, 'timeout' | 'progressDeadline' | 'podLogs'> &
    CarriedInputs
  /** Aborts when the run is cancelled. The signal of `api` also aborts when the timeout passes. */
  signal: AbortSignal
  host: Host
  result: RunResult
  journal: Journal
  watcher: RolloutWatcher
  release?: Release
  /** The release's objects, as their files have them. */
  members?: readonly ResolvedObject[]
  skippedInputs?: string[]
}

type RunState = Pick<ExecutorContext, 'settings' | 'result' | 'journal' | 'watcher' | 'release'>

/** Whether to stop applying and waiting, because a rollback is needed and has something to undo. */
export function shouldStopForRollback(run: RunState): boolean {
  if (!needsRollback(run.settings.rollback, run.result.errors)) return false
  const writes = run.journal.netWrites
  return (
    writes.some(isRestorable) ||
    (deletesCreatedObjects(run) && writes.filter(createsMember).some(mayBeDeleted))
  )
}

/** Whether a rollback of this run also deletes what the run created. */
export function deletesCreatedObjects(run: RunState): boolean {
  if (!run.release || !run.settings.prune) return false
  const hasRevision = run.release.initialRecord.live !== undefined
  return !isFirstDeploy(hasRevision, [...snapshotsOf(run).values()])
}

/** Each object of the run, as it was before the run. */
export function snapshotsOf({ journal, watcher }: RunState): Map<ObjectId, ObjectSnapshot> {
  const snapshots = [
    ...journal.snapshots,
    ...watcher.statuses.map(({ applied }) => applied),
    ...journal.netWrites.map(({ change }) => change),
  ]
  return new Map(snapshots.map((snapshot) => [snapshot.id, snapshot]))
}
