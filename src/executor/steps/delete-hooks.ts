// Applies `helm.sh/hook-delete-policy` once the hooks of one event have ended.
import { deleteWithPods } from '../../apply/delete.js'
import { ownedPvcReader } from '../../apply/owned-pvcs.js'
import { findPruneProtection } from '../../apply/protection.js'
import { explainRejection } from '../../apply/rejection.js'
import { isAwaitedHookKind } from '../../model/hook.js'
import { messageWithDetail } from '../../model/problem.js'
import { locationOf } from '../../plan/plan.js'
import type { DeleteHooksStep } from '../../strategy/step.js'
import type { RolloutStatus } from '../../watch/core/rollout-status.js'
import type { ExecutorContext } from './context.js'

type DeleteHooksContext = Pick<
  ExecutorContext,
  'api' | 'clock' | 'journal' | 'namespace' | 'reporter' | 'settings' | 'signal' | 'watcher'
>

/** It never fails: a hook that stays is replaced by its next run. */
export async function runDeleteHooksStep(
  context: DeleteHooksContext,
  { event, ids }: DeleteHooksStep,
): Promise<boolean> {
  const { api, namespace, reporter, signal, watcher } = context
  const statuses = watcher.statuses.filter(({ applied }) => applied.hookEvent === event)
  // A Job that is still running may need the other hooks.
  if (api.signal.aborted || statuses.some(mayBeRunning)) return true

  for (const id of ids) {
    const status = statuses.find(({ applied }) => applied.id === id)
    if (!status) continue
    const { applied, problem } = status
    const policy = problem ? 'hook-failed' : 'hook-succeeded'
    if (!applied.manifest.directives.hook?.deletePolicies.includes(policy)) continue
    await deleteHook(context, status, policy).catch((error: unknown) => {
      signal.throwIfAborted()
      const cause = explainRejection(error, applied, namespace)
      reporter.warning({
        ...locationOf(applied),
        message: `it could not be deleted, as its ${policy} policy asks`,
        detail: messageWithDetail(cause),
        next: cause.next,
      })
    })
  }
  return true
}

function mayBeRunning({ live, state }: RolloutStatus): boolean {
  return isAwaitedHookKind(live) && state !== 'Ready' && state !== 'Failed'
}

async function deleteHook(
  context: DeleteHooksContext,
  { applied, state }: RolloutStatus,
  policy: string,
): Promise<void> {
  const { api, journal, reporter, watcher } = context
  const location = locationOf(applied)
  // Config is not watched, so it may have been given a protective annotation since it was applied.
  const live = await api.get(applied.ref)
  if (live?.metadata.uid === applied.live.metadata.uid) {
    const ownedPvcs = await ownedPvcReader(api)(live)
    const reason = findPruneProtection({ live, manifest: applied.manifest.object, ownedPvcs })
    if (reason) {
      reporter.notice({ ...location, message: `not deleted, despite ${policy}: ${reason}` })
      return
    }
    watcher.remove(applied.id)
    if (!(await deleteWithPods(context, applied.ref, live))) {
      reporter.warning({ ...location, message: 'it is still being deleted' })
    }
  }
  journal.forget(applied.id)
  const note = { ...location, message: `deleted, as its ${policy} policy asks` }
  if (state === 'Progressing') reporter.emit({ type: 'state', note, state: 'Skipped', quiet: true })
  reporter.emit({ type: 'hook-deleted', note })
}
