// An atomic field, such as a Service's selector, is a map or a list that has one owner for its whole
// value. These functions split such a value into entries, so that parts of it can be told apart.
import { createHash } from 'node:crypto'
import { dig, digList, digMap, type FieldPath, isMap } from '../model/json.js'

/** One list item, or one key of a map, at any depth of maps. */
export interface Entry {
  /** Where the entry is in the atomic value. It ends with an index for a list item. */
  path: FieldPath
  value: unknown
  /** A short hash of the value and of the path, without the index. */
  id: string
}

const ID_LENGTH = 8

export function entriesOf(value: unknown, path: FieldPath = []): Entry[] {
  if (isMap(value)) {
    return Object.entries(value).flatMap(([key, child]) => entriesOf(child, [...path, key]))
  }
  if (Array.isArray(value)) {
    return value.map((item: unknown, index) => ({
      path: [...path, index],
      value: item,
      id: idOf(path, item),
    }))
  }
  return value === undefined ? [] : [{ path, value, id: idOf(path, value) }]
}

/** Adds entries to an atomic value. A list item gets its old position, and an existing key is not replaced. */
export function withEntries(value: unknown, entries: readonly Entry[]): unknown {
  return entries.reduce((result, entry) => insert(result, entry.path, entry.value), value)
}

function insert(target: unknown, [key, ...rest]: FieldPath, value: unknown): unknown {
  if (key === undefined) return target ?? value
  if (typeof key === 'number') return digList(target).toSpliced(key, 0, value)
  return { ...digMap(target), [key]: insert(dig(target, key), rest, value) }
}

function idOf(path: FieldPath, value: unknown): string {
  const sortKeys = (_: string, each: unknown): unknown =>
    isMap(each)
      ? Object.fromEntries(Object.entries(each).sort(([a], [b]) => (a < b ? -1 : 1)))
      : each
  const text = JSON.stringify([path, value], sortKeys)
  return createHash('sha256').update(text).digest('hex').slice(0, ID_LENGTH)
}
