import { connect } from '../cluster/access/connect.js'
import { Client } from '../cluster/client.js'
import { type LoadedManifests, loadManifests } from '../manifests/load.js'
import { createAbortScope, withTimeLimit } from '../model/abort.js'
import { isReleaseOnlyMode, type Mode } from '../model/outcome.js'
import { ProblemError } from '../model/problem.js'
import type { Settings } from '../settings/settings.js'
import { runAbortMode } from './abort-mode.js'
import { type ModeRunner, timeoutError, withDeadline } from './context.js'
import { runDeleteMode } from './delete-mode.js'
import { runDeployMode } from './deploy.js'
import { runHistoryMode } from './history-mode.js'
import { runPlanMode } from './plan-mode.js'
import { runPromoteMode } from './promote-mode.js'
import { withReleaseLock } from './release-lock.js'
import { CANCELLED, reportException } from './report-exception.js'
import { runRestartMode } from './restart-mode.js'
import { runRollbackMode, runRollbackPlan } from './rollback-mode.js'
import type { Runtime } from './runtime.js'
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

/** The engine's entry point. It never rejects: everything that happens, including a bug, is an event. */
export async function run(settings: Settings, runtime: Runtime): Promise<void> {
  const { reporter } = runtime
  // Whatever aborts the front end's signal, requests and waits fail with this reason.
  const cancelled = new ProblemError(CANCELLED)
  const scope = createAbortScope()
  const cancel = (): void => scope.abort(cancelled)
  if (runtime.signal.aborted) cancel()
  runtime.signal.addEventListener('abort', cancel)

  reporter.emit({ type: 'started', mode: settings.mode })
  try {
    await connectAndRun(settings, { ...runtime, signal: scope.signal })
    scope.signal.throwIfAborted()
  } catch (error) {
    reportException(reporter, scope.signal.aborted ? cancelled : error)
  } finally {
    runtime.signal.removeEventListener('abort', cancel)
  }
}

async function connectAndRun(settings: Settings, runtime: Runtime): Promise<void> {
  const { reporter, clock, random, signal } = runtime
  const endsAt = clock.now() + settings.timeout

  const connection = await connect(settings, runtime).catch(async (error: unknown) => {
    // Read the manifests anyway, so that one run reports everything that is wrong with the input.
    await readManifests(settings, runtime).catch((manifestError: unknown) => {
      if (!signal.aborted) reportException(reporter, manifestError)
    })
    throw error
  })
  try {
    const server = connection.server.origin + connection.server.pathname.replace(/\/$/, '')
    const namespace = settings.namespace ?? connection.namespace ?? 'default'
    const { context } = connection
    const note = { message: `Server ${server}, context ${context}, namespace ${namespace}` }
    reporter.emit({ type: 'connected', note, target: { server, context, namespace } })

    const { manifests, skippedInputs } = await readManifests(settings, runtime)
    const client = new Client(connection, { policy: settings, clock, random, reporter })
    const runMode = isRollbackPlan(settings) ? runRollbackPlan : MODES[settings.mode]
    await withDeadline(
      { ...runtime, settings, client, namespace, skippedInputs },
      endsAt,
      (runContext) => runMode(runContext, manifests),
    )
  } finally {
    connection.close()
  }
}

function isRollbackPlan({ mode, revision }: Settings): boolean {
  return mode === 'plan' && revision !== undefined
}

async function readManifests(
  settings: Settings,
  { host, reporter, clock, signal: parent }: Runtime,
): Promise<LoadedManifests> {
  const { mode, timeout } = settings
  if (isReleaseOnlyMode(mode) || isRollbackPlan(settings)) {
    return { manifests: [], skippedInputs: [] }
  }
  // `withChart` reads them together with the chart.
  if (settings.chart) return { manifests: [], skippedInputs: [] }
  const expired = (): Error => timeoutError(timeout, 'still reading the manifests')
  return withTimeLimit({ clock, milliseconds: timeout, parent, expired }, (signal) =>
    loadManifests(settings, { host, reporter, signal }),
  )
}
