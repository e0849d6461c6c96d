// Rules for the objects that a failed run created.
import type { Write } from '../apply/journal.js'
import { findPruneProtection, isExcludedFromRollback } from '../apply/protection.js'
import { isCustomResource, isRollingWorkload, isWorkload } from '../model/kinds.js'
import { groupKindOf, type TypeMeta } from '../model/object.js'
import { type ExistingObject, isHook, type ObjectSnapshot } from '../plan/plan.js'
import { snapshotHealthOf } from './snapshot-health.js'

/** Unlike most new objects, these affect a version that does not refer to them. */
const WRITE_RESTRICTIONS =
  /^(\w+(WebhookConfiguration|AdmissionPolicy|AdmissionPolicyBinding)\.admissionregistration\.k8s\.io|ResourceQuota|LimitRange)$/
/** Network plugins, service meshes and policy engines name their kinds in this way. */
const CUSTOM_POLICIES = /(Policy|Authentication)$/

/** Whether the object can reject a rollback's writes, or the pods that they create. */
export function restrictsWrites(object: TypeMeta): boolean {
  return WRITE_RESTRICTIONS.test(groupKindOf(object))
}

/** Whether the object can keep the previous version from starting or from serving. */
export function restrictsOthers(object: TypeMeta): boolean {
  return (
    restrictsWrites(object) ||
    groupKindOf(object) === 'NetworkPolicy.networking.k8s.io' ||
    (isCustomResource(object) && CUSTOM_POLICIES.test(object.kind))
  )
}

/**
 * A first deploy has no previous version to go back to. A release with no revision does have one if
 * it takes over workloads that were already serving.
 */
export function isFirstDeploy(hasRevision: boolean, snapshots: readonly ObjectSnapshot[]): boolean {
  const wasServing = (snapshot: ObjectSnapshot): boolean =>
    isRollingWorkload(snapshot.manifest.object) && snapshotHealthOf(snapshot).state === 'Healthy'
  return !hasRevision && !snapshots.some(wasServing)
}

/**
 * Whether the runs that left these objects were rolled back, so that the version which was live
 * before this run does not include them. Without a revision, their workloads may be all that runs.
 */
export function wereRolledBack(
  record: { live?: number; unsettledBy?: string },
  left: readonly ExistingObject[],
): boolean {
  return !record.unsettledBy && (record.live !== undefined || !left.some(runsPods))
}

/** Returns the restrictions among the objects, unless there is also a workload that they may be meant for. */
export function strayRestrictionsAmong(objects: readonly ExistingObject[]): ExistingObject[] {
  return objects.some(runsPods) ? [] : objects.filter(({ live }) => restrictsOthers(live))
}

/** A custom resource may have an operator that runs pods for it. A Job's pods end. */
function runsPods({ live }: ExistingObject): boolean {
  if (isCustomResource(live)) return !restrictsOthers(live)
  return isWorkload(live) && groupKindOf(live) !== 'Job.batch'
}

export function createsMember({ change }: Write): boolean {
  return !change.before && !change.addedForCreateNamespace && !isHook(change)
}

/** Checks only the protections that need no request. */
export function mayBeDeleted({ change, response }: Write): boolean {
  return (
    !isExcludedFromRollback(change) && !findPruneProtection({ live: response ?? change.desired })
  )
}
