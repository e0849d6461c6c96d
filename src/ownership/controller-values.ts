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
import { fieldsOf, lastAppliedManifest, managedFieldsOf, ourFields } from './field-managers.js'
import { childKeysOf, hasField, leavesOf, union } from './field-set.js'
import { isPlaceholder } from './placeholders.js'
import { entriesWithRole } from './roles.js'

/** A field in which a controller's value is kept. Without `additions`, the whole field is left to it. */
export interface ControllerValue extends KeptEntries {
  /** Missing if an earlier deploy has already written the controller's additions back. */
  controller?: string
  /** Nothing records what was deployed before, so some of the kept values may be from an older manifest. */
  isUncertain?: boolean
}

export function findControllerValues(manifest: KubeObject, live: KubeObject): ControllerValue[] {
  const controllers = entriesWithRole(live, manifest, 'controller').filter(
    ({ subresource }) => !subresource,
  )
  if (controllers.length === 0 && !hasWrittenAdditions(live)) return []

  const allFields = union(...managedFieldsOf(live).map(fieldsOf))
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
  return findControllerValues(empty, live).reduce((rest, { keys, additions = [] }) => {
    const entries = entriesOf(valueAt(rest, keys))
    if (additions.length === 0 || entries.length === 0) return rest
    return withValueAt(rest, keys, withEntries(undefined, withoutIds(entries, idsOf(additions))))
  }, part)
}

function findValueOf(
  { manager: controller }: ManagedFieldsEntry,
  keys: FieldKeys,
  manifest: KubeObject,
  live: KubeObject,
): ControllerValue | undefined {
  const [manifestValue, liveValue] = [valueAt(manifest, keys), valueAt(live, keys)]
  if (liveValue === undefined) return undefined
  const isAtomic = acceptsAdditions(live, keys)
  const liveEntries = isAtomic ? entriesOf(liveValue) : []
  const manifestIds = isAtomic ? idsOf(entriesOf(manifestValue)) : []
  /** Returns undefined if the controller has also changed or removed an entry, which is a conflict. */
  const additionsTo = (ids: readonly string[] = []): Entry[] | undefined =>
    ids.length > 0 && ids.every((id) => idsOf(liveEntries).includes(id))
      ? withoutIds(liveEntries, [...ids, ...manifestIds])
      : undefined

  const written = writtenEntriesOf(live, keys)
  const additions =
    additionsTo(written?.fromManifest) ??
    additionsTo(isAtomic ? idsOf(entriesOf(valueAt(lastAppliedManifest(live), keys))) : [])
  if (additions) return { keys, controller, ...withUncertainty(additions, written?.uncertain) }
  if (isPlaceholder(manifest, keys)) return { keys, controller }
  if (!isAtomic || manifestValue === undefined) return undefined

  const extraEntries = additionsTo(manifestIds)
  if (extraEntries) {
    return { keys, controller, ...withUncertainty(extraEntries, idsOf(extraEntries)) }
  }
  // An addition inside a list item, such as a path in an Ingress rule, cannot be separated from it.
  const hasAllOfManifest = !findDifference(manifestValue, liveValue, {
    path: [],
    allowExtraItems: true,
  })
  return hasAllOfManifest ? { keys, controller, isUncertain: true } : undefined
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
  const additions = withoutIds(stillLive, idsOf(entriesOf(valueAt(manifest, keys))))
  return { keys, ...withUncertainty(additions, written.uncertain) }
}

function withUncertainty(
  additions: Entry[],
  uncertain: readonly string[] = [],
): Omit<ControllerValue, 'keys'> {
  const uncertainIds = idsOf(additions).filter((id) => uncertain.includes(id))
  return { additions, uncertainIds, isUncertain: uncertainIds.length > 0 }
}

function idsOf(entries: readonly Entry[]): string[] {
  return entries.map(({ id }) => id)
}

/** Also drops repeated entries. */
function withoutIds(entries: readonly Entry[], ids: readonly string[]): Entry[] {
  const seen = new Set(ids)
  return entries.filter(({ id }) => !seen.has(id) && seen.add(id))
}
