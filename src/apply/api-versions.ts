// Each entry of `managedFields` names the API version that its manager used, and every apply converts
// the object to all of those versions. That fails once a CRD has dropped a version, or if the object
// has a field that an older version lacks.
import { hasCode } from '../cluster/api-error.js'
import { groupBy } from '../model/group-by.js'
import type { KubeObject, ManagedFieldsEntry } from '../model/object.js'
import { managedFieldsOf } from '../ownership/field-managers.js'
import { union } from '../ownership/field-set.js'

/** Whether an apply failed because `managedFields` names an API version other than the object's. */
export function isCausedByOldApiVersion(error: unknown, live: KubeObject): boolean {
  return (
    hasCode(error, 500) &&
    error.reason === 'InvalidManifest' &&
    // This one is about the manifest itself.
    !error.message.startsWith('failed to create typed patch object') &&
    hasOldApiVersions(live)
  )
}

export function hasOldApiVersions(live: KubeObject): boolean {
  return managedFieldsOf(live).some(({ apiVersion }) => apiVersion !== live.apiVersion)
}

/** Returns `managedFields` in which every manager keeps its fields, under the object's API version. */
export function migratedManagedFields(live: KubeObject): ManagedFieldsEntry[] {
  // A manager has one entry for each version in which it has made an update.
  const entriesByManager = groupBy(managedFieldsOf(live), ({ manager, operation, subresource }) => [
    JSON.stringify([manager, operation, subresource]),
  ])
  return [...entriesByManager.values()]
    .map((entries) =>
      entries.reduce((merged, entry) => ({
        ...entry,
        fieldsV1: union(merged.fieldsV1 ?? {}, entry.fieldsV1 ?? {}),
      })),
    )
    .map((entry) => ({ ...entry, apiVersion: live.apiVersion }))
}
