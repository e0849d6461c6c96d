// Rules for the objects that a failed run created.
import type { Write } from '../apply/journal.js'
import { findPruneProtection, isExcludedFromRollback } from '../apply/protection.js'
import { isCustomResource, isRollingWorkload } from '../model/kinds.js'
import { groupKindOf, type TypeMeta } from '../model/object.js'
import { isHook, type ObjectSnapshot } from '../plan/plan.js'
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

export function createsMember({ change }: Write): boolean {
  return !change.before && !change.addedForCreateNamespace && !isHook(change)
}

/** Checks only the protections that need no request. */
export function mayBeDeleted({ change, response }: Write): boolean {
  return (
    !isExcludedFromRollback(change) && !findPruneProtection({ live: response ?? change.desired })
  )
}
