// Chooses the hooks of a run, which depends on whether it is an install or an upgrade.
import type { Reporter } from '../../events/reporter.js'
import { hasSucceeded } from '../../events/result.js'
import type { ExecutorContext } from '../../executor/steps/context.js'
import { type HookOperation, runsIn } from '../../model/hook.js'
import { isHook, isKind, locationOf, type ResolvedObject } from '../../plan/plan.js'
import { readExisting } from '../../planner/existing.js'
import { reportDueHooks, reportEarlierHooks, withDueHooks } from '../../planner/hooks.js'
import {
  readInstallState,
  removeInstallStamps,
  withInstallStamps,
} from '../../planner/install-state.js'
import { findOperation, type OperationContext } from '../../release/operation.js'
import type { Settings } from '../../settings/settings.js'

interface SelectContext extends OperationContext {
  reporter: Reporter
  settings: Pick<Settings, 'mode' | 'release' | 'revision'>
}

/** Returns the members, and the hooks that this run is to apply. Without hooks, it makes no request. */
export async function selectHooks(
  context: SelectContext,
  objects: readonly ResolvedObject[],
): Promise<readonly ResolvedObject[]> {
  const { api, reporter, settings } = context
  if (!objects.some(isHook)) return objects
  const select = (operation: HookOperation, from = objects): ResolvedObject[] => {
    const due = withDueHooks(from, operation)
    reportDueHooks(reporter, from, due, operation)
    if (settings.mode === 'promote') reportEarlierHooks(reporter, due)
    return due
  }
  if (settings.mode === 'rollback' || settings.revision !== undefined) return select('rollback')
  if (!objects.some(isDeployHook)) return objects.filter((object) => !isHook(object))
  const operation = await findOperation(context)
  if (operation === 'upgrade') return select('upgrade')

  const { isInstalled, hasStarted } = await readInstallState(api, objects)
  if (isInstalled && !operation) return select('upgrade')
  const due = select('install', hasStarted ? await withoutUsedSecrets(context, objects) : objects)
  return operation ? due : withInstallStamps(due)
}

/** An install that is tried again must not replace a generated password that a database already has. */
async function withoutUsedSecrets(
  { api, reporter }: SelectContext,
  objects: readonly ResolvedObject[],
): Promise<ResolvedObject[]> {
  const secrets = objects.filter((object) => {
    const { hook } = object.manifest.directives
    return isKind(object, 'Secret') && runsIn(hook, 'install') && !runsIn(hook, 'upgrade')
  })
  const used = (await readExisting(api, secrets)).map(({ object }) => object)
  for (const secret of used) {
    reporter.notice({
      ...locationOf(secret),
      message: 'this install hook is not applied again, because pods may have used its values',
      next: 'to replace it, delete the Secret and deploy again.',
    })
  }
  return objects.filter((object) => !used.includes(object))
}

/** Makes the next deploy an upgrade, if this one has completed an install. */
export async function finishInstall({
  api,
  result,
  watcher,
}: Pick<ExecutorContext, 'api' | 'result' | 'watcher'>): Promise<void> {
  if (!hasSucceeded(result)) return
  await removeInstallStamps(
    api,
    watcher.statuses.map(({ applied }) => applied),
  )
}

/**
 * For `mode: watch`: the members, and the hooks that the last deploy has run. A hook that is missing
 * is left out, because it may have been deleted, unless an unfinished install has yet to run it.
 */
export async function selectHooksToWatch(
  { api, operation }: OperationContext,
  objects: readonly ResolvedObject[],
): Promise<ResolvedObject[]> {
  const members = objects.filter((object) => !isHook(object))
  if (!objects.some(isDeployHook)) return members
  const isInstalled = operation
    ? operation === 'upgrade'
    : (await readInstallState(api, objects)).isInstalled
  const due = withDueHooks(objects, isInstalled ? 'upgrade' : 'install').filter(isHook)
  const existing = new Set((await readExisting(api, due)).map(({ object }) => object))
  const isRequired = ({ manifest }: ResolvedObject): boolean =>
    !isInstalled && !manifest.directives.hook?.deletePolicies.includes('hook-succeeded')
  const hooks = due.filter((hook) => existing.has(hook) || isRequired(hook))
  return [...new Map([...hooks, ...members].map((object) => [object.id, object])).values()]
}

function isDeployHook({ manifest }: ResolvedObject): boolean {
  return runsIn(manifest.directives.hook, 'install', 'upgrade')
}
