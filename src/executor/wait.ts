import { PODS } from '../cluster/resource.js'
import { toProblems } from '../cluster/problems.js'
import { isFault } from '../health/core/health.js'
import { describeObject, type LiveObject, type ObjectId, objectRefOf } from '../model/object.js'
import { findStuckPods } from '../rollback/stuck-pods.js'
import type { WaitStep } from '../strategy/step.js'
import type { RolloutStatus } from '../watch/rollout-status.js'
import { isSuspendedOrUnverified } from '../watch/unverified.js'
import { type ExecutorContext, shouldStopForRollback } from './context.js'

type StopCondition = (statuses: readonly RolloutStatus[]) => boolean

export async function runWaitStep(context: ExecutorContext, step: WaitStep): Promise<boolean> {
  const { clock, settings, watcher } = context
  const { ids, webhookBackends = [] } = step
  const wait = (waitedIds: ObjectId[], shouldStop: StopCondition): Promise<void> =>
    step.deleteStuckPods
      ? waitDeletingStuckPods(context, waitedIds, shouldStop)
      : watcher.waitFor(waitedIds, shouldStop)
  const isRollbackNeeded = (): boolean => shouldStopForRollback(context)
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

type StuckPodContext = Pick<ExecutorContext, 'api' | 'reporter' | 'watcher'>

/** Like `watcher.waitFor`, but interrupts the wait to delete each stuck StatefulSet pod that appears. */
export async function waitDeletingStuckPods(
  context: StuckPodContext,
  ids: readonly ObjectId[],
  shouldStop: StopCondition = () => false,
): Promise<void> {
  const { watcher } = context
  const handledUids = new Set<string>()
  const findUnhandled = (): { id: ObjectId; pod: LiveObject }[] =>
    watcher.statuses
      .flatMap((status) => findStuckPods(status).map((pod) => ({ id: status.applied.id, pod })))
      .filter(({ pod }) => !handledUids.has(pod.metadata.uid))

  for (;;) {
    await watcher.waitFor(ids, (statuses) => shouldStop(statuses) || findUnhandled().length > 0)
    const stuck = findUnhandled()
    if (stuck.length === 0) return
    for (const { pod } of stuck) handledUids.add(pod.metadata.uid)
    await Promise.all(stuck.map(({ id, pod }) => deleteStuckPod(context, id, pod)))
  }
}

async function deleteStuckPod(
  { api, reporter, watcher }: StuckPodContext,
  statefulSetId: ObjectId,
  pod: LiveObject,
): Promise<void> {
  const { uid, name, namespace = '' } = pod.metadata
  try {
    await api.delete({ resource: PODS, namespace, name }, uid)
    reporter.info(
      `Deleted ${describeObject(objectRefOf(pod))}, because it runs the replaced revision and would block its StatefulSet`,
    )
  } catch (error) {
    // After a timeout or a cancel, the watcher reports that instead.
    if (api.signal.aborted) return
    for (const { reason, message, detail } of toProblems(error)) {
      watcher.fail(statefulSetId, {
        reason,
        message: 'its stuck pod could not be deleted',
        detail: detail ?? message,
        next: `kubectl delete pod ${name} -n ${namespace}`,
      })
    }
  }
}
