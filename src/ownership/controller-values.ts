// Keeps what controllers have written into fields that the manifest sets too: values in place of a
// placeholder, and additions to an atomic field.
import { dig } from '../model/json.js'
import type { KubeObject, ManagedFieldsEntry } from '../model/object.js'
import { type Entry, entriesOf, withEntries } from './atomic-entries.js'
import {
  acceptsAdditions,
  hasWrittenAdditions,
  type KeptEntries,
  writtenEntriesOf,
} from './atomic-stamp.js'
import { findDifference } from './compare.js'
import { type FieldKeys, valueAt, withValueAt } from './field-keys.js'
import {
  fieldsOf,
  fieldsOfAll,
  lastAppliedManifest,
  managedFieldsOf,
  ourFields,
} from './field-managers.js'
import { childKeysOf, hasField, leavesOf, union } from './field-set.js'
import { isPlaceholder } from './placeholders.js'
import { entriesWithRole } from './roles.js'

/** A field in which a controller's value is kept. Without `additions`, the whole field is left to it. */
export interface ControllerValue extends KeptEntries {
  /** Missing if an earlier deploy has already written the controller's additions back. */
  controller?: string
  /** Nothing records what was deployed before, so some of the kept values may be from an older manifest. */
  isUncertain?: boolean
  /** The controller has also changed or removed one of the manifest's own entries. */
  isConflict?: boolean
}

export function findControllerValues(manifest: KubeObject, live: KubeObject): ControllerValue[] {
  const controllers = entriesWithRole(live, manifest, 'controller').filter(
    ({ subresource }) => !subresource,
  )
  if (controllers.length === 0 && !hasWrittenAdditions(live)) return []

  const allFields = fieldsOfAll(managedFieldsOf(live))
  return leavesOf(union(ourFields(live), ...controllers.map(fieldsOf))).flatMap((keys) => {
    // A map that someone created empty looks like an atomic one, unless its keys have owners.
    if (childKeysOf(dig(allFields, ...keys)).length > 0) return []
    const controller = controllers.find((entry) => hasField(fieldsOf(entry), keys))
    const found = controller
      ? findValueOf(controller, keys, manifest, live)
      : findEarlierAdditions(keys, manifest, live)
    return found ?? []
  })
}

/** Returns the body that applies `manifest` and leaves the controllers' values as they are. */
export function withControllerValues(
  manifest: KubeObject,
  values: readonly ControllerValue[],
): KubeObject {
  return values.reduce((body, { keys, additions }) => {
    const value = additions && withEntries(valueAt(manifest, keys), additions)
    return withValueAt(body, keys, value)
  }, manifest)
}

/** Removes the controllers' additions from `part`, which has some of the fields of `live`. */
export function withoutAdditions(part: KubeObject, live: KubeObject): KubeObject {
  // With an empty manifest, only the additions that the stamp proves are found.
  const empty = { apiVersion: live.apiVersion, kind: live.kind, metadata: { name: '' } }
  return findControllerValues(empty, live).reduce((rest, { keys, additions = [], isUncertain }) => {
    const entries = entriesOf(valueAt(rest, keys))
    if (isUncertain || additions.length === 0 || entries.length === 0) return rest
    return withValueAt(
      rest,
      keys,
      withEntries(undefined, withoutIds(entries, entryIdsOf(additions))),
    )
  }, part)
}

function findValueOf(
  { manager: controller }: ManagedFieldsEntry,
  keys: FieldKeys,
  manifest: KubeObject,
  live: KubeObject,
): ControllerValue | undefined {
  if (valueAt(live, keys) === undefined) return undefined
  const kept = acceptsAdditions(live, keys) ? findAdditions(keys, manifest, live) : undefined
  if (kept) return { keys, controller, ...kept }
  return isPlaceholder(manifest, keys) ? { keys, controller } : undefined
}

/** Returns undefined if no part of the atomic field can be kept beside the manifest's value. */
function findAdditions(
  keys: FieldKeys,
  manifest: KubeObject,
  live: KubeObject,
): Omit<ControllerValue, 'keys'> | undefined {
  const [manifestValue, liveValue] = [valueAt(manifest, keys), valueAt(live, keys)]
  const [manifestEntries, liveEntries] = [entriesOf(manifestValue), entriesOf(liveValue)]
  const isLive = (id: string): boolean => liveEntries.some((entry) => entry.id === id)
  const written = writtenEntriesOf(live, keys)
  const lastApplied = entryIdsOf(entriesOf(valueAt(lastAppliedManifest(live), keys)))
  const records = [written?.fromManifest ?? [], lastApplied].filter((ids) => ids.length > 0)

  // If all that was last applied is still there, the controller has only added to it.
  const intact = records.find((ids) => ids.every(isLive))
  const [earlierIds = []] = intact ? [intact] : records
  const extra = withoutIds(liveEntries, [...earlierIds, ...entryIdsOf(manifestEntries)])
  if (intact) return withUncertainty(extra, written?.uncertain)
  if (manifestEntries.length === 0) {
    const wasDropped = manifestValue === undefined && records.length > 0
    return wasDropped ? withUncertainty(extra, entryIdsOf(extra)) : undefined
  }
  if (entryIdsOf(manifestEntries).every(isLive)) return withUncertainty(extra, entryIdsOf(extra))

  // An addition inside a list item, such as a path in an Ingress rule, cannot be separated from it.
  if (!findDifference(manifestValue, liveValue, { path: [], allowExtraItems: true })) {
    return { isUncertain: true }
  }
  // A list item has no key, so an extra one may be a changed version of one of the manifest's.
  if (extra.some(({ path }) => typeof path.at(-1) === 'number')) return undefined
  const additions = extra.filter(({ path }) => dig(manifestValue, ...path) === undefined)
  const isConflict =
    additions.length < extra.length ||
    manifestEntries.some(({ id }) => earlierIds.includes(id) && !isLive(id))
  return { ...withUncertainty(additions, entryIdsOf(additions)), isConflict }
}

/** Writing a controller's additions back makes us the field's only owner. */
function findEarlierAdditions(
  keys: FieldKeys,
  manifest: KubeObject,
  live: KubeObject,
): ControllerValue | undefined {
  const written = writtenEntriesOf(live, keys)
  if (!written?.additions.length) return undefined
  const stillLive = entriesOf(valueAt(live, keys)).filter(({ id }) =>
    written.additions.includes(id),
  )
  const additions = withoutIds(stillLive, entryIdsOf(entriesOf(valueAt(manifest, keys))))
  return { keys, ...withUncertainty(additions, written.uncertain) }
}

function withUncertainty(
  additions: Entry[],
  uncertain: readonly string[] = [],
): Omit<ControllerValue, 'keys'> {
  const uncertainIds = entryIdsOf(additions).filter((id) => uncertain.includes(id))
  return { additions, uncertainIds, isUncertain: uncertainIds.length > 0 }
}

function entryIdsOf(entries: readonly Entry[]): string[] {
  return entries.map(({ id }) => id)
}

/** Also drops repeated entries. */
function withoutIds(entries: readonly Entry[], ids: readonly string[]): Entry[] {
  const seen = new Set(ids)
  return entries.filter(({ id }) => !seen.has(id) && seen.add(id))
}
