/** The keys and indexes that lead to a field: `['spec', 'containers', 0, 'image']`. */
export type FieldPath = readonly (string | number)[]

export type JsonMap = Record<string, unknown>

export function isMap(value: unknown): value is JsonMap {
  return typeof value === 'object' && value !== null && !Array.isArray(value)
}

/** The value at `path`, or undefined where the way there is missing or of another shape. */
export function dig(value: unknown, ...path: FieldPath): unknown {
  let current = value
  for (const key of path) {
    if (typeof current !== 'object' || current === null) return undefined
    current = Object.hasOwn(current, key) ? (current as JsonMap)[key] : undefined
  }
  return current
}

export function digString(value: unknown, ...path: FieldPath): string | undefined {
  const found = dig(value, ...path)
  return typeof found === 'string' ? found : undefined
}

export function digNumber(value: unknown, ...path: FieldPath): number | undefined {
  const found = dig(value, ...path)
  return typeof found === 'number' ? found : undefined
}

/** The list at `path`, or an empty one. */
export function digList(value: unknown, ...path: FieldPath): unknown[] {
  const found = dig(value, ...path)
  return Array.isArray(found) ? found : []
}

/** The map at `path`, or an empty one. */
export function digMap(value: unknown, ...path: FieldPath): JsonMap {
  const found = dig(value, ...path)
  return isMap(found) ? found : {}
}
