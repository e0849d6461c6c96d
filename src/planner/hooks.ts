// Decides which of the hooks in the manifests run, and when.
import { isExcludedFromRollback } from '../apply/protection.js'
import type { Reporter } from '../events/reporter.js'
import { type HookEvent, type HookOperation, runsIn } from '../model/hook.js'
import { formatList } from '../model/text.js'
import { idsInUseBy } from '../plan/hooks.js'
import { displayName, isHook, isKind, locationOf, type ResolvedObject } from '../plan/plan.js'

/**
 * Returns the members, and each hook once for every event of the operation that it runs at. A hook
 * that sets `kube-rollout/stage` gets no event, because it is applied in that stage.
 */
export function withDueHooks(
  objects: readonly ResolvedObject[],
  operation: HookOperation,
): ResolvedObject[] {
  const members = objects.filter((object) => !isHook(object))
  const inUse = idsInUseBy(members.map(({ manifest }) => manifest.object))
  const memberIds = new Set(members.map(({ id }) => id))
  const events: HookEvent[] = [`pre-${operation}`, `post-${operation}`]

  const hooks = objects.filter(isHook).flatMap((object): ResolvedObject[] => {
    const { hook, stage } = object.manifest.directives
    const due = events.filter((event) => hook?.events.includes(event))
    const isMember = memberIds.has(object.id)
    if (due.length === 0) {
      const isRestored =
        operation === 'rollback' && !isMember && inUse.has(object.id) && isUpgradedConfig(object)
      return isRestored ? [{ ...object, hookEvent: 'pre-rollback' }] : []
    }
    const isStaged = stage !== undefined && !isMember && operation !== 'delete'
    return isStaged ? [object] : due.map((hookEvent) => ({ ...object, hookEvent }))
  })
  // Hooks come first, so that a config digest is that of the member, if an object is both.
  return [...hooks, ...members]
}

/** Adds the hooks that are due to the result, and logs those that another kind of deploy would run. */
export function reportDueHooks(
  reporter: Reporter,
  objects: readonly ResolvedObject[],
  due: readonly ResolvedObject[],
  operation: HookOperation,
): void {
  for (const hook of due.filter(isHook)) reporter.emit({ type: 'resolved', ...locationOf(hook) })
  if (operation !== 'install' && operation !== 'upgrade') return
  const skipped = objects.filter(
    ({ manifest: { directives } }) =>
      runsIn(directives.hook, 'install', 'upgrade') && !runsIn(directives.hook, operation),
  )
  const names = formatList(skipped.map(displayName))
  reporter.info(`This is an ${operation}${names ? `, so these hooks do not run: ${names}` : ''}`)
}

/** A promotion still plans the pre-hooks, because config digests may depend on them, but skips them. */
export function reportEarlierHooks(reporter: Reporter, due: readonly ResolvedObject[]): void {
  for (const hook of due.filter(({ hookEvent }) => hookEvent?.startsWith('pre'))) {
    const note = { ...locationOf(hook), message: 'it ran before the deploy paused' }
    reporter.emit({ type: 'state', note, state: 'Skipped' })
  }
}

/** Helm would leave the old pods with the config of the version that is being rolled back. */
function isUpgradedConfig(object: ResolvedObject): boolean {
  return (
    isKind(object, 'ConfigMap', 'Secret') &&
    runsIn(object.manifest.directives.hook, 'upgrade') &&
    !isExcludedFromRollback(object)
  )
}
