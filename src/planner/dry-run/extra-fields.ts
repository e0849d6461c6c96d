// Lists the fields in which an updated object may differ from one that is created from the same
// manifest, apart from what controllers have added. It makes no request, so it cannot rule out defaults.
import type { Update } from '../../apply/update.js'
import type { KubeObject, ManagedFieldsEntry } from '../../model/object.js'
import type { FieldKeys } from '../../ownership/field-keys.js'
import {
  fieldsOfAll,
  isOurApply,
  managedFieldsOf,
  ownersOf,
} from '../../ownership/field-managers.js'
import { findLeftovers, isBookkeeping } from '../../ownership/leftovers.js'
import { entriesWithRole, UNKNOWN_MANAGER } from '../../ownership/roles.js'
import { findServerKeptValues } from './server-kept.js'

/** A field that is not in the manifest, and that the update leaves in the object. */
export interface ExtraField {
  keys: FieldKeys
  /** Missing if the API server keeps the value by itself. */
  owner?: ManagedFieldsEntry
  /** A new object would certainly not have this value. Otherwise it may be just a default. */
  isCertain: boolean
}

/** `updated` is the object after the update. */
export function findExtraFields(update: Update, updated: KubeObject): ExtraField[] {
  return [...findOwnedFields(update, updated), ...findUnownedFields(update, updated)]
}

function findOwnedFields({ live, adopted, body }: Update, updated: KubeObject): ExtraField[] {
  const owners = entriesWithRole(live, body, 'manual', 'deploy-tool')
  if (owners.length === 0) return []
  const controllerFields = fieldsOfAll(entriesWithRole(live, body, 'controller'))
  return (
    managedFieldsOf(adopted)
      .filter((entry) => owners.some((owner) => isSameManager(owner, entry)))
      .flatMap((entry) => findLeftovers(updated, body, entry, controllerFields))
      .filter(({ keys }) => !isBookkeeping(keys))
      // What the unknown manager has in the metadata is as likely to be a controller's as a person's.
      .filter(({ keys, owner }) => owner.manager !== UNKNOWN_MANAGER || keys[0] !== 'f:metadata')
      .map((leftover) => ({ ...leftover, isCertain: isNeverDefaulted(leftover.keys) }))
  )
}

function isSameManager(a: ManagedFieldsEntry, b: ManagedFieldsEntry): boolean {
  return a.manager === b.manager && a.operation === b.operation && a.subresource === b.subresource
}

/** The server defaults no list item, annotation or key of config. It does default some labels. */
function isNeverDefaulted(keys: FieldKeys): boolean {
  const isListItem = keys.at(-1)?.startsWith('k:') ?? false
  return isListItem || ['f:annotations', 'f:data', 'f:binaryData'].includes(keys.at(-2) ?? '')
}

function findUnownedFields({ adopted, body }: Update, updated: KubeObject): ExtraField[] {
  return findServerKeptValues(body, updated).filter(({ keys }) =>
    ownersOf(adopted, keys).every(isOurApply),
  )
}
