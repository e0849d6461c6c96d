import type { Journal } from '../apply/journal.js'
import type { WriteContext } from '../apply/write.js'
import type { RunResult } from '../events/result.js'
import type { PlanContext } from '../planner/create-plan.js'
import type { Release } from '../release/release.js'
import { isRestorable, needsRollback } from '../rollback/decision.js'
import type { Settings } from '../settings/settings.js'
import type { RolloutWatcher } from '../watch/rollout-watcher.js'

/** What steps work with. Each type of step takes the part that it needs. */
export interface ExecutorContext extends WriteContext, Omit<PlanContext, 'settings'> {
  settings: WriteContext['settings'] & Pick<Settings, 'rollback' | 'strict' | 'failureGrace'>
  /** Aborts when the run is cancelled. The signal of `api` also aborts when the timeout passes. */
  signal: AbortSignal
  result: RunResult
  journal: Journal
  watcher: RolloutWatcher
  release?: Release
}

/** Whether to stop applying and waiting, because a rollback is needed and has something to restore. */
export function shouldStopForRollback({
  settings,
  result,
  journal,
}: Pick<ExecutorContext, 'settings' | 'result' | 'journal'>): boolean {
  return needsRollback(settings.rollback, result.errors) && journal.netWrites.some(isRestorable)
}
