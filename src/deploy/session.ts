import { Api } from '../cluster/api.js'
import type { Client } from '../cluster/client.js'
import { Discovery } from '../cluster/discovery.js'
import { withTimeLimit } from '../model/abort.js'
import { formatDuration } from '../model/duration.js'
import { ProblemError } from '../model/problem.js'
import { RolloutWatcher, type RolloutWatcherOptions } from '../watch/rollout-watcher.js'
import type { Subject } from '../watch/applied-object.js'
import type { Settings } from '../settings/settings.js'
import type { Runtime } from '../engine/runtime.js'

export interface Connected extends Runtime {
  settings: Settings
  client: Client
  /** For objects that name none. */
  namespace: string
}

/** One stretch of work under `timeout`: a deploy, or its rollback. */
export interface Session extends Connected {
  /** Its requests end when the time is up, or when the run is interrupted. */
  api: Api
  discovery: Discovery
  endsAt: number
}

export function timeIsUp(timeout: number, awaited?: string): ProblemError {
  return new ProblemError({
    reason: 'Timeout',
    message: `the timeout of ${formatDuration(timeout)} is up`,
    detail: awaited,
  })
}

export function inSession<T>(
  connected: Connected,
  endsAt: number,
  work: (session: Session) => Promise<T>,
): Promise<T> {
  const { clock, client, settings, signal: parent } = connected
  const expired = (): Error => timeIsUp(settings.timeout, client.oldestPendingRequest)
  return withTimeLimit({ clock, milliseconds: endsAt - clock.now(), parent, expired }, (signal) => {
    const api = new Api(client, signal)
    return work({ ...connected, api, discovery: new Discovery(api), endsAt })
  })
}

export function startRollout(
  session: Session,
  subjects: readonly Subject[],
  options: Partial<RolloutWatcherOptions> = {},
): RolloutWatcher {
  const { settings, client, clock, reporter, discovery, endsAt, signal } = session
  return new RolloutWatcher(subjects, {
    // It outlives the timeout, to take a last look and to say what it was waiting for.
    api: session.api.withSignal(signal),
    limits: { ...settings, endsAt, localTime: (timestamp) => client.localTime(timestamp) },
    podLogs: settings.podLogs,
    clock,
    reporter,
    discovery,
    ...options,
  })
}
