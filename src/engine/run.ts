import { connect } from '../cluster/access/connect.js'
import { Client } from '../cluster/client.js'
import { loadManifests } from '../manifests/load.js'
import { createAbortScope, withTimeLimit } from '../model/abort.js'
import type { Manifest } from '../model/manifest.js'
import type { Mode } from '../model/outcome.js'
import { ProblemError } from '../model/problem.js'
import type { Settings } from '../settings/settings.js'
import { reportException as logFailure } from './report-error.js'
import { deploy } from '../deploy/modes/deploy.js'
import { goBack } from '../deploy/modes/go-back.js'
import { preview } from '../deploy/modes/preview.js'
import { restart } from '../deploy/modes/restart.js'
import { watch } from '../deploy/modes/watch.js'
import type { Runtime } from './runtime.js'
import { inSession, type Session, timeIsUp } from '../deploy/session.js'

const MODES: Record<Mode, (session: Session, manifests: Manifest[]) => Promise<void>> = {
  deploy,
  plan: preview,
  watch,
  restart,
  rollback: goBack,
}

/** The whole engine. It never rejects: all that happened is in `runtime.log`. */
export async function run(settings: Settings, runtime: Runtime): Promise<void> {
  const { reporter } = runtime
  const cancelled = new ProblemError({
    reason: 'Cancelled',
    message: 'the run was interrupted',
    detail: 'Whatever was applied is left as it is.',
    next: 'see how far it got with `mode: watch`, or deploy again.',
  })
  const scope = createAbortScope()
  const interrupt = (): void => scope.abort(cancelled)
  if (runtime.signal.aborted) interrupt()
  runtime.signal.addEventListener('abort', interrupt)

  reporter.emit({ type: 'started', mode: settings.mode })
  try {
    await runMode(settings, { ...runtime, signal: scope.signal })
    scope.signal.throwIfAborted()
  } catch (error) {
    logFailure(reporter, scope.signal.aborted ? cancelled : error)
  } finally {
    runtime.signal.removeEventListener('abort', interrupt)
  }
}

async function runMode(settings: Settings, runtime: Runtime): Promise<void> {
  const { host, reporter, clock, random, signal: parent } = runtime
  const { mode, timeout } = settings
  const endsAt = clock.now() + timeout
  const expired = (): Error => timeIsUp(timeout, 'still reading the manifests')
  const load = (): Promise<Manifest[]> =>
    withTimeLimit({ clock, milliseconds: timeout, parent, expired }, async (signal) =>
      mode === 'rollback' ? [] : loadManifests(settings, { host, reporter, signal }),
    )

  const connection = await connect(settings, runtime).catch(async (error: unknown) => {
    // So that one run names all that is wrong with the input.
    await load().catch((other: unknown) => {
      if (!parent.aborted) logFailure(reporter, other)
    })
    throw error
  })
  try {
    const { origin, pathname } = connection.server
    const { context } = connection
    const namespace = settings.namespace ?? connection.namespace ?? 'default'
    const server = origin + pathname.replace(/\/$/, '')
    reporter.emit({ type: 'connected', target: { server, context, namespace } })
    const manifests = await load()
    const client = new Client(connection, { policy: settings, clock, random, reporter })
    await inSession({ ...runtime, settings, client, namespace }, endsAt, (session) =>
      MODES[mode](session, manifests),
    )
  } finally {
    connection.close()
  }
}
