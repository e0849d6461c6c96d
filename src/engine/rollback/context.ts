import type { ExecutorContext } from '../../executor/steps/context.js'
import type { DesiredContext } from '../../planner/desired.js'
import type { ResolveContext } from '../../planner/resolve.js'
import type { WatcherContext } from '../../watch/with-watcher.js'

/** A rollback plans, writes and watches, with the journal and the watcher of the failed deploy. */
export type RollbackContext = ExecutorContext & ResolveContext & DesiredContext & WatcherContext
