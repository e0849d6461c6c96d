import { structuredPatch } from 'diff'
import { dump } from 'js-yaml'
import { contentOf } from '../apply/content.js'
import { dig, digMap, type FieldPath, type JsonMap } from '../model/json.js'
import { groupKindOf, type KubeObject } from '../model/object.js'
import { pluralize } from '../model/text.js'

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

/** Returns a unified diff of the objects' content. For a Secret, it shows only which keys change. */
export function diffOf(before: KubeObject | undefined, after: KubeObject | undefined): string {
  const oldText = before ? toSortedYaml(maskedContent(before, after, 'old')) : ''
  const newText = after ? toSortedYaml(maskedContent(after, before, 'new')) : ''
  const lines = hunkLines(oldText, newText) ?? [
    ...prefixLines('-', oldText),
    ...prefixLines('+', newText),
  ]
  const omitted = lines.length - MAX_LINES
  const footer = omitted > 0 ? [` … and ${pluralize(omitted, 'more line')}`] : []
  return [...lines.slice(0, MAX_LINES), ...footer].join('\n')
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
    ...hunk.lines,
  ])
}

function prefixLines(prefix: string, text: string): string[] {
  return text
    .split('\n')
    .slice(0, -1)
    .map((line) => prefix + line)
}

function toSortedYaml(content: JsonMap): string {
  return dump(content, { sortKeys: true, lineWidth: -1, noRefs: true, skipInvalid: true })
}

/** A masked value that differs on the other side gets a different placeholder, so that the diff shows it. */
function maskedContent(
  object: KubeObject,
  otherSide: KubeObject | undefined,
  side: 'old' | 'new',
): JsonMap {
  const content = structuredClone(contentOf(object))
  for (const [groupKind, path, placeholder] of MASKED_MAPS) {
    if (groupKind !== groupKindOf(object)) continue
    const map = digMap(content, ...path)
    for (const [key, value] of Object.entries(map)) {
      map[key] =
        value === dig(otherSide, ...path, key)
          ? `(${placeholder})`
          : `(${side} value, ${placeholder})`
    }
  }
  return content
}
