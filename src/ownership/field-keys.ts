// Finds, changes and formats single fields that are addressed the way `managedFields` addresses them.
import { isDeepStrictEqual } from 'node:util'
import { dig, digList, digMap, type FieldPath, type JsonMap } from '../model/json.js'

/**
 * The FieldsV1 keys that lead to one field: `['f:spec', 'f:ports', 'k:{"port":80}', 'f:name']`.
 * Unlike a `FieldPath`, it has no list indexes, so it means the same field in every version of an object.
 */
export type FieldKeys = readonly string[]

/** Returns the keys of a field that has only maps on its path. */
export function keysOfPath(path: FieldPath): FieldKeys {
  return path.map((name) => `f:${name}`)
}

export function keysOfAnnotation(name: string): FieldKeys {
  return keysOfPath(['metadata', 'annotations', name])
}

/** Returns the keys of a field of the item with this name, such as a container, in the list at `path`. */
export function keysInNamedItem(
  path: FieldPath,
  name: string | undefined,
  field: string,
): FieldKeys {
  return [...keysOfPath(path), `k:${JSON.stringify({ name })}`, `f:${field}`]
}

/** Returns the value of the field, or undefined if `value` does not have it. */
export function valueAt(value: unknown, keys: FieldKeys): unknown {
  return keys.reduce(childAt, value)
}

export function childAt(value: unknown, key: string): unknown {
  if (key.startsWith('f:')) return dig(value, key.slice(2))
  return digList(value).find((item) => matchesItemKey(item, key))
}

/**
 * Returns a copy of `object` in which the field has `replacement`, or is removed if that is
 * undefined. Missing maps on the way are created, but missing list items on the way are not.
 */
export function withValueAt<T>(object: T, [key, ...rest]: FieldKeys, replacement: unknown): T {
  if (key === undefined) return replacement as T
  const oldChild = childAt(object, key)
  const child = withValueAt(oldChild, rest, replacement)
  if (child === oldChild || (oldChild === undefined && replacement === undefined)) return object
  if (key.startsWith('f:')) {
    const { [key.slice(2)]: replaced, ...siblings } = digMap(object)
    return (child === undefined ? siblings : { ...siblings, [key.slice(2)]: child }) as T
  }
  if (oldChild === undefined) return rest.length > 0 ? object : ([...digList(object), child] as T)
  return digList(object).flatMap((item) => (item === oldChild ? (child ?? []) : [item])) as T
}

/** Returns `object` with the values that `source` has in these fields. */
export function withValuesOf<T>(object: T, source: unknown, fields: readonly FieldKeys[]): T {
  return fields.reduce((result, keys) => withValueAt(result, keys, valueAt(source, keys)), object)
}

/** Formats a field as the API server does in a conflict: `spec.containers[name="app"].image`. */
export function formatField(keys: FieldKeys): string {
  return keys.map(formatKey).join('').replace(/^\./, '')
}

function formatKey(key: string): string {
  if (key.startsWith('f:')) return `.${key.slice(2)}`
  if (key.startsWith('v:')) return `[=${key.slice(2)}]`
  const fields = Object.entries(parseKeyFields(key))
  return `[${fields.map(([name, value]) => `${name}=${JSON.stringify(value)}`).join()}]`
}

/**
 * Whether a `k:` or `v:` key refers to this list item. An item from a manifest may omit a key field
 * that the server defaults. In built-in kinds, the only such field is a port's `protocol`.
 */
export function matchesItemKey(item: unknown, key: string): boolean {
  if (key.startsWith('v:')) return isDeepStrictEqual(item, JSON.parse(key.slice(2)))
  if (!key.startsWith('k:')) return false
  return Object.entries(parseKeyFields(key)).every(([name, value]) =>
    isDeepStrictEqual(dig(item, name) ?? (name === 'protocol' ? 'TCP' : value), value),
  )
}

/** Parses a key such as `k:{"port":80}` into `{ port: 80 }`. */
export function parseKeyFields(key: string): JsonMap {
  return JSON.parse(key.slice(2)) as JsonMap
}
