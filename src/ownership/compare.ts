import { dig, type FieldPath, isMap } from '../model/json.js'
import { isSameQuantity } from '../model/quantity.js'

const QUANTITY_FIELD = /^(resources|limits|hard|capacity|overhead|sizeLimit|divisor|target)$/

export interface CompareOptions {
  /** Where the compared values are in their object. Returned paths start with it. */
  path: FieldPath
  /**
   * Allows a live list of maps to have extra items, such as an injected sidecar. Items are then
   * matched by name instead of by position.
   */
  allowExtraItems?: boolean
  ignore?: (path: FieldPath, written: unknown) => boolean
}

/**
 * Returns the first field that a manifest sets and that has a different live value. Fields that
 * only the live object has are ignored, because the API server adds defaults.
 */
export function findDifference(
  written: unknown,
  live: unknown,
  options: CompareOptions,
): FieldPath | undefined {
  const { path, ignore } = options
  if (ignore?.(path, written)) return undefined
  if (Array.isArray(written)) {
    return findListDifference(written, Array.isArray(live) ? live : [], options)
  }
  if (!isMap(written)) return isSameScalar(written, live, path) ? undefined : path
  return Object.entries(written)
    .map(([key, child]) =>
      findDifference(child, dig(live, key), { ...options, path: [...path, key] }),
    )
    .find(Boolean)
}

function findListDifference(
  written: unknown[],
  live: unknown[],
  options: CompareOptions,
): FieldPath | undefined {
  const { path, allowExtraItems } = options
  if (!written.some(isMap)) return written.join('\0') === live.join('\0') ? undefined : path
  if (!allowExtraItems && written.length !== live.length) return path
  return written
    .map((item, index) => {
      const itemPath = [...path, index]
      const counterparts = allowExtraItems
        ? live.filter((liveItem) => dig(liveItem, 'name') === dig(item, 'name'))
        : [live[index]]
      const differences = counterparts.map((counterpart) =>
        findDifference(item, counterpart, { ...options, path: itemPath }),
      )
      return differences.includes(undefined) ? undefined : (differences[0] ?? itemPath)
    })
    .find(Boolean)
}

function isSameScalar(written: unknown, live: unknown, path: FieldPath): boolean {
  // The API server drops empty values, and a null asks for no value in particular.
  if (written === live || written === null || (!written && !live)) return true
  // It also normalizes quantities.
  const isQuantityField = path.some((key) => QUANTITY_FIELD.test(String(key)))
  return isQuantityField && isSameQuantity(written, live)
}
