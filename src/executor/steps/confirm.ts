// A deploy has completed only if every object, config included, is still as it was applied.
import { createBatchReader } from '../../cluster/batch-reader.js'
import { readThroughOutage } from '../../cluster/outage.js'
import { toProblems } from '../../cluster/problems.js'
import { isFetchedByName } from '../../cluster/resource.js'
import { reportErrors } from '../../events/report-errors.js'
import type { LiveObject } from '../../model/object.js'
import type { Problem } from '../../model/problem.js'
import { findExternalWriter } from '../../ownership/external-writer.js'
import { isKind, locationOf } from '../../plan/plan.js'
import type { ConfirmStep } from '../../strategy/step.js'
import type { AppliedObject } from '../../watch/core/applied-object.js'
import { supersededProblem } from '../../watch/evaluator/external-change.js'
import type { ExecutorContext } from './context.js'

// If a run has written nothing and has not had to wait, its dry run is confirmation enough.
const DRY_RUN_VALID_MS = 1000

/** `startedAt` is when the first step started, which was just after the dry run. */
export async function runConfirmStep(
  { api, clock, journal, reporter, signal, watcher }: ExecutorContext,
  { ids }: ConfirmStep,
  startedAt: number,
): Promise<boolean> {
  if (journal.netWrites.length === 0 && clock.now() - startedAt < DRY_RUN_VALID_MS) return true
  const confirmed = new Set(ids)
  const statuses = watcher.statuses.filter(({ applied }) => confirmed.has(applied.id))
  // The watcher already has the latest version of the objects that it watches.
  const unwatched = statuses.filter(({ applied }) => !watcher.isWatching(applied.id))
  const refs = unwatched.map(({ applied }) => applied.ref)
  const findChanges = (): Promise<(Problem | undefined)[]> => {
    // Like the watcher's last check, these reads may outlast the timeout.
    const lateApi = api.withSignal(signal)
    const readInBatch = createBatchReader(lateApi, refs)
    const read = async ({ ref, live }: AppliedObject): Promise<LiveObject | undefined> => {
      // These kinds can be large, and have usually not changed.
      const isUnchanged =
        isFetchedByName(ref.resource) &&
        (await lateApi.getResourceVersion(ref)) === live.metadata.resourceVersion
      return isUnchanged ? live : readInBatch(ref)
    }
    return Promise.all(
      statuses.map(async ({ applied, live }) =>
        findChange(applied, watcher.isWatching(applied.id) ? live : await read(applied)),
      ),
    )
  }
  try {
    const results = await readThroughOutage({ api, clock }, findChanges)
    const problems = results.filter((problem) => problem !== undefined)
    for (const problem of problems) reporter.error(problem, { state: 'Failed' })
    return problems.length === 0
  } catch (error) {
    const problems = toProblems(error).filter(({ reason }) => reason !== 'Cancelled')
    reportErrors(
      reporter,
      problems.map((problem) => ({ problem, unrelatedToChange: true })),
    )
    return false
  }
}

function findChange(applied: AppliedObject, live?: LiveObject): Problem | undefined {
  if (!live || live.metadata.deletionTimestamp) {
    // These may have finished and been cleaned up.
    if (isKind(applied, 'Job.batch', 'Pod')) return undefined
    return {
      ...locationOf(applied),
      reason: 'Deleted',
      message: 'the object was deleted during this run',
      next: 'find out who else manages the object, then deploy again.',
    }
  }
  const isSameVersion = live.metadata.resourceVersion === applied.live.metadata.resourceVersion
  const writer = isSameVersion ? undefined : findExternalWriter(applied.live, live)
  return writer ? { ...locationOf(applied), ...supersededProblem(writer) } : undefined
}
