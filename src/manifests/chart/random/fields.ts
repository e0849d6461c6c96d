// Finds the fields that differ between two renders of a chart with the same inputs.
import { isUtf8 } from 'node:buffer'
import { groupBy } from '../../../model/group-by.js'
import {
  dig,
  digList,
  digString,
  type FieldPath,
  type JsonMap,
  scalarsOf,
} from '../../../model/json.js'
import { groupKindOf, idOfObject, type KubeObject } from '../../../model/object.js'

/** Its texts have one character for each byte, because a Secret's value may be binary. */
export interface RandomField {
  /** The object in the first render, which is the one that is deployed. */
  object: KubeObject
  path: FieldPath
  first: string
  second: string
}

/** A field with the value that it has in the cluster, if it has one. */
export interface ComparedField extends RandomField {
  live?: string
}

/** An object with a random name has no counterpart, and so has no random fields. */
export function findRandomFields(
  first: readonly KubeObject[],
  second: readonly KubeObject[],
): RandomField[] {
  // One object may be rendered twice: as a hook, and as a member.
  const counterparts = groupBy(second, (object) => [idOfObject(object)])
  return first.flatMap((object) => {
    const other = counterparts.get(idOfObject(object))?.shift()
    return scalarsOf(object).flatMap(([path, value]): RandomField[] => {
      const isText = typeof value === 'string' || isSecretKey({ object, path })
      if (!other || !isText || value === dig(other, ...path)) return []
      const [first, second] = [object, other].map((each) => readText(each, path))
      return first === undefined || second === undefined ? [] : [{ object, path, first, second }]
    })
  })
}

export function isSecretKey({ object, path }: Pick<RandomField, 'object' | 'path'>): boolean {
  const isData = path.length === 2 && (path[0] === 'data' || path[0] === 'stringData')
  return isData && groupKindOf(object) === 'Secret'
}

/** Returns a field's text in the live object, whose named list items may be in another order. */
export function readLiveText(field: RandomField, live: KubeObject): string | undefined {
  const { object, path } = field
  if (isSecretKey(field)) return readText(live, ['data', ...path.slice(1)])
  const livePath: (string | number)[] = []
  for (const [depth, key] of path.entries()) {
    const name = digString(object, ...path.slice(0, depth + 1), 'name')
    const isNamedItem = typeof key === 'number' && name !== undefined
    const hasName = (item: unknown): boolean => digString(item, 'name') === name
    livePath.push(isNamedItem ? digList(live, ...livePath).findIndex(hasName) : key)
  }
  return readText(live, livePath)
}

export function writeText(field: RandomField, text: string): void {
  const { object, path } = field
  const bytes = Buffer.from(text, 'latin1')
  const key = String(path.at(-1))
  const parent = dig(object, ...path.slice(0, -1)) as JsonMap
  if (isSecretKey(field) && (path[0] === 'data' || !isUtf8(bytes))) {
    Reflect.deleteProperty(parent, key)
    object.data = { ...(object.data as JsonMap | undefined), [key]: bytes.toString('base64') }
  } else parent[key] = bytes.toString()
}

function readText(object: KubeObject, path: FieldPath): string | undefined {
  const value = dig(object, ...path)
  if (typeof value !== 'string' && typeof value !== 'number') return undefined
  const isEncoded = path[0] === 'data' && isSecretKey({ object, path })
  return Buffer.from(String(value), isEncoded ? 'base64' : 'utf8').toString('latin1')
}
