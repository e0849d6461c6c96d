// A controller that adds an entry to an atomic field becomes the owner of all of it, so
// `managedFields` cannot tell its entries from those that an earlier manifest had. This stamp can: it
// lists the ids of the entries that we last wrote to each atomic field.
import { STAMP_PREFIX } from '../model/annotations.js'
import { digString } from '../model/json.js'
import type { KubeObject } from '../model/object.js'
import { entriesOf } from './atomic-entries.js'
import { type FieldKeys, formatField, valueAt } from './field-keys.js'
import { type FieldSet, leavesOf } from './field-set.js'

export const ATOMIC_STAMP = `${STAMP_PREFIX}atomic-entries`

/** The ids of the entries that we wrote to one field. */
export interface WrittenEntries {
  fromManifest: string[]
  /** A controller had added these, and we wrote them back. They are stored with a `+`. */
  fromControllers: string[]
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

/**
 * Returns the stamp for writing `fields` of `object`, or undefined if none of them needs one.
 * `additions` has the ids of the controllers' entries, by field.
 */
export function atomicStampOf(
  object: KubeObject,
  fields: FieldSet,
  additions: Readonly<Record<string, string[]>>,
): string | undefined {
  const records = leavesOf(fields)
    .filter((keys) => acceptsAdditions(object, keys))
    .map((keys): [string, string] => {
      const field = formatField(keys)
      const ids = entriesOf(valueAt(object, keys)).map(({ id }) =>
        additions[field]?.includes(id) ? `+${id}` : id,
      )
      return [field, ids.sort().join(' ')]
    })
    .filter(([, ids]) => ids !== '')
    .sort(([a], [b]) => (a < b ? -1 : 1))
  const stamp = JSON.stringify(Object.fromEntries(records))
  return records.length > 0 && stamp.length <= MAX_STAMP_LENGTH ? stamp : undefined
}

/** Returns undefined if the stamp says nothing about the field. */
export function writtenEntriesOf(live: KubeObject, keys: FieldKeys): WrittenEntries | undefined {
  let stamp: unknown
  try {
    stamp = JSON.parse(live.metadata.annotations?.[ATOMIC_STAMP] ?? '{}')
  } catch {
    return undefined
  }
  const ids = digString(stamp, formatField(keys))?.split(' ')
  return (
    ids && {
      fromManifest: ids.filter((id) => !id.startsWith('+')),
      fromControllers: ids.filter((id) => id.startsWith('+')).map((id) => id.slice(1)),
    }
  )
}
