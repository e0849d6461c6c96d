import { isDeepStrictEqual } from 'node:util'
import { dig, digList, type FieldPath, isMap, type JsonMap } from '../model/json.js'

/**
 * A set of fields in the server's FieldsV1 form: a tree whose keys are `f:name` for a field,
 * `k:{…}` for the list item with those keys, `v:value` for an item of a set, and `.` for the node itself.
 */
export type FieldSet = JsonMap

export function union(...sets: readonly FieldSet[]): FieldSet {
  const keys = new Set(sets.flatMap((set) => Object.keys(set)))
  return Object.fromEntries(
    [...keys].map((key) => [key, union(...sets.map((set) => set[key]).filter(isMap))]),
  )
}

/** `fields` without the one at `path`, and all below it. */
export function withoutField(fields: FieldSet, [key = '', ...rest]: readonly string[]): FieldSet {
  const { [key]: child, ...others } = fields
  const kept = rest.length > 0 && isMap(child) ? withoutField(child, rest) : {}
  if (!isMap(child) || (rest.length > 0 && isDeepStrictEqual(kept, child))) return fields
  // A node with nothing left below it would stand for the whole field.
  return Object.keys(kept).length > 0 ? { ...others, [key]: kept } : others
}

/** Those of `fields` that stand in `written`. The rest were filled in by the server, or by others. */
export function fieldsPresentIn(fields: FieldSet, written: unknown): FieldSet {
  return Object.fromEntries(
    Object.keys(fields).flatMap((key) => {
      const child = key === '.' ? written : childAt(written, key, true)
      return child === undefined ? [] : [[key, fieldsPresentIn(below(fields, key), child)]]
    }),
  )
}

/** `fields`, and beside them whatever `before` has and `after` has lost or changed. */
export function withChangedFields(fields: FieldSet, before: unknown, after: unknown): FieldSet {
  if (Object.keys(fields).length === 0) return fields
  const differing = Object.entries(isMap(before) ? before : {})
    .filter(([name, child]) => !isDeepStrictEqual(child, dig(after, name)))
    .map(([name]): [string, FieldSet] => [`f:${name}`, {}])
  const deeper = Object.keys(fields).map((key): [string, FieldSet] => [
    key,
    withChangedFields(below(fields, key), childAt(before, key, false), childAt(after, key, false)),
  ])
  return Object.fromEntries([...differing, ...deeper])
}

/** The part of `value` that `fields` covers. */
export function extract(value: unknown, fields: FieldSet): unknown {
  if (Object.keys(fields).length === 0) return value
  if (Array.isArray(value)) {
    return value.flatMap((item: unknown) => {
      const key = itemKey(item, fields)
      if (!key) return []
      const part =
        isMap(item) && key.startsWith('k:') && extract(item, { '.': {}, ...below(fields, key) })
      return [part ? { ...identity(key), ...part } : item]
    })
  }
  if (!isMap(value)) return value
  return Object.fromEntries(
    Object.entries(value)
      .filter(([name]) => `f:${name}` in fields)
      .map(([name, child]) => [name, extract(child, below(fields, `f:${name}`))]),
  )
}

/**
 * `value` without the fields that are `abandoned` and not `kept`. Only what stands in `written`
 * goes: the server would fill in the rest again, as defaults.
 */
export function subtract(
  value: unknown,
  abandoned: FieldSet,
  kept: FieldSet,
  written: unknown,
): unknown {
  const remains = (key: string | undefined, child: unknown, original: unknown): unknown[] => {
    if (!key || !(key in abandoned) || original === undefined) return [child]
    if (!(key in kept)) return []
    return [subtract(child, below(abandoned, key), below(kept, key), original)]
  }
  if (Array.isArray(value)) {
    const originals: unknown[] = Array.isArray(written) ? written : []
    return value.flatMap((item: unknown) => {
      const key = itemKey(item, abandoned)
      return remains(key, item, key && originals.find((original) => isItem(original, key, true)))
    })
  }
  if (!isMap(value)) return value
  return Object.fromEntries(
    Object.entries(value).flatMap(([name, child]) =>
      remains(`f:${name}`, child, dig(written, name)).map((rest) => [name, rest]),
    ),
  )
}

/** The fields of `whole` that `part`, which was cut from it, no longer has. */
export function removedPaths(whole: unknown, part: unknown): FieldPath[] {
  const shorter = Array.isArray(whole) && Array.isArray(part) && part.length < whole.length
  if (part === undefined || shorter) return [[]]
  if (typeof whole !== 'object' || whole === null) return []
  return Object.entries(whole).flatMap(([name, child]) => {
    const key = Array.isArray(whole) ? Number(name) : name
    return removedPaths(child, dig(part, key)).map((path) => [key, ...path])
  })
}

function below(fields: FieldSet, key: string): FieldSet {
  const child = fields[key]
  return isMap(child) ? child : {}
}

function childAt(value: unknown, key: string, byHand: boolean): unknown {
  if (key.startsWith('f:')) return dig(value, key.slice(2))
  return digList(value).find((item) => isItem(item, key, byHand))
}

function itemKey(item: unknown, fields: FieldSet): string | undefined {
  return Object.keys(fields).find((key) => isItem(item, key, false))
}

/** As written by hand, an item may lack a key that the server fills in: a port's protocol. */
function isItem(item: unknown, key: string, byHand: boolean): boolean {
  if (key.startsWith('v:')) return isDeepStrictEqual(item, JSON.parse(key.slice(2)))
  if (!key.startsWith('k:')) return false
  return Object.entries(identity(key)).every(([name, value]) =>
    isDeepStrictEqual(dig(item, name) ?? (byHand ? value : undefined), value),
  )
}

function identity(key: string): JsonMap {
  return JSON.parse(key.slice(2)) as JsonMap
}
