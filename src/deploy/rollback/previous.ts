import { FIELD_MANAGER } from '../../cluster/api.js'
import { extract, type FieldSet, union, withChangedFields } from '../../ownership/field-set.js'
import {
  managedFieldsOf,
  ourFields,
  stablePayloadOf,
  withLiveVolatileFields,
  writersSince,
} from '../../ownership/managers.js'
import type { KubeObject, LiveObject } from '../../model/object.js'
import { claimedManagers, type Policy, withDataForStringData } from '../apply/adoption.js'
import { deletesClaims } from '../apply/recreate.js'
import { isAutoscaled, replicasOf, withReplicas } from '../apply/replicas.js'
import type { Written } from './decision.js'

/** What to apply over `live` to undo a write: that also takes away the fields which it added. */
export function previousOf(policy: Policy, written: Written, live?: LiveObject): KubeObject {
  const { change, applied } = written
  const previous = ourPartOf(change.before, policy, written, live)
  if (!live) return previous
  const adjusted = withLiveVolatileFields(previous, applied ?? live, live) as KubeObject
  const [then, now] = [replicasOf(previous), replicasOf(live)]
  if (then === undefined || now === undefined) return adjusted
  const losesData = now > then && deletesClaims(change.before ?? live, 'whenScaled')
  return losesData || isAutoscaled(live, change.autoscaled) ? withReplicas(adjusted, now) : adjusted
}

/** `object`, cut down to the fields that the write may have changed. */
export function ourPartOf(
  object: KubeObject | undefined,
  policy: Policy,
  written: Written,
  live?: LiveObject,
): KubeObject {
  const { apiVersion, kind, metadata } = written.change.desired
  const part = extract(object, fieldsOf(policy, written, live)) as Partial<KubeObject>
  return { ...part, apiVersion, kind, metadata: { ...part.metadata, name: metadata.name } }
}

function fieldsOf(policy: Policy, { change, applied }: Written, live?: LiveObject): FieldSet {
  const { before, desired, action } = change
  // Deleting it took everyone's fields with it.
  const lost =
    action === 'Recreated' ? managedFieldsOf(before).filter((each) => !each.subresource) : []
  const claimed = (before && claimedManagers(desired, before, policy)?.slice(0, 1)) ?? []
  const others = [...lost, ...claimed].map(({ fieldsV1 = {} }) => withDataForStringData(fieldsV1))
  const owned = union({ '.': {} }, ourFields(before), ourFields(applied ?? live), ...others)
  if (!before || !applied || action === 'Recreated') return owned
  // A write also moves fields that nobody owns: a Service that changes its type loses its node ports.
  const alone = writersSince(before, applied).every((name) => name === FIELD_MANAGER)
  return alone ? withChangedFields(owned, stablePayloadOf(before), stablePayloadOf(applied)) : owned
}
