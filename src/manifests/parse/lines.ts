import type { FieldPath } from '../../model/json.js'
import type { LineTree } from '../../model/manifest.js'
import { BARE_PLACEHOLDER } from '../../model/variable.js'
import type { YamlNode } from './tree.js'

/** Extracts the line numbers of a parsed document, so that its larger syntax tree can be freed. */
export function toLineTree({ line, content, isQuoted }: YamlNode): LineTree {
  if (isQuoted && typeof content === 'string' && BARE_PLACEHOLDER.test(content)) {
    return { line, isQuotedPlaceholder: true }
  }
  if (Array.isArray(content)) return { line, children: content.map(toLineTree) }
  if (!(content instanceof Map)) return line
  const fields = Array.from(content, ([key, node]) => [key, toLineTree(node)] as const)
  return { line, children: Object.fromEntries(fields) }
}

/** Returns the line of the field at `path`, or of its nearest ancestor if the field is missing. */
export function findLine(root: LineTree, path: FieldPath): number {
  const tree = findSubtree(root, path)
  return typeof tree === 'number' ? tree : tree.line
}

/** Returns the lines of the field at `path`, or of its nearest ancestor if the field is missing. */
export function findSubtree(root: LineTree, [key, ...rest]: FieldPath): LineTree {
  const child = key === undefined ? undefined : findChild(root, key)
  return child === undefined ? root : findSubtree(child, rest)
}

function findChild(tree: LineTree, key: string | number): LineTree | undefined {
  if (typeof tree === 'number' || !('children' in tree)) return undefined
  const { children } = tree
  if (Array.isArray(children)) return children[Number(key)]
  return Object.hasOwn(children, key) ? children[key] : undefined
}
