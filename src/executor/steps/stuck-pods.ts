import type { Api } from '../../cluster/api.js'
import { toProblems } from '../../cluster/problems.js'
import { PODS } from '../../cluster/resource.js'
import type { Reporter } from '../../events/reporter.js'
import { describeObject, type ObjectId, objectRefOf } from '../../model/object.js'
import type { Problem } from '../../model/problem.js'
import { locationOf } from '../../plan/plan.js'
import { findStuckPods, replacesUnreadyPods, type StuckPod } from '../../rollback/stuck-pods.js'
import type { RolloutStatus } from '../../watch/core/rollout-status.js'
import type { RolloutWatcher } from '../../watch/rollout-watcher.js'

interface StuckPodContext {
  api: Api
  reporter: Reporter
  watcher: RolloutWatcher
}

interface StuckPodOptions {
  isStoredRevision: boolean
  shouldStop?: (statuses: readonly RolloutStatus[]) => boolean
  onDeleteFailure: (stuck: StuckPod, problem: Problem) => void
}

/** Like `watcher.waitFor`, but interrupts the wait to delete each stuck StatefulSet pod that appears. */
export async function waitDeletingStuckPods(
  context: StuckPodContext,
  ids: readonly ObjectId[],
  { isStoredRevision, shouldStop = () => false, onDeleteFailure }: StuckPodOptions,
): Promise<void> {
  const { reporter, watcher } = context
  const handledUids = new Set<string>()
  const findUnhandled = (): StuckPod[] =>
    watcher.statuses
      .flatMap((status) => findStuckPods(status, isStoredRevision))
      .filter(({ pod }) => !handledUids.has(pod.metadata.uid))

  for (;;) {
    await watcher.waitFor(ids, (statuses) => shouldStop(statuses) || findUnhandled().length > 0)
    const unhandled = findUnhandled()
    if (unhandled.length === 0) return
    await Promise.all(
      unhandled.map(async (stuck) => {
        handledUids.add(stuck.pod.metadata.uid)
        const problem = await deleteStuckPod(context, stuck)
        if (!problem) return
        if (replacesUnreadyPods(stuck.statefulSet)) reporter.debug(problem)
        else onDeleteFailure(stuck, problem)
      }),
    )
  }
}

/** Returns the problem if the delete fails. */
async function deleteStuckPod(
  { api, reporter }: StuckPodContext,
  { statefulSet, pod }: StuckPod,
): Promise<Problem | undefined> {
  const { uid, name, namespace = '' } = pod.metadata
  try {
    await api.delete({ resource: PODS, namespace, name }, uid)
    reporter.info(
      `Deleted ${describeObject(objectRefOf(pod))}, because it runs the replaced revision and would block its StatefulSet`,
    )
    return undefined
  } catch (error) {
    // After a timeout or a cancel, the watcher reports that instead.
    const [cause] = api.signal.aborted ? [] : toProblems(error)
    return (
      cause && {
        ...locationOf(statefulSet),
        reason: cause.reason,
        message: 'its stuck pod could not be deleted',
        detail: cause.detail ?? cause.message,
        next: `kubectl delete pod ${name} -n ${namespace}`,
      }
    )
  }
}
