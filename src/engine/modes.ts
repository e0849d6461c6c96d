import type { Mode } from '../model/outcome.js'
import { isRollbackPlan, type Settings } from '../settings/settings.js'
import { runAbortMode } from './abort-mode.js'
import type { ModeRunner } from './context.js'
import { runDeleteMode } from './delete-mode.js'
import { runDeployMode } from './deploy.js'
import { runHistoryMode } from './history-mode.js'
import { runPlanMode } from './plan-mode.js'
import { runPromoteMode } from './promote-mode.js'
import { withReleaseLock } from './release-lock.js'
import { runRestartMode } from './restart-mode.js'
import { runRollbackMode, runRollbackPlan } from './rollback-mode.js'
import { withTakeOver } from './take-over.js'
import { runWatchMode } from './watch-mode.js'
import { withChart } from './with-chart.js'

const MODES: Record<Mode, ModeRunner> = {
  deploy: withReleaseLock(withTakeOver(withChart(runDeployMode))),
  plan: withTakeOver(withChart(runPlanMode)),
  watch: withChart(runWatchMode),
  restart: withReleaseLock(withChart(runRestartMode)),
  rollback: withReleaseLock(runRollbackMode),
  promote: withReleaseLock(runPromoteMode),
  abort: withReleaseLock(runAbortMode),
  // It takes the lock itself, because it may outlast the namespace that the lock is in.
  delete: runDeleteMode,
  history: runHistoryMode,
}

export function selectMode(settings: Settings): ModeRunner {
  return isRollbackPlan(settings) ? runRollbackPlan : MODES[settings.mode]
}
