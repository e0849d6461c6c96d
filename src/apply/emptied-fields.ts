// When an apply removes the last entry of a custom resource's map or list, the server stores null
// instead of `{}` or `[]`, and then rejects or drops that. So the apply keeps the entries, and a patch
// removes them afterwards.
import type { Api, ResourceRef } from '../cluster/api.js'
import { dig } from '../model/json.js'
import { isCustomResource } from '../model/kinds.js'
import { mergePatchOf } from '../model/merge-patch.js'
import type { KubeObject, LiveObject } from '../model/object.js'
import { type FieldKeys, valueAt, withValueAt } from '../ownership/field-keys.js'
import { fieldsOf, isOurApply, managedFieldsOf, ourFields } from '../ownership/field-managers.js'
import { childKeysOf } from '../ownership/field-set.js'

/** Returns the maps and lists that are empty in `body`, and in which `live` has only our entries. */
export function findEmptiedFields(body: KubeObject, live: KubeObject): FieldKeys[] {
  if (!isCustomResource(body)) return []
  const others = managedFieldsOf(live).filter((entry) => !isOurApply(entry))
  const search = (keys: FieldKeys): FieldKeys[] => {
    const children = childKeysOf(dig(ourFields(live), ...keys))
    const value = valueAt(body, keys)
    if (children.length === 0 || typeof value !== 'object' || value === null) return []
    if (Object.keys(value).length > 0) return children.flatMap((key) => search([...keys, key]))
    const isShared = others.some((entry) => childKeysOf(dig(fieldsOf(entry), ...keys)).length > 0)
    return isShared || valueAt(live, keys) === undefined ? [] : [keys]
  }
  return search([]).filter(([key]) => key !== 'f:metadata')
}

/** Returns `object` with each of these maps and lists empty. */
export function withEmptyFields<T>(object: T, fields: readonly FieldKeys[]): T {
  return fields.reduce(
    (result, keys) => withValueAt(result, keys, Array.isArray(valueAt(result, keys)) ? [] : {}),
    object,
  )
}

/** Empties the fields of an object that has just been applied. Its operator may already have updated its status. */
export async function emptyFields(
  api: Api,
  ref: ResourceRef,
  applied: LiveObject,
  fields: readonly FieldKeys[],
): Promise<LiveObject> {
  if (fields.length === 0) return applied
  const patch = mergePatchOf(applied, withEmptyFields(applied, fields))
  return api.patch(ref, { ...patch, metadata: { uid: applied.metadata.uid } })
}
