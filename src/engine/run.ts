import { connect } from '../cluster/access/connect.js'
import { Client } from '../cluster/client.js'
import type { LoadedManifests } from '../manifests/load.js'
import { createAbortScope, withTimeLimit } from '../model/abort.js'
import { isReleaseOnlyMode } from '../model/outcome.js'
import { ProblemError } from '../model/problem.js'
import { isRollbackPlan, type Settings } from '../settings/settings.js'
import { timeoutError, withDeadline } from './context.js'
import { CANCELLED, reportException } from './report-exception.js'
import type { Runtime } from './runtime.js'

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

    // Loading the rest of the code takes about as long as a handshake, so the two overlap.
    await connection.preconnect()
    const { selectMode } = await import(/* webpackMode: "eager" */ './modes.js')
    const { manifests, skippedInputs } = await readManifests(settings, runtime)
    const client = new Client(connection, { policy: settings, clock, random, reporter })
    await withDeadline(
      { ...runtime, settings, client, namespace, skippedInputs },
      endsAt,
      (runContext) => selectMode(settings)(runContext, manifests),
    )
  } finally {
    connection.close()
  }
}

async function readManifests(
  settings: Settings,
  { host, reporter, clock, signal: parent }: Runtime,
): Promise<LoadedManifests> {
  const { mode, timeout } = settings
  // With a chart, `withChart` reads them later.
  if (isReleaseOnlyMode(mode) || isRollbackPlan(settings) || settings.chart) {
    return { manifests: [], skippedInputs: [] }
  }
  const { loadManifests } = await import(/* webpackMode: "eager" */ '../manifests/load.js')
  const expired = (): Error => timeoutError(timeout, 'still reading the manifests')
  return withTimeLimit({ clock, milliseconds: timeout, parent, expired }, (signal) =>
    loadManifests(settings, { host, reporter, signal }),
  )
}
