// Deletes what a failed run created, or a whole release. Unlike pruning, it waits until each object
// is gone, and a failure goes to the journal: the caller decides what it means.
import { deleteWithPods } from '../../apply/delete.js'
import { explainRejection } from '../../apply/rejection.js'
import { ignoreCodes } from '../../cluster/api-error.js'
import { PODS } from '../../cluster/resource.js'
import { isPodFinished } from '../../health/core/status.js'
import { formatDuration } from '../../model/duration.js'
import type { Pod } from '../../model/kinds.js'
import { ProblemError } from '../../model/problem.js'
import { dependenciesOf, DEPENDENCY_KINDS } from '../../plan/dependencies.js'
import { type ExistingObject, idsOf, isKind, locationOf } from '../../plan/plan.js'
import { readsConfig } from '../../rollback/config-use.js'
import type { DeleteStep } from '../../strategy/step.js'
import type { ExecutorContext } from './context.js'

type DeleteStepContext = Pick<
  ExecutorContext,
  'api' | 'clock' | 'journal' | 'namespace' | 'reporter' | 'settings'
>

const POD_POLL_MS = 500
// A pod that still exists this long after its grace period is on a node that no longer responds.
const KILL_DELAY_MS = 10_000

export async function runDeleteStep(
  context: DeleteStepContext,
  { objects, afterPodsUsing = [], continueOnFailure = false, action }: DeleteStep,
): Promise<boolean> {
  const { journal, namespace, reporter } = context
  const podsGone = waitForTerminatingPods(context, afterPodsUsing)
  const results = await Promise.all(
    objects.map(async (object) => {
      try {
        await podsGone
        await deleteObject(context, object)
      } catch (error) {
        journal.failedDeletes.push({ object, problem: explainRejection(error, object, namespace) })
        return false
      }
      journal.deletes.push(object)
      reporter.emit({ type: 'pruned', ...locationOf(object), action })
      return true
    }),
  )
  return continueOnFailure || results.every(Boolean)
}

async function deleteObject(
  context: DeleteStepContext,
  { ref, live }: ExistingObject,
): Promise<void> {
  if (await deleteWithPods(context, ref, live)) return
  throw new ProblemError({
    reason: 'ProgressDeadlineExceeded',
    message: `it is still being deleted after ${formatDuration(context.settings.progressDeadline)}`,
  })
}

/** A pod can still read its config while it shuts down. Without permission to list pods, this does not wait. */
async function waitForTerminatingPods(
  { api, clock }: DeleteStepContext,
  objects: readonly ExistingObject[],
): Promise<void> {
  const config = objects.filter((object) => isKind(object, ...DEPENDENCY_KINDS))
  const ids = new Set(idsOf(config))
  const usesConfig = (pod: Pod): boolean =>
    dependenciesOf(pod, pod.metadata.namespace ?? '').some((id) => ids.has(id)) ||
    config.some((object) => readsConfig(pod, object))
  const isShuttingDown = (pod: Pod): boolean => {
    const { deletionTimestamp: graceEndsAt } = pod.metadata
    if (!graceEndsAt || isPodFinished(pod)) return false
    return clock.now() < api.client.toLocalTime(graceEndsAt) + KILL_DELAY_MS
  }
  const waitIn = async (namespace: string): Promise<void> => {
    for (;;) {
      const page = await api
        .list({ resource: PODS, namespace }, isShuttingDown)
        .catch(ignoreCodes(403))
      if (!page?.items.some(usesConfig)) return
      await clock.sleep(POD_POLL_MS, api.signal)
    }
  }
  const namespaces = new Set(config.map(({ ref }) => ref.namespace).filter(Boolean))
  await Promise.all([...namespaces].map(waitIn))
}
