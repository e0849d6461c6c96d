import type { Api } from '../cluster/api.js'
import type { Client } from '../cluster/client.js'
import type { Discovery } from '../cluster/discovery.js'
import type { Reporter } from '../events/reporter.js'
import type { Clock } from '../model/clock.js'
import type { ResolvedObject } from '../plan/plan.js'
import type { Settings } from '../settings/settings.js'
import { RolloutWatcher, type RolloutWatcherOptions } from './rollout-watcher.js'

export interface WatcherContext {
  api: Api
  client: Pick<Client, 'toLocalTime'>
  clock: Clock
  discovery: Discovery
  reporter: Reporter
  settings: Pick<Settings, 'mode' | 'rollback' | 'podLogs'> &
    Pick<Settings, 'timeout' | 'progressDeadline' | 'failureGrace' | 'settle'>
  /** Aborts when the run is cancelled. */
  signal: AbortSignal
  /** The deadline on the monotonic clock. */
  endsAt: number
}

/** Gives `work` a watcher for the objects, and closes its watches however the work ends. */
export async function withWatcher<T>(
  context: WatcherContext,
  objects: readonly ResolvedObject[],
  work: (watcher: RolloutWatcher) => Promise<T>,
  options: Partial<RolloutWatcherOptions> = {},
): Promise<T> {
  const { settings, api, client, clock, reporter, discovery, endsAt, signal } = context
  const continuesAfterTimeout =
    settings.mode === 'watch' || settings.rollback !== 'on-failure-or-timeout'
  const watcher = new RolloutWatcher(objects, {
    // Its requests outlast the timeout, so that it can check once more and explain what was not ready.
    api: api.withSignal(signal),
    limits: { ...settings, endsAt, localTime: (timestamp) => client.toLocalTime(timestamp) },
    podLogs: settings.podLogs,
    timeoutAdvice: continuesAfterTimeout
      ? 'The rollout continues: `mode: watch` waits for it again, with a new deadline.'
      : undefined,
    clock,
    reporter,
    discovery,
    ...options,
  })
  try {
    return await work(watcher)
  } finally {
    await watcher.finish()
  }
}

/**
 * Starts to open watches in the background, so that they are ready for the first write. It skips
 * objects that cannot be watched until their CRD, or one of `newNamespaces`, has been applied.
 */
export function openWatchesEarly(
  { watcher, api }: { watcher: RolloutWatcher; api: Api },
  objects: readonly ResolvedObject[],
  newNamespaces: readonly ResolvedObject[],
): Promise<void> {
  const names = new Set(newNamespaces.map(({ ref }) => ref.name))
  const watchable = objects.filter(
    ({ ref }) => !ref.resource.definedInDeploy && !names.has(ref.namespace),
  )
  const opening = watcher.open(watchable, api.signal)
  // The caller awaits this after the dry run, if at all. An invalid manifest can break a watch too,
  // and the dry run's error explains that better.
  opening.catch(() => undefined)
  return opening
}
