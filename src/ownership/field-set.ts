import { isDeepStrictEqual } from 'node:util'
import { dig, digList, type FieldPath, isMap, type JsonMap } from '../model/json.js'

/**
 * A set of fields in the FieldsV1 format of `metadata.managedFields`. It is a tree with these keys:
 * `f:name` for a field, `k:{…}` for the list item with those key fields, `v:value` for an item of a
 * set, and `.` for the node itself. A field with no children covers its whole value.
 */
export type FieldSet = JsonMap

/** Returns the fields that are in any of `sets`. */
export function union(...sets: readonly FieldSet[]): FieldSet {
  const keys = new Set(sets.flatMap((set) => Object.keys(set)))
  return Object.fromEntries(
    [...keys].map((key) => [key, union(...sets.map((set) => set[key]).filter(isMap))]),
  )
}

/**
 * Returns `fields` without the field at the given path of FieldsV1 keys, or any of its children.
 */
export function withoutField(fields: FieldSet, [key = '', ...rest]: readonly string[]): FieldSet {
  const { [key]: child, ...siblings } = fields
  const remaining = rest.length > 0 && isMap(child) ? withoutField(child, rest) : {}
  if (!isMap(child) || (rest.length > 0 && isDeepStrictEqual(remaining, child))) return fields
  // Remove a node that has lost its last child, because an empty node would cover the whole field.
  return Object.keys(remaining).length > 0 ? { ...siblings, [key]: remaining } : siblings
}

/**
 * Returns the subset of `fields` that appears in `manifest`. The other fields were set by the
 * server or by other clients.
 */
export function fieldsPresentIn(fields: FieldSet, manifest: unknown): FieldSet {
  return Object.fromEntries(
    Object.keys(fields).flatMap((key) => {
      const child = key === '.' ? manifest : findChildValue(manifest, key, true)
      return child === undefined ? [] : [[key, fieldsPresentIn(getChildFields(fields, key), child)]]
    }),
  )
}

/**
 * Returns `fields` plus any of their sibling fields that `before` has and `after` lacks or changed.
 */
export function withChangedFields(fields: FieldSet, before: unknown, after: unknown): FieldSet {
  if (Object.keys(fields).length === 0) return fields
  const changed = Object.entries(isMap(before) ? before : {})
    .filter(([name, child]) => !isDeepStrictEqual(child, dig(after, name)))
    .map(([name]): [string, FieldSet] => [`f:${name}`, {}])
  const existing = Object.keys(fields).map((key): [string, FieldSet] => [
    key,
    withChangedFields(
      getChildFields(fields, key),
      findChildValue(before, key, false),
      findChildValue(after, key, false),
    ),
  ])
  return Object.fromEntries([...changed, ...existing])
}

/** Returns the part of `value` that `fields` covers. List items always keep their key fields. */
export function extractFields(value: unknown, fields: FieldSet): unknown {
  if (Object.keys(fields).length === 0) return value
  if (Array.isArray(value)) {
    return value.flatMap((item: unknown) => {
      const key = findItemKey(item, fields)
      if (!key) return []
      // The `.` keeps the set from being empty, which would select the whole item.
      const itemFields = { '.': {}, ...getChildFields(fields, key) }
      const part = isMap(item) && key.startsWith('k:') && extractFields(item, itemFields)
      return [part ? { ...parseKeyFields(key), ...part } : item]
    })
  }
  if (!isMap(value)) return value
  return Object.fromEntries(
    Object.entries(value)
      .filter(([name]) => `f:${name}` in fields)
      .map(([name, child]) => [name, extractFields(child, getChildFields(fields, `f:${name}`))]),
  )
}

/**
 * Returns `value` without the fields that are in `toRemove` and not in `toKeep`. Only fields that
 * appear in `manifest` are removed: the others are defaults, which the server would set again.
 */
export function subtractFields(
  value: unknown,
  toRemove: FieldSet,
  toKeep: FieldSet,
  manifest: unknown,
): unknown {
  /** Returns what is left of `child` as a one-item array, or an empty array if it is removed. */
  const subtractChild = (key: string | undefined, child: unknown, declared: unknown): unknown[] => {
    if (!key || !(key in toRemove) || declared === undefined) return [child]
    if (!(key in toKeep)) return []
    return [
      subtractFields(child, getChildFields(toRemove, key), getChildFields(toKeep, key), declared),
    ]
  }
  if (Array.isArray(value)) {
    const declaredItems: unknown[] = Array.isArray(manifest) ? manifest : []
    return value.flatMap((item: unknown) => {
      const key = findItemKey(item, toRemove)
      const declared = key && declaredItems.find((each) => matchesItemKey(each, key, true))
      return subtractChild(key, item, declared)
    })
  }
  if (!isMap(value)) return value
  return Object.fromEntries(
    Object.entries(value).flatMap(([name, child]) =>
      subtractChild(`f:${name}`, child, dig(manifest, name)).map((rest) => [name, rest]),
    ),
  )
}

/**
 * Returns the paths that were removed from `original` to produce `reduced`. For a list that lost an
 * item, the path is that of the list.
 */
export function findRemovedPaths(original: unknown, reduced: unknown): FieldPath[] {
  const lostItems =
    Array.isArray(original) && Array.isArray(reduced) && reduced.length < original.length
  if (reduced === undefined || lostItems) return [[]]
  if (typeof original !== 'object' || original === null) return []
  return Object.entries(original).flatMap(([name, child]) => {
    const key = Array.isArray(original) ? Number(name) : name
    return findRemovedPaths(child, dig(reduced, key)).map((path) => [key, ...path])
  })
}

function getChildFields(fields: FieldSet, key: string): FieldSet {
  const child = fields[key]
  return isMap(child) ? child : {}
}

/** Finds the field or list item of `value` that a FieldsV1 key refers to. */
function findChildValue(value: unknown, key: string, allowMissingKeyFields: boolean): unknown {
  if (key.startsWith('f:')) return dig(value, key.slice(2))
  return digList(value).find((item) => matchesItemKey(item, key, allowMissingKeyFields))
}

/** Finds the key in `fields` that refers to this list item. */
function findItemKey(item: unknown, fields: FieldSet): string | undefined {
  return Object.keys(fields).find((key) => matchesItemKey(item, key, false))
}

/**
 * Whether a `k:` or `v:` key refers to this list item. `allowMissingKeyFields` is for an item from
 * a manifest, which may omit a key field that the server defaults, such as a port's `protocol`.
 */
function matchesItemKey(item: unknown, key: string, allowMissingKeyFields: boolean): boolean {
  if (key.startsWith('v:')) return isDeepStrictEqual(item, JSON.parse(key.slice(2)))
  if (!key.startsWith('k:')) return false
  return Object.entries(parseKeyFields(key)).every(([name, value]) =>
    isDeepStrictEqual(dig(item, name) ?? (allowMissingKeyFields ? value : undefined), value),
  )
}

/** Parses a key such as `k:{"port":80}` into `{ port: 80 }`. */
function parseKeyFields(key: string): JsonMap {
  return JSON.parse(key.slice(2)) as JsonMap
}
