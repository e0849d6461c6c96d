import type { YamlNode } from './tree.js'

/**
 * Converts a syntax tree to plain JSON, in which each alias is a separate copy. Calls
 * `onInexactNumber` for each number that JavaScript or JSON cannot represent exactly.
 */
export function toJsonValue(root: YamlNode, onInexactNumber: (line: number) => void): unknown {
  const path: string[] = []

  function convert({ content, line }: YamlNode): unknown {
    if (Array.isArray(content)) return content.map(convert)
    if (content instanceof Map) return Object.fromEntries(Array.from(content, convertField))
    if (typeof content !== 'bigint' && !Number.isNaN(content)) return content
    if (!isSchemaBound(path)) onInexactNumber(line)
    return Number(content)
  }

  function convertField([key, node]: [string, YamlNode]): [string, unknown] {
    path.push(key)
    const value = convert(node)
    path.pop()
    return [key, value]
  }

  return convert(root)
}

/**
 * Generated CRDs use the largest int64 as a schema's `maximum`. Rounding it is harmless, because
 * the API server rounds it in the same way.
 */
function isSchemaBound(path: string[]): boolean {
  return path.includes('openAPIV3Schema') && ['maximum', 'minimum'].includes(path.at(-1) ?? '')
}
