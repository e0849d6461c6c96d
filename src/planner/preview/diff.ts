import { structuredPatch } from 'diff'
import { dump } from 'js-yaml'
import memoize from 'memoize'
import { contentOf } from '../../apply/content.js'
import { dig, digMap, type FieldPath, type JsonMap, withField } from '../../model/json.js'
import { groupKindOf, type KubeObject } from '../../model/object.js'
import { pluralize } from '../../model/text.js'
import { MASK, type Mask, type Redactor } from '../../redact/redactor.js'
import { withChangesInView } from './long-lines.js'

const MAX_LINES = 400
// Limits the time that comparing two large and completely different objects can take.
const MAX_EDITS = 4000

/** The maps whose keys are shown, but whose values are replaced with a placeholder. */
const MASKED_MAPS: [groupKind: string, path: FieldPath, placeholder: string][] = [
  ['Secret', ['data'], 'hidden'],
  ['Secret', ['stringData'], 'hidden'],
  // Other tools store a copy or a checksum of the data in annotations.
  ['Secret', ['metadata', 'annotations'], 'hidden'],
  ['ConfigMap', ['binaryData'], 'binary'],
]

/** Stands for a secret until the sides have been compared. It uses private-use characters. */
const NUMBERED_MASK = /\uE000\d+\uE001/g

/**
 * Returns a unified diff of the objects' content. For a Secret, it shows only which keys change.
 * Secret values in other objects are redacted before YAML quotes them and the diff splits them.
 */
export function diffOf(
  before: KubeObject | undefined,
  after: KubeObject | undefined,
  redactor: Pick<Redactor, 'redactText'>,
): string {
  // Each secret gets a number of its own, so that a line on which only the secret changes is shown.
  let count = 0
  const mask = memoize<Mask, string>(() => `\uE000${count++}\uE001`)
  const redactOnce = memoize((text: string) => redactor.redactText(text, mask))
  // Redacting is slow. A created or deleted object is shown from its start, and each string takes at
  // least one line, so the strings after the first MAX_LINES are cut off anyway.
  let stringsLeft = before && after ? Infinity : MAX_LINES
  const redact = (text: string): string => (stringsLeft-- > 0 ? redactOnce(text) : text)
  const oldText = before ? toSortedYaml(maskedContent(before, after, 'old'), redact) : ''
  const newText = after ? toSortedYaml(maskedContent(after, before, 'new'), redact) : ''
  const lines = hunkLines(oldText, newText) ?? [
    ...prefixLines('-', oldText),
    ...prefixLines('+', newText),
  ]
  const omitted = lines.length - MAX_LINES
  const footer = omitted > 0 ? [` … and ${pluralize(omitted, 'more line')}`] : []
  return [...lines.slice(0, MAX_LINES), ...footer].join('\n').replace(NUMBERED_MASK, MASK)
}

/** Returns undefined if one side is empty, or if the sides differ too much to compare. */
function hunkLines(oldText: string, newText: string): string[] | undefined {
  if (!oldText || !newText) return undefined
  const patch = structuredPatch('', '', oldText, newText, '', '', {
    context: 3,
    maxEditLength: MAX_EDITS,
  })
  return patch?.hunks.flatMap((hunk) => [
    `@@ -${hunk.oldStart},${hunk.oldLines} +${hunk.newStart},${hunk.newLines} @@`,
    ...withChangesInView(hunk.lines),
  ])
}

function prefixLines(prefix: string, text: string): string[] {
  return text
    .split('\n')
    .slice(0, -1)
    .map((line) => prefix + line)
}

function toSortedYaml(content: JsonMap, redact: (text: string) => string): string {
  return dump(content, {
    sortKeys: true,
    lineWidth: -1,
    noRefs: true,
    skipInvalid: true,
    replacer: (_key, value: unknown) => (typeof value === 'string' ? redact(value) : value),
  })
}

/** A masked value that differs on the other side gets a different placeholder, so that the diff shows it. */
function maskedContent(
  object: KubeObject,
  otherSide: KubeObject | undefined,
  side: 'old' | 'new',
): JsonMap {
  let content = contentOf(object)
  for (const [groupKind, path, placeholder] of MASKED_MAPS) {
    if (groupKind !== groupKindOf(object) || !dig(content, ...path)) continue
    const masked = Object.entries(digMap(content, ...path)).map(([key, value]) => [
      key,
      value === dig(otherSide, ...path, key)
        ? `(${placeholder})`
        : `(${side} value, ${placeholder})`,
    ])
    content = withField(content, path, Object.fromEntries(masked))
  }
  return content
}
