// A leftover is a live field that the manifest does not set, and that stays because another field
// manager owns it.
import { CHANGE_CAUSE, isGeneratedAnnotation, RESTARTED_AT } from '../model/annotations.js'
import { dig } from '../model/json.js'
import type { KubeObject, ManagedFieldsEntry } from '../model/object.js'
import { childAt, type FieldKeys, valueAt, withValueAt } from './field-keys.js'
import { fieldsOf } from './field-managers.js'
import { childKeysOf, type FieldSet, hasField } from './field-set.js'

export interface Leftover {
  keys: FieldKeys
  owner: ManagedFieldsEntry
}

/** Maps whose keys users choose. Each key is a leftover of its own. */
const USER_KEYED_MAPS = ['f:labels', 'f:annotations', 'f:data', 'f:binaryData']

/**
 * Returns the fields of `live` that `owner` has and `manifest` does not. A whole container or probe
 * is one leftover. Fields that are also in `keptFields` would stay anyway, and are left out.
 */
export function findLeftovers(
  live: KubeObject,
  manifest: unknown,
  owner: ManagedFieldsEntry,
  keptFields: FieldSet,
): Leftover[] {
  const fields = fieldsOf(owner)
  const search = (parent: FieldKeys, liveParent: unknown, manifestParent: unknown): FieldKeys[] =>
    childKeysOf(dig(fields, ...parent)).flatMap((key) => {
      const keys = [...parent, key]
      const [liveValue, manifestValue] = [childAt(liveParent, key), childAt(manifestParent, key)]
      if (liveValue === undefined || keys[0] === 'f:status') return []
      const hasChildren = childKeysOf(dig(fields, ...keys)).length > 0
      const isCollection =
        hasChildren &&
        (Array.isArray(liveValue) || USER_KEYED_MAPS.includes(key) || key === 'f:metadata')
      const isLeftover =
        manifestValue === undefined &&
        !isCollection &&
        keepsAlive(fields, keys) &&
        !keepsAlive(keptFields, keys)
      return isLeftover ? [keys] : search(keys, liveValue, manifestValue)
    })
  return search([], live, manifest).map((keys) => ({ keys, owner }))
}

/** The server keeps a map while anyone owns a field in it, but a list item only while someone owns the item. */
function keepsAlive(fields: FieldSet, keys: FieldKeys): boolean {
  const isListItem = keys.at(-1)?.startsWith('k:')
  const ownsOnlyChildren = childKeysOf(dig(fields, ...keys)).length > 0
  return hasField(fields, isListItem && ownsOnlyChildren ? [...keys, '.'] : keys)
}

export function withoutLeftovers<T>(object: T, leftovers: readonly { keys: FieldKeys }[]): T {
  return leftovers.reduce((rest, { keys }) => {
    const parentKeys = keys.slice(0, -1)
    const reduced = withValueAt(rest, keys, undefined)
    // An apply also removes a map or a list that it has emptied.
    const isEmptied =
      reduced !== rest && Object.keys(valueAt(reduced, parentKeys) ?? {}).length === 0
    return isEmptied ? withValueAt(reduced, parentKeys, undefined) : reduced
  }, object)
}

/** Whether the field only records what has happened to the object, so that no manifest would set it. */
export function isBookkeeping(keys: FieldKeys): boolean {
  const name = keys.at(-2) === 'f:annotations' ? (keys.at(-1)?.slice(2) ?? '') : ''
  return isGeneratedAnnotation(name) || name === CHANGE_CAUSE || name === RESTARTED_AT
}
