import { isDeepStrictEqual } from 'node:util'
import { dig, digMap, isMap, type JsonMap } from '../model/json.js'
import {
  childAt,
  type FieldKeys,
  formatField,
  matchesItemKey,
  parseKeyFields,
} from './field-keys.js'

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

/** Whether the set has this field, or any field below it. */
export function hasField(fields: FieldSet, keys: FieldKeys): boolean {
  return dig(fields, ...keys) !== undefined
}

/** Returns the keys of a node's children. */
export function childKeysOf(fields: unknown): string[] {
  return Object.keys(digMap(fields)).filter((key) => key !== '.')
}

/** Returns the fields that have no children: scalars, and maps and lists that are owned whole. */
export function leavesOf(fields: FieldSet, parent: FieldKeys = []): FieldKeys[] {
  return childKeysOf(fields).flatMap((key) => {
    const [keys, children] = [[...parent, key], digMap(fields, key)]
    return Object.keys(children).length === 0 ? [keys] : leavesOf(children, keys)
  })
}

/** Finds the field that `formatField` writes as `text`. */
export function findField(
  fields: FieldSet,
  text: string,
  parent: FieldKeys = [],
): FieldKeys | undefined {
  if (formatField(parent) === text) return parent
  return childKeysOf(dig(fields, ...parent))
    .map((key) => [...parent, key])
    .filter((keys) => text.startsWith(formatField(keys)))
    .map((keys) => findField(fields, text, keys))
    .find(Boolean)
}

/** Returns a set with only this field of `fields`, and its children. */
export function onlyField(fields: FieldSet, keys: FieldKeys): FieldSet {
  return keys.reduceRight<FieldSet>((child, key) => ({ [key]: child }), digMap(fields, ...keys))
}

/** Returns `fields` without this field, or any of its children. */
export function withoutField(fields: FieldSet, [key = '', ...rest]: FieldKeys): FieldSet {
  const { [key]: child, ...siblings } = fields
  const remaining = rest.length > 0 && isMap(child) ? withoutField(child, rest) : {}
  if (!isMap(child) || (rest.length > 0 && isDeepStrictEqual(remaining, child))) return fields
  // Remove a node that has lost its last child, because an empty node would cover the whole field.
  return Object.keys(remaining).length > 0 ? { ...siblings, [key]: remaining } : siblings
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
    withChangedFields(digMap(fields, key), childAt(before, key), childAt(after, key)),
  ])
  return Object.fromEntries([...changed, ...existing])
}

/** Returns the part of `value` that `fields` covers. List items always keep their key fields. */
export function extractFields(value: unknown, fields: FieldSet): unknown {
  if (Object.keys(fields).length === 0) return value
  if (Array.isArray(value)) {
    return value.flatMap((item: unknown) => {
      const key = Object.keys(fields).find((each) => matchesItemKey(item, each))
      if (!key) return []
      // The `.` keeps the set from being empty, which would select the whole item.
      const itemFields = { '.': {}, ...digMap(fields, key) }
      const part = isMap(item) && key.startsWith('k:') && extractFields(item, itemFields)
      return [part ? { ...parseKeyFields(key), ...part } : item]
    })
  }
  if (!isMap(value)) return value
  return Object.fromEntries(
    Object.entries(value)
      .filter(([name]) => `f:${name}` in fields)
      .map(([name, child]) => [name, extractFields(child, digMap(fields, `f:${name}`))]),
  )
}
