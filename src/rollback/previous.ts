// Works out the body that undoes a write. It has only the fields that the write could have changed,
// so applying it does not take ownership of anyone else's fields.
import { type ConflictPolicy, planAdoption } from '../apply/adoption.js'
import type { Write } from '../apply/journal.js'
import { withoutDataLoss } from '../apply/protection.js'
import { isAutoscaled, replicasOf, withReplicas } from '../apply/replicas.js'
import { withAtomicStamp } from '../apply/stamps.js'
import { FIELD_MANAGER } from '../cluster/api.js'
import type { KubeObject, LiveObject } from '../model/object.js'
import {
  findControllerValues,
  withControllerValues,
  withoutAdditions,
} from '../ownership/controller-values.js'
import { extractFields, type FieldSet, union, withChangedFields } from '../ownership/field-set.js'
import {
  fieldsOf,
  findWritersSince,
  managedFieldsOf,
  ourFields,
} from '../ownership/field-managers.js'
import { stablePayloadOf, withLiveVolatileFields } from '../ownership/volatile-fields.js'

/** Returns what to apply over `live` to undo `write`. Applying it also removes the fields that the write added. */
export function previousBodyOf(
  policy: ConflictPolicy,
  write: Write,
  live?: LiveObject,
): KubeObject {
  const { change, response } = write
  const snapshot = extractWrittenFields(change.before, policy, write, live)
  if (!live) return snapshot
  const shared = withLiveControllerValues(snapshot, change.before ?? live, live)
  const previous = withLiveVolatileFields(shared, response ?? live, live) as KubeObject
  const { body } = withoutDataLoss(previous, live)
  const liveReplicas = replicasOf(live)
  if (replicasOf(snapshot) === undefined || liveReplicas === undefined) return body
  return isAutoscaled(live, change.autoscaled) ? withReplicas(body, liveReplicas) : body
}

/** Replaces what controllers had added to the snapshot with what they have added to `live`. */
function withLiveControllerValues(
  snapshot: KubeObject,
  before: LiveObject,
  live: LiveObject,
): KubeObject {
  const ownValues = withoutAdditions(snapshot, before)
  const values = findControllerValues(ownValues, live)
  const body = withControllerValues(ownValues, values)
  if (!values.some(({ additions }) => additions)) return body
  return withAtomicStamp(body, body, ourFields(live), values)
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
  const adoption = before && planAdoption(desired, before, policy, change.unremovableFields)
  const fromOthers = [...deleted, ...(adoption?.managedFields.slice(0, 1) ?? [])].map(fieldsOf)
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
