import { structuredPatch } from 'diff'
import { dump } from 'js-yaml'
import { dig, digMap, type FieldPath, type JsonMap } from '../../model/json.js'
import { groupKindOf, type KubeObject } from '../../model/object.js'
import { pluralize } from '../../model/text.js'
import { contentOf } from '../content.js'

const MOST_LINES = 400
// Bounds the time that two large and wholly different objects can take.
const MOST_EDITS = 4000

/** The maps of which only the keys are shown, and the word that stands for their values. */
const MASKED: [groupKind: string, path: FieldPath, word: string][] = [
  ['Secret', ['data'], 'hidden'],
  ['Secret', ['stringData'], 'hidden'],
  // Other tools keep a copy or a checksum of the data there.
  ['Secret', ['metadata', 'annotations'], 'hidden'],
  ['ConfigMap', ['binaryData'], 'binary'],
]

/** A unified diff with no server noise. Of a Secret, it shows only which keys change. */
export function diffOf(before: KubeObject | undefined, after: KubeObject | undefined): string {
  const old = before ? print(masked(before, after, 'old')) : ''
  const next = after ? print(masked(after, before, 'new')) : ''
  const lines = hunksOf(old, next) ?? [...signed('-', old), ...signed('+', next)]
  const rest = lines.length - MOST_LINES
  const ending = rest > 0 ? [` … and ${pluralize(rest, 'more line')}`] : []
  return [...lines.slice(0, MOST_LINES), ...ending].join('\n')
}

function hunksOf(old: string, next: string): string[] | undefined {
  if (!old || !next) return undefined
  const patch = structuredPatch('', '', old, next, '', '', {
    context: 3,
    maxEditLength: MOST_EDITS,
  })
  return patch?.hunks.flatMap((hunk) => [
    `@@ -${hunk.oldStart},${hunk.oldLines} +${hunk.newStart},${hunk.newLines} @@`,
    ...hunk.lines,
  ])
}

function signed(sign: string, text: string): string[] {
  return text
    .split('\n')
    .slice(0, -1)
    .map((line) => sign + line)
}

function print(content: JsonMap): string {
  return dump(content, { sortKeys: true, lineWidth: -1, noRefs: true, skipInvalid: true })
}

function masked(object: KubeObject, other: KubeObject | undefined, side: string): JsonMap {
  const content = structuredClone(contentOf(object))
  for (const [groupKind, path, word] of MASKED) {
    if (groupKind !== groupKindOf(object)) continue
    const map = digMap(content, ...path)
    for (const [key, value] of Object.entries(map)) {
      map[key] = value === dig(other, ...path, key) ? `(${word})` : `(${side} value, ${word})`
    }
  }
  return content
}
