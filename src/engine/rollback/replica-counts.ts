// An autoscaler that a rollback deletes leaves its workload at the count that it last set, which may
// be far below what the previous version needs.
import memoize from 'memoize'
import { appliedBodyOf } from '../../apply/applied-body.js'
import { isExcludedFromRollback, withoutDataLoss } from '../../apply/protection.js'
import { replicasOf, withReplicas } from '../../apply/replicas.js'
import { withPreconditions } from '../../apply/write.js'
import { toObjectRef } from '../../cluster/api.js'
import { retryOnConflict } from '../../cluster/conflict-retry.js'
import { describeError } from '../../cluster/problems.js'
import { snapshotsOf } from '../../executor/steps/context.js'
import { idOfObject, type KubeObject } from '../../model/object.js'
import { locationOf, type ObjectSnapshot } from '../../plan/plan.js'
import { autoscalingReader, isScaledByOneOf } from '../../planner/autoscalers.js'
import { liveRevision } from '../../release/history.js'
import { kubectlTarget } from '../../rollback/summary.js'
import { reportKeptFields } from '../../rollback/unrestored.js'
import type { AppliedObject } from '../../watch/core/applied-object.js'
import type { RollbackContext } from './context.js'
import type { RevisionPlan } from './last-completed.js'

const MAX_ATTEMPTS = 5

/** Scales the workloads of the deleted autoscalers back, and returns those that it has scaled. */
export async function restoreReplicaCounts(
  context: RollbackContext,
  revision?: RevisionPlan,
): Promise<AppliedObject[]> {
  const workloads = (revision?.changes ?? [...snapshotsOf(context).values()]).filter((object) =>
    isScaledByOneOf(context.journal.deletes, object),
  )
  const previousManifestOf = previousManifestReader(context)
  const scaled = await Promise.all(
    workloads.map(async (workload) => {
      try {
        const previous = revision ? workload.manifest.object : await previousManifestOf(workload)
        return await retryOnConflict(() => scaleBack(context, workload, replicasOf(previous)), {
          maxAttempts: MAX_ATTEMPTS,
        })
      } catch (error) {
        context.signal.throwIfAborted()
        reportLeftScaled(context, workload, describeError(error))
        return undefined
      }
    }),
  )
  return scaled.filter((workload) => workload !== undefined)
}

/** An autoscaler from an earlier run had already replaced the count in the snapshot, but not in the revision. */
function previousManifestReader({
  api,
  release,
}: RollbackContext): (workload: ObjectSnapshot) => Promise<KubeObject | undefined> {
  const revision = release && liveRevision(release.initialRecord)
  const loadRevision = memoize(async () => revision && release.store.loadObjects(api, revision))
  return async ({ id, before }) => {
    const applied = before && appliedBodyOf(before)
    if (replicasOf(applied) !== undefined || release?.initialRecord.unsettledBy) return applied
    const stored = await loadRevision()
    return stored?.find((object) => idOfObject(object) === id) ?? applied
  }
}

/** `replicas` is undefined if the previous version's manifest did not set it. */
async function scaleBack(
  context: RollbackContext,
  workload: ObjectSnapshot,
  replicas?: number,
): Promise<AppliedObject | undefined> {
  const { api, reporter, result } = context
  const { id, ref, before } = workload
  const live = await api.get(ref)
  if (!live || !before || isExcludedFromRollback(workload, live)) return undefined
  if (replicasOf(live) === (replicas ?? replicasOf(before))) return undefined
  const { autoscaled } = await autoscalingReader(api, [])(workload, Promise.resolve(live))
  if (autoscaled) return undefined
  if (replicas === undefined) {
    reportLeftScaled(context, workload, "The previous version's manifest does not set `replicas`.")
    return undefined
  }

  const { body, keptFields } = withoutDataLoss(withReplicas(appliedBodyOf(live), replicas), live)
  reportKeptFields(reporter, workload, keptFields)
  if (keptFields.length > 0) return undefined
  const scaled = await api.apply(ref, withPreconditions(body, live), { force: true })
  if (result.objects.get(id)?.action !== 'Restored') {
    reporter.emit({ type: 'restored', ...locationOf(workload) })
  }
  reporter.info({
    ...locationOf(workload),
    message: `scaled back to ${replicas}, because its autoscaler was deleted`,
  })
  return { ...workload, autoscaled: false, before: live, live: scaled }
}

function reportLeftScaled(
  { reporter }: RollbackContext,
  workload: ObjectSnapshot,
  detail: string,
): void {
  reporter.warning({
    ...locationOf(workload),
    message: 'it keeps the replica count that the deleted autoscaler last set',
    detail,
    next: `kubectl scale ${kubectlTarget(workload)} --replicas=${replicasOf(workload.before)}`,
  })
  const remark = 'scaled by the deleted autoscaler'
  reporter.emit({ type: 'left-in-place', object: toObjectRef(workload.ref), remark })
}
