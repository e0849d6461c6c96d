// A controller that adds an entry to an atomic field becomes the owner of all of it, so
// `managedFields` cannot tell its entries from those that an earlier manifest had. This stamp can: it
// lists the ids of the entries that we last wrote to each atomic field.
import { STAMP_PREFIX } from '../model/annotations.js'
import { digString, parseJson } from '../model/json.js'
import type { KubeObject } from '../model/object.js'
import { type Entry, entriesOf } from './atomic-entries.js'
import { type FieldKeys, formatField, valueAt } from './field-keys.js'
import { type FieldSet, leavesOf, onlyField, union } from './field-set.js'

export const ATOMIC_STAMP = `${STAMP_PREFIX}atomic-entries`

/** The ids of the entries that we wrote to one field. */
export interface WrittenEntries {
  fromManifest: string[]
  /** We found these in the field, and wrote them back. */
  additions: string[]
  /** The additions that may be left from an older manifest, instead of being a controller's. */
  uncertain: string[]
}

/** What an id starts with in the stamp, unless the entry is from the manifest. */
const MARKS = { addition: '+', uncertain: '?' }

/** The entries that a write keeps in a field, although the manifest does not have them. */
export interface KeptEntries {
  keys: FieldKeys
  additions?: Entry[]
  uncertainIds?: string[]
}

/** All annotations of an object share 256 KiB. */
const MAX_STAMP_LENGTH = 8192

/** An addition to one of these changes its meaning, or is impossible because the field is immutable. */
const CLOSED_FIELD = /(\.(args|command|\w*Ref)|^roleRef|^spec\.volumeClaimTemplates)$/

/** Whether the field is a map or a list that a controller could add to. */
export function acceptsAdditions(object: KubeObject, keys: FieldKeys): boolean {
  const field = formatField(keys)
  const isWorkloadSelector = field === 'spec.selector' && valueAt(object, ['f:spec', 'f:template'])
  const isInsideSet = keys.at(-1)?.startsWith('f:') !== true
  const value = valueAt(object, keys)
  return (
    typeof value === 'object' && !isInsideSet && !isWorkloadSelector && !CLOSED_FIELD.test(field)
  )
}

/** Returns the stamp for writing `fields` of `object`, or undefined if none of them needs one. */
export function atomicStampOf(
  object: KubeObject,
  fields: FieldSet,
  kept: readonly KeptEntries[],
): string | undefined {
  const shared = kept.filter(({ additions }) => additions).map(({ keys }) => onlyField({}, keys))
  const records = leavesOf(union(fields, ...shared))
    .filter((keys) => acceptsAdditions(object, keys))
    .map((keys): [string, string] => {
      const field = formatField(keys)
      const { additions = [], uncertainIds = [] } =
        kept.find((each) => formatField(each.keys) === field) ?? {}
      const ids = entriesOf(valueAt(object, keys)).map(({ id }) => {
        if (uncertainIds.includes(id)) return MARKS.uncertain + id
        return additions.some((entry) => entry.id === id) ? MARKS.addition + id : id
      })
      return [field, ids.sort().join(' ')]
    })
    .filter(([, ids]) => ids !== '')
    .sort(([a], [b]) => (a < b ? -1 : 1))
  const stamp = JSON.stringify(Object.fromEntries(records))
  return records.length > 0 && stamp.length <= MAX_STAMP_LENGTH ? stamp : undefined
}

/** Returns undefined if the stamp says nothing about the field. */
export function writtenEntriesOf(live: KubeObject, keys: FieldKeys): WrittenEntries | undefined {
  const stamp = parseJson(live.metadata.annotations?.[ATOMIC_STAMP])
  const ids = digString(stamp, formatField(keys))?.split(' ')
  if (!ids) return undefined
  const marked = (mark: string): string[] =>
    ids.filter((id) => id.startsWith(mark)).map((id) => id.slice(1))
  const uncertain = marked(MARKS.uncertain)
  const fromManifest = ids.filter((id) => /^\w/.test(id))
  return { fromManifest, additions: [...marked(MARKS.addition), ...uncertain], uncertain }
}

/** A quick test of whether `writtenEntriesOf` can return any additions. */
export function hasWrittenAdditions({ metadata }: KubeObject): boolean {
  const stamp = metadata.annotations?.[ATOMIC_STAMP] ?? ''
  return Object.values(MARKS).some((mark) => stamp.includes(mark))
}
