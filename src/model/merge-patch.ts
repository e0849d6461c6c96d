import { isDeepStrictEqual } from 'node:util'
import { isMap, type JsonMap } from './json.js'

/** Returns the JSON merge patch that turns `from` into `to`. */
export function mergePatchOf(from: JsonMap, to: JsonMap): JsonMap {
  const changed = Object.keys({ ...from, ...to }).filter(
    (key) => !isDeepStrictEqual(from[key], to[key]),
  )
  return Object.fromEntries(
    changed.map((key) => {
      const [oldValue, newValue] = [from[key], to[key]]
      const isNested = isMap(oldValue) && isMap(newValue)
      return [key, isNested ? mergePatchOf(oldValue, newValue) : (newValue ?? null)]
    }),
  )
}
