// The `yaml` package provides a syntax tree with positions, but it takes 4 to 7 s to parse 5 MB
// where js-yaml takes 0.3 s. So this file builds the tree from js-yaml's parser events instead.
import { FAILSAFE_SCHEMA, load, Type, type LoadOptions } from 'js-yaml'
import { nestingLimitError, ParseError, unrenderedTemplateError } from './errors.js'
import { MAX_ALIAS_EXPANSION_RATIO, MAX_NESTING_DEPTH } from './limits.js'
import { resolveScalar, type Scalar } from './scalars.js'

/** A scalar, a list or a map in the syntax tree of a document. */
export interface YamlNode {
  /** For the value of a map's field, this is the line of the key. */
  line: number
  content: Scalar | YamlNode[] | Map<string, YamlNode>
  /** The approximate length in characters, with every alias expanded. */
  size: number
  /** The number of nesting levels, with every alias expanded. */
  depth: number
  /** A scalar that is text whatever it looks like: it is quoted, a block, or has a tag. */
  isQuoted?: boolean
}

/** The result of parsing one document. */
export interface ParsedTree {
  root: YamlNode
  warnings: { line: number; message: string; next: string }[]
  /** The number of characters that expanding the aliases adds to the text. */
  aliasExpansion: number
}

/** The fields of js-yaml's internal state that the listener uses. */
interface ParserState {
  line: number
  kind: string | null
  tag: string | null
  anchor: string | null
  anchorMap: Record<string, unknown>
  result: unknown
}

/**
 * Represents a finished node inside js-yaml. js-yaml converts every map key to a string, so a
 * handle converts to its ID, which is used to look the node up again.
 */
class NodeHandle {
  // Without a tag of its own, js-yaml would use "[object Object]" as the key.
  readonly [Symbol.toStringTag] = 'NodeHandle'

  constructor(
    readonly id: number,
    readonly node: YamlNode,
    /** The original text, if the node is an unquoted scalar. */
    readonly unquotedText?: string,
  ) {}

  toString(): string {
    return String(this.id)
  }
}

const MIN_LONG_SCALAR_LENGTH = 1000

/** Accepts every tag and leaves every scalar as a string, for `resolveScalar` to interpret. */
const ANY_TAG_SCHEMA = FAILSAFE_SCHEMA.extend(
  (['scalar', 'sequence', 'mapping'] as const).map(
    (kind) => new Type('', { kind, multi: true, construct: (data: unknown) => data ?? '' }),
  ),
)

/**
 * Parses one document and records the line of every node. js-yaml handles the syntax. A listener
 * replaces each value that js-yaml finishes with a `YamlNode`, so that scalars, merge keys and
 * duplicate keys can follow kubectl's rules.
 */
export function parseTree(text: string, firstLine: number): ParsedTree {
  const handles: NodeHandle[] = []
  const openNodeLines: number[] = []
  const warnings: ParsedTree['warnings'] = []
  let aliasExpansion = 0

  function closeNode(state: ParserState, line: number): void {
    const { result, kind, tag, anchor } = state
    if (result === null && tag === null) return
    // An alias has no kind. Its result is a handle only if its anchor's node is already closed.
    if (kind === null && result instanceof NodeHandle) aliasExpansion += result.node.size
    else if (kind === null && tag === null) {
      const next = 'move the alias out of the value that its anchor marks.'
      throw new ParseError(line, 'an alias refers to itself', next)
    }
    if (tag?.startsWith('!')) {
      const message = 'a word that starts with ! is a YAML tag, and is dropped'
      warnings.push({ line, message, next: 'quote this value if the ! is part of it.' })
    }
    // js-yaml closes a scalar twice if it is on the line below its tag, first without the tag.
    const value = tag && result instanceof NodeHandle ? (result.unquotedText ?? result) : result
    const node = toNode(value, line, tag)
    if (aliasExpansion > MAX_ALIAS_EXPANSION_RATIO * text.length) {
      const message = `aliases make this document more than ${MAX_ALIAS_EXPANSION_RATIO} times as long`
      throw new ParseError(line, message, 'use fewer nested aliases.')
    }
    const handle = new NodeHandle(handles.length, node, tag === '?' ? String(result) : undefined)
    handles.push(handle)
    state.result = handle
    if (anchor !== null) state.anchorMap[anchor] = handle
  }

  function toNode(value: unknown, line: number, tag: string | null = null): YamlNode {
    if (value instanceof NodeHandle) return { ...value.node, line }
    if (Array.isArray(value)) {
      const items = value.map((item) =>
        item instanceof NodeHandle ? item.node : toNode(item, line),
      )
      return createCollection(line, items)
    }
    if (typeof value === 'object' && value !== null) {
      return createCollection(line, toFields(value, line))
    }
    if (typeof value !== 'string') return { line, content: null, size: 1, depth: 1 }
    // js-yaml builds a block by appending its lines. V8 keeps every piece, at four times the size of
    // the text, until a regular expression runs on the string.
    if (value.length > MIN_LONG_SCALAR_LENGTH) /./.test(value)
    const content = resolveScalar(value, tag)
    return { line, content, size: value.length + 1, depth: 1, isQuoted: tag !== '?' }
  }

  function toFields(valuesByKeyId: object, line: number): Map<string, YamlNode> {
    const fields = new Map<string, YamlNode>()
    // Merged fields are not recorded here, because overriding one is not a duplicate key.
    const keyLines = new Map<string, number>()
    for (const [id, value] of Object.entries(valuesByKeyId)) {
      const key = handles[Number(id)]
      const node = toNode(value, key?.node.line ?? line)
      if (key?.unquotedText === '<<') {
        mergeInto(fields, node)
        continue
      }
      const name = toFieldName(key?.node.content, node.line)
      const earlierLine = keyLines.get(name)
      if (earlierLine !== undefined) {
        warnings.push({
          line: node.line,
          message: `this key duplicates the key on line ${earlierLine}, and overrides it`,
          next: 'remove one of the keys, or put --- between separate objects.',
        })
      }
      keyLines.set(name, node.line)
      fields.set(name, node)
    }
    return fields
  }

  const options: LoadOptions & { maxDepth: number } = {
    schema: ANY_TAG_SCHEMA,
    maxDepth: MAX_NESTING_DEPTH,
    listener(event, state) {
      if (event === 'open') openNodeLines.push(firstLine + state.line)
      else closeNode(state as unknown as ParserState, openNodeLines.pop() ?? firstLine)
    },
  }
  const result = load(text, options)
  const root = result instanceof NodeHandle ? result.node : toNode(null, firstLine)
  return { root, warnings, aliasExpansion }
}

function createCollection(line: number, content: YamlNode[] | Map<string, YamlNode>): YamlNode {
  const node = { line, content, size: 1, depth: 1 }
  content.forEach((child: YamlNode, key: string | number) => {
    node.size += child.size + (typeof key === 'string' ? key.length : 0)
    node.depth = Math.max(node.depth, child.depth + 1)
  })
  if (node.depth > MAX_NESTING_DEPTH) throw nestingLimitError(line)
  return node
}

/**
 * Applies a `<<` merge key. As in kubectl, the merged fields override the keys above the `<<`, and
 * in a list of maps the first map takes precedence.
 */
function mergeInto(fields: Map<string, YamlNode>, merged: YamlNode): void {
  const maps = Array.isArray(merged.content) ? merged.content.toReversed() : [merged]
  for (const { content } of maps) {
    if (!(content instanceof Map)) {
      const next = 'use the alias of a map as its value.'
      throw new ParseError(merged.line, 'the << key can merge only maps', next)
    }
    for (const [name, node] of content) fields.set(name, node)
  }
}

function toFieldName(key: YamlNode['content'] | undefined, line: number): string {
  // `{{ name }}` is valid YAML: a map whose only key is another map.
  if (key instanceof Map) throw unrenderedTemplateError(line)
  if (key === undefined || typeof key === 'object') {
    throw new ParseError(line, 'a key is null or a list', 'quote this key.')
  }
  return String(key)
}
