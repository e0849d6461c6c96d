// Works out the body that undoes a write. It has only the fields that the write could have changed,
// so applying it does not take ownership of anyone else's fields.
import {
  adoptedManagedFields,
  type ConflictPolicy,
  withStringDataAsData,
} from '../apply/adoption.js'
import type { Write } from '../apply/journal.js'
import { withoutDataLoss } from '../apply/protection.js'
import { isAutoscaled, replicasOf, withReplicas } from '../apply/replicas.js'
import { FIELD_MANAGER } from '../cluster/api.js'
import type { KubeObject, LiveObject } from '../model/object.js'
import { extractFields, type FieldSet, union, withChangedFields } from '../ownership/field-set.js'
import {
  managedFieldsOf,
  ourFields,
  stablePayloadOf,
  withLiveVolatileFields,
  findWritersSince,
} from '../ownership/field-managers.js'

/** Returns what to apply over `live` to undo `write`. Applying it also removes the fields that the write added. */
export function previousBodyOf(
  policy: ConflictPolicy,
  write: Write,
  live?: LiveObject,
): KubeObject {
  const { change, response } = write
  const snapshot = extractWrittenFields(change.before, policy, write, live)
  if (!live) return snapshot
  const previous = withLiveVolatileFields(snapshot, response ?? live, live) as KubeObject
  const { body } = withoutDataLoss(previous, live)
  const liveReplicas = replicasOf(live)
  if (replicasOf(snapshot) === undefined || liveReplicas === undefined) return body
  return isAutoscaled(live, change.autoscaled) ? withReplicas(body, liveReplicas) : body
}

/** Reduces `object` to the fields that `write` could have changed. */
export function extractWrittenFields(
  object: KubeObject | undefined,
  policy: ConflictPolicy,
  write: Write,
  live?: LiveObject,
): KubeObject {
  const { apiVersion, kind, metadata } = write.change.desired
  const fields = extractFields(object, writtenFieldsOf(policy, write, live)) as Partial<KubeObject>
  return { ...fields, apiVersion, kind, metadata: { ...fields.metadata, name: metadata.name } }
}

function writtenFieldsOf(
  policy: ConflictPolicy,
  { change, response }: Write,
  live?: LiveObject,
): FieldSet {
  const { before, desired, action } = change
  // Deleting the object removed every manager's fields.
  const deleted =
    action === 'Recreated' ? managedFieldsOf(before).filter(({ subresource }) => !subresource) : []
  const adopted = (before && adoptedManagedFields(desired, before, policy)?.slice(0, 1)) ?? []
  const fromOthers = [...deleted, ...adopted].map(({ fieldsV1 = {} }) =>
    withStringDataAsData(fieldsV1),
  )
  const owned = union({ '.': {} }, ourFields(before), ourFields(response ?? live), ...fromOthers)
  if (!before || !response || action === 'Recreated') return owned

  // A write can also change fields that nobody owns. For example, changing a Service's type removes
  // its node ports. If nobody else wrote in between, every difference is the result of our write.
  const wasOnlyWriter = findWritersSince(before, response).every(
    (manager) => manager === FIELD_MANAGER,
  )
  return wasOnlyWriter
    ? withChangedFields(owned, stablePayloadOf(before), stablePayloadOf(response))
    : owned
}
