import type { ResolvedObject } from '../plan/plan.js'
import { RolloutWatcher, type RolloutWatcherOptions } from '../watch/rollout-watcher.js'
import type { RunContext } from './context.js'

/** Gives `work` a watcher for the objects, and closes its watches however the work ends. */
export async function withWatcher<T>(
  context: RunContext,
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
  { watcher, api }: Pick<RunContext, 'api'> & { watcher: RolloutWatcher },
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
