// A dry run of an apply cannot show what happens to other managers' leftovers. Replacing the object
// without them can: the server rejects a removal that it does not allow, and sets defaults again.
import { isDeepStrictEqual } from 'node:util'
import type { Update } from '../../apply/update.js'
import type { Api } from '../../cluster/api.js'
import { ApiError } from '../../cluster/api-error.js'
import { digList, digMap, type JsonMap } from '../../model/json.js'
import { groupKindOf, type KubeObject, type LiveObject } from '../../model/object.js'
import { type FieldKeys, formatField, valueAt } from '../../ownership/field-keys.js'
import { withoutLeftovers } from '../../ownership/leftovers.js'
import type { DesiredObject } from '../../plan/plan.js'
import { type ExtraField, findExtraFields } from './extra-fields.js'
import { asRejection, dryRunCreate, dryRunReplace } from './requests.js'

export interface Removal {
  /** The object without the fields that can be removed. */
  preview: KubeObject
  unremovableFields: string[]
}

/** Each field takes one request when the removal of all of them is rejected. */
const MAX_FIELDS_TO_TRY = 100

/** Returns the object after both the adoption and the apply. `merged` is the result of the apply alone. */
export function previewAdoption(
  api: Api,
  object: DesiredObject,
  { live, body, adoption }: Update,
  merged: KubeObject,
): Promise<Removal> {
  const removed = (adoption?.leftovers ?? []).filter(
    ({ keys }) => valueAt(body, keys) === undefined && valueAt(merged, keys) !== undefined,
  )
  return previewRemoval(api, object, live, merged, removed)
}

/**
 * Returns the fields in which the updated object differs from one created from the manifest, and
 * those that the server does not allow removing.
 */
export async function findRemainingExtraFields(
  api: Api,
  object: DesiredObject,
  update: Update,
  { preview, unremovableFields }: Removal,
): Promise<{ extraFields: ExtraField[]; unremovableFields: string[] }> {
  const extraFields = findExtraFields(update, preview)
  const doubtful = extraFields.filter(
    ({ keys, isCertain }) => !isCertain && !unremovableFields.includes(formatField(keys)),
  )
  const removal = await previewRemoval(api, object, update.live, preview, doubtful)
  const isDefault = ({ keys }: ExtraField): boolean =>
    !removal.unremovableFields.includes(formatField(keys)) &&
    isDeepStrictEqual(valueAt(preview, keys), valueAt(removal.preview, keys))
  return {
    extraFields: extraFields.filter((field) => !doubtful.includes(field) || !isDefault(field)),
    unremovableFields: [...unremovableFields, ...removal.unremovableFields],
  }
}

async function previewRemoval(
  api: Api,
  object: DesiredObject,
  live: LiveObject,
  start: KubeObject,
  fields: readonly { keys: FieldKeys }[],
): Promise<Removal> {
  if (fields.length === 0) return { preview: start, unremovableFields: [] }
  const base = withoutNewNodePorts(start, [live, object.desired])
  const remove = (some: typeof fields): Promise<LiveObject | ApiError> =>
    dryRunReplace(api, object.ref, live, withoutLeftovers(base, some))
  const namesOf = (some: typeof fields): string[] => some.map(({ keys }) => formatField(keys))
  const removeNothing = { preview: start, unremovableFields: namesOf(fields) }

  const withoutAll = await remove(fields)
  if (!(withoutAll instanceof ApiError)) return { preview: withoutAll, unremovableFields: [] }
  // A manifest that is not valid on its own is a patch to someone else's object, whose fields must stay.
  const isPartial = await dryRunCreate(api, object).catch(asRejection)
  if (isPartial || fields.length > MAX_FIELDS_TO_TRY) return removeNothing

  const results = await Promise.all(fields.map((field) => remove([field])))
  const unremovable = fields.filter((_, index) => results[index] instanceof ApiError)
  const preview = await remove(fields.filter((field) => !unremovable.includes(field)))
  return preview instanceof ApiError
    ? removeNothing
    : { preview, unremovableFields: namesOf(unremovable) }
}

/** A node port that only the dry run has allocated would keep a Service's `type` from being removed. */
function withoutNewNodePorts(object: KubeObject, known: readonly KubeObject[]): KubeObject {
  if (groupKindOf(object) !== 'Service' || !digMap(object, 'spec').ports) return object
  const portsOf = (service: KubeObject): JsonMap[] =>
    digList(service, 'spec', 'ports').map((port) => digMap(port))
  const knownNodePorts = known.flatMap(portsOf).map(({ nodePort }) => nodePort)
  const ports = portsOf(object).map(({ nodePort, ...port }) =>
    nodePort !== undefined && knownNodePorts.includes(nodePort) ? { ...port, nodePort } : port,
  )
  return { ...object, spec: { ...digMap(object, 'spec'), ports } }
}
