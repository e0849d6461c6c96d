/** The keys and indexes that lead to a field: `['spec', 'containers', 0, 'image']`. */
export type FieldPath = readonly (string | number)[]

export type JsonMap = Record<string, unknown>

export function isMap(value: unknown): value is JsonMap {
  return typeof value === 'object' && value !== null && !Array.isArray(value)
}

/** Returns the value at `path`, or undefined if a field on the path is missing or has no children. */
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

/** Returns the list at `path`, or an empty list if the value is missing or is not a list. */
export function digList(value: unknown, ...path: FieldPath): unknown[] {
  const found = dig(value, ...path)
  return Array.isArray(found) ? found : []
}

/** Returns the map at `path`, or an empty map if the value is missing or is not a map. */
export function digMap(value: unknown, ...path: FieldPath): JsonMap {
  const found = dig(value, ...path)
  return isMap(found) ? found : {}
}

/** Returns every value that is neither a map nor a list, with its path. */
export function scalarsOf(value: unknown, path: FieldPath = []): [FieldPath, unknown][] {
  if (typeof value !== 'object' || value === null) return [[path, value]]
  const children = Array.isArray(value) ? [...value.entries()] : Object.entries(value)
  return children.flatMap(([key, child]) => scalarsOf(child, [...path, key]))
}

/** Sets a value below nested maps. It copies only the maps on `path`, so large values are shared. */
export function withField(map: JsonMap, [key = '', ...rest]: FieldPath, value: unknown): JsonMap {
  return { ...map, [key]: rest.length > 0 ? withField(digMap(map, key), rest, value) : value }
}

/** Replaces an existing value below maps and lists. Like `withField`, it copies only what is on `path`. */
export function replaceAt<T>(root: T, [key, ...rest]: FieldPath, value: unknown): T {
  if (key === undefined) return value as T
  const child = replaceAt(dig(root, key), rest, value)
  return (Array.isArray(root) ? root.with(Number(key), child) : { ...root, [key]: child }) as T
}

/** Returns undefined if the text is missing or is not JSON. The parser's error could quote a secret. */
export function parseJson(text = ''): unknown {
  try {
    return JSON.parse(text)
  } catch {
    return undefined
  }
}

/** Makes JSON valid as YAML too. Unless they are escaped, YAML rejects these characters or treats them as line breaks. */
export function toYamlSafe(json: string): string {
  const escape = (character: string): string =>
    `\\u${character.charCodeAt(0).toString(16).padStart(4, '0')}`
  return json.replace(/[\x7f-\x9f\u2028\u2029\ufeff\ufffe\uffff]/g, escape)
}
