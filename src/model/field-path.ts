import { dig, digList, type FieldPath, isMap, type JsonMap } from './json.js'

/** The first key or index of a field path. */
interface PathSegment {
  key: string | number
  /** The rest of the path, which is not parsed yet. */
  rest: string
}

const BRACKETED_SELECTOR = /^\[((?:"(?:[^"\\]|\\.)*"|[^\]"])*)\]/
const SELECTOR_CONDITION = /([^=,]*)=("(?:[^"\\]|\\.)*"|[^,]*)/g

/**
 * Parses a field path from an API server message, and stops at the first field that `object` lacks.
 * The server writes `containers[0]`, `containers[name="app"]` and `labels[a.b/c]`, and it does not
 * escape the dots in a key.
 */
export function parseFieldPath(text: string, object: unknown): FieldPath {
  const segment = Array.isArray(object)
    ? parseListSegment(text, object)
    : isMap(object) && parseMapSegment(text, object)
  return segment ? [segment.key, ...parseFieldPath(segment.rest, dig(object, segment.key))] : []
}

/** A key may contain dots, so this looks for the longest key of `map` that `text` starts with. */
function parseMapSegment(text: string, map: JsonMap): PathSegment | undefined {
  for (const key of Object.keys(map).sort((a, b) => b.length - a.length)) {
    const spelling = [`.${key}`, key, `[${key}]`, `[${JSON.stringify(key)}]`].find(
      (prefix) => text.startsWith(prefix) && /^($|[.[])/.test(text.slice(prefix.length)),
    )
    if (spelling) return { key, rest: text.slice(spelling.length) }
  }
  return undefined
}

function parseListSegment(text: string, list: unknown[]): PathSegment | undefined {
  const [bracketed, selector] = BRACKETED_SELECTOR.exec(text) ?? []
  if (!bracketed || !selector) return undefined
  const key = /^\d+$/.test(selector) ? Number(selector) : findItemIndex(selector, list)
  return key in list ? { key, rest: text.slice(bracketed.length) } : undefined
}

/** Finds a list item by its fields (`port=80,protocol="TCP"`) or by its value (`="a"`). */
function findItemIndex(selector: string, list: unknown[]): number {
  const conditions = [...selector.matchAll(SELECTOR_CONDITION)]
  // For each item and condition: true, false, or undefined if the item lacks the field.
  const resultsByItem = list.map((item) =>
    conditions.map(([, field, expected]) => {
      const value = field ? dig(item, field) : item
      return value === undefined ? undefined : JSON.stringify(value) === expected
    }),
  )
  const exactIndex = resultsByItem.findIndex(
    (results) => results.length > 0 && results.every(Boolean),
  )
  // The selector may include defaulted fields that the manifest omits, such as a port's protocol.
  return exactIndex >= 0
    ? exactIndex
    : resultsByItem.findIndex((results) => results.includes(true) && !results.includes(false))
}

/** Formats a path as `spec.containers[0].image` or `metadata.labels[a.b/c]`. */
export function formatFieldPath(path: FieldPath): string {
  return path
    .map((key) => (typeof key === 'string' && /^[\w-]+$/.test(key) ? `.${key}` : `[${key}]`))
    .join('')
    .replace(/^\./, '')
}

/** Returns the paths that match a pattern such as `spec.rules.*`, where `*` is any list index. */
export function expandPattern(object: unknown, pattern: string): FieldPath[] {
  let paths: FieldPath[] = [[]]
  for (const key of pattern.split('.')) {
    paths = paths.flatMap((path) =>
      key === '*' ? digList(object, ...path).map((_, index) => [...path, index]) : [[...path, key]],
    )
  }
  return paths
}
