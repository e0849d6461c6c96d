import { isFault } from '../../health/core/health.js'
import type { ObjectId } from '../../model/object.js'
import type { Problem } from '../../model/problem.js'
import type { StuckPod } from '../../rollback/stuck-pods.js'
import type { WaitStep } from '../../strategy/step.js'
import type { RolloutStatus } from '../../watch/core/rollout-status.js'
import { isSuspendedOrUnverified } from '../../watch/messages/unverified.js'
import { type ExecutorContext, shouldStopForRollback } from './context.js'
import { waitDeletingStuckPods } from './stuck-pods.js'

export async function runWaitStep(context: ExecutorContext, step: WaitStep): Promise<boolean> {
  const { clock, reporter, settings, watcher } = context
  const { ids, webhookBackends = [] } = step
  const isRollbackNeeded = (): boolean => shouldStopForRollback(context)
  const onDeleteFailure = (
    { statefulSet, isCertainlyBlocking }: StuckPod,
    problem: Problem,
  ): void => {
    if (isCertainlyBlocking) watcher.fail(statefulSet.id, problem)
    else reporter.warning({ ...problem, reason: undefined })
  }
  const wait = (
    waitedIds: ObjectId[],
    shouldStop: (statuses: readonly RolloutStatus[]) => boolean,
  ): Promise<void> =>
    step.deleteStuckPods
      ? waitDeletingStuckPods(context, waitedIds, {
          isStoredRevision: true,
          shouldStop,
          onDeleteFailure,
        })
      : watcher.waitFor(waitedIds, shouldStop)

  if (isRollbackNeeded()) return false
  await wait(ids, isRollbackNeeded)

  const backendDeadline = clock.now() + settings.failureGrace
  await wait(
    webhookBackends,
    (backends) =>
      isRollbackNeeded() || mayConfigureWebhook(backends, clock.now() >= backendDeadline),
  )

  const waited = new Set(ids)
  const hasFailure = watcher.statuses.some((status) =>
    waited.has(status.applied.id)
      ? status.problem !== undefined || (settings.strict && isSuspendedOrUnverified(status))
      : status.problem !== undefined && webhookBackends.includes(status.applied.id),
  )
  return !hasFailure && !isRollbackNeeded()
}

/**
 * Some backends cannot become ready until their webhook configuration exists, so the wait ends at a
 * deadline or at a recoverable fault. It continues for a backend that is about to fail permanently,
 * because a webhook without a backend can block writes in the whole cluster.
 */
function mayConfigureWebhook(backends: readonly RolloutStatus[], isPastDeadline: boolean): boolean {
  const isAboutToFail = backends.some(
    ({ state, findings }) => state === 'Progressing' && findings[0]?.severity === 'permanent',
  )
  return (
    !isAboutToFail && (isPastDeadline || backends.some(({ findings }) => findings.some(isFault)))
  )
}
