// Reads `metadata.managedFields`.
import { isDeepStrictEqual } from 'node:util'
import { FIELD_MANAGER } from '../cluster/api.js'
import { LAST_APPLIED_ANNOTATION } from '../model/annotations.js'
import { digMap, isMap, type JsonMap, parseJson } from '../model/json.js'
import type { KubeObject, LiveObject, ManagedFieldsEntry } from '../model/object.js'
import type { FieldKeys } from './field-keys.js'
import { type FieldSet, hasField, union } from './field-set.js'

export function managedFieldsOf(object?: KubeObject): ManagedFieldsEntry[] {
  return object?.metadata.managedFields ?? []
}

export function withManagedFields<T extends KubeObject>(
  object: T,
  managedFields: ManagedFieldsEntry[],
): T {
  return { ...object, metadata: { ...object.metadata, managedFields } }
}

/** Returns an entry's fields. It can own keys of a Secret's `stringData`, which are stored in `data`. */
export function fieldsOf({ fieldsV1 = {} }: ManagedFieldsEntry): FieldSet {
  const { 'f:stringData': keys, ...rest } = fieldsV1
  return keys ? union(rest, { 'f:data': keys }) : fieldsV1
}

/** Returns the fields that any of the entries owns. */
export function fieldsOfAll(entries: readonly ManagedFieldsEntry[]): FieldSet {
  return union(...entries.map(fieldsOf))
}

/** Returns the entries that own this field, or any field below it. */
export function ownersOf(object: KubeObject | undefined, keys: FieldKeys): ManagedFieldsEntry[] {
  return managedFieldsOf(object).filter((entry) => hasField(fieldsOf(entry), keys))
}

/** Whether the entry records this tool's server-side apply of the object itself. */
export function isOurApply({ manager, operation, subresource }: ManagedFieldsEntry): boolean {
  return manager === FIELD_MANAGER && operation === 'Apply' && !subresource
}

export function wasAppliedByUs(object: KubeObject): boolean {
  return managedFieldsOf(object).some(isOurApply)
}

/** Returns the entry that a server-side apply of these fields by `manager` would leave. */
export function createApplyEntry(
  manager: string,
  apiVersion: string,
  fieldsV1: FieldSet,
): ManagedFieldsEntry {
  return { manager, operation: 'Apply', fieldsType: 'FieldsV1', apiVersion, fieldsV1 }
}

/** Returns the fields that our last apply set and that no other field manager has taken over. */
export function ourFields(object?: KubeObject): FieldSet {
  return managedFieldsOf(object).find(isOurApply)?.fieldsV1 ?? {}
}

/** Returns an object's payload, such as `spec` or `data`: all but its type, metadata and status. */
export function payloadOf({ metadata, status, apiVersion, kind, ...payload }: KubeObject): JsonMap {
  return payload
}

/**
 * Returns the field managers that have written to the object since `applied`, most recent first. A
 * manager whose entry has only lost fields to another manager has not written.
 */
export function findWritersSince(applied: LiveObject, live: LiveObject): string[] {
  const predatesApply = ({ fieldsV1 = {}, ...entry }: ManagedFieldsEntry): boolean =>
    managedFieldsOf(applied).some(
      ({ fieldsV1: oldFields = {}, ...oldEntry }) =>
        isDeepStrictEqual(entry, oldEntry) &&
        isDeepStrictEqual(union(oldFields, fieldsV1), oldFields),
    )
  return managedFieldsOf(live)
    .filter((entry) => !entry.subresource && !predatesApply(entry))
    .sort((a, b) => (b.time ?? '').localeCompare(a.time ?? ''))
    .map(({ manager }) => manager)
}

/** Returns the manifest that `kubectl apply` saved, with `stringData` keys also in `data`. */
export function lastAppliedManifest({ metadata }: KubeObject): JsonMap | undefined {
  const manifest = parseJson(metadata.annotations?.[LAST_APPLIED_ANNOTATION])
  if (!isMap(manifest)) return undefined
  return { ...manifest, data: { ...digMap(manifest, 'data'), ...digMap(manifest, 'stringData') } }
}
