import { type ResourceRef, type Api, FIELD_MANAGER } from '../../cluster/api.js'
import { hasCode } from '../../cluster/api-error.js'
import {
  fieldsPresentIn,
  type FieldSet,
  subtract,
  union,
  withoutField,
} from '../../ownership/field-set.js'
import { isOurApply, managedFieldsOf } from '../../ownership/managers.js'
import { LAST_APPLIED_ANNOTATION } from '../../model/annotations.js'
import { dig, digMap, digString } from '../../model/json.js'
import { isRollingWorkload } from '../../model/kinds.js'
import type { KubeObject, LiveObject, ManagedFieldsEntry } from '../../model/object.js'
import type { Settings } from '../../settings/settings.js'

export type Policy = Pick<Settings, 'forceConflicts'>

export function isClientSide(
  { manager, operation }: ManagedFieldsEntry,
  live: KubeObject,
): boolean {
  // Before 1.19 kubectl applied under its plain name, and before 1.18 under none.
  const early =
    ['kubectl', 'before-first-apply'].includes(manager) &&
    live.metadata.annotations?.[LAST_APPLIED_ANNOTATION] !== undefined
  return operation === 'Update' && (manager === 'kubectl-client-side-apply' || early)
}

/**
 * The managers whose place we take: those of an earlier `kubectl apply`. While they own a field, it
 * stays though the file has dropped it. A server-side one that joins us later means to share the object.
 */
export function heirsOf(
  live: KubeObject | undefined,
  { forceConflicts }: Policy,
): ManagedFieldsEntry[] {
  if (!live) return []
  const [mayForce, isFirst] = [forceConflicts !== 'never', !managedFieldsOf(live).some(isOurApply)]
  return managedFieldsOf(live).filter((entry) => {
    const serverSide =
      entry.operation === 'Apply' && ['kubectl', 'kubectl-last-applied'].includes(entry.manager)
    if (entry.subresource) return false
    return isClientSide(entry, live) ? mayForce || isFirst : serverSide && mayForce && isFirst
  })
}

/** The strategy field whose `rollingUpdate`, left from before, would make the server refuse `desired`. */
export function staleStrategy(desired: KubeObject, live: KubeObject): string | undefined {
  const field = desired.kind === 'Deployment' ? 'strategy' : 'updateStrategy'
  const type = digString(desired, 'spec', field, 'type') ?? 'RollingUpdate'
  const switches = type !== 'RollingUpdate' && type !== digString(live, 'spec', field, 'type')
  const left =
    dig(live, 'spec', field, 'rollingUpdate') && !dig(desired, 'spec', field, 'rollingUpdate')
  return isRollingWorkload(desired) && switches && left ? field : undefined
}

/** The managers as they must be before `desired` is applied, ours first, if they are not so already. */
export function claimedManagers(
  desired: KubeObject,
  live: KubeObject,
  policy: Policy,
): ManagedFieldsEntry[] | undefined {
  const ours = managedFieldsOf(live).find(isOurApply)
  const apiVersion = (ours ?? heirsOf(live, policy)[0] ?? live).apiVersion
  // Field sets of different API versions cannot be merged.
  const heirs = heirsOf(live, policy).filter((entry) => entry.apiVersion === apiVersion)
  const strategy = staleStrategy(desired, live)
  if (heirs.length === 0 && !strategy) return undefined

  const sets = [ours?.fieldsV1 ?? {}, ...heirs.map((heir) => legacyOf(heir, live))]
  if (strategy) {
    const keys = Object.keys(digMap(live, 'spec', strategy, 'rollingUpdate'))
    const fields = { '.': {}, ...Object.fromEntries(keys.map((key) => [`f:${key}`, {}])) }
    sets.push({ 'f:spec': { [`f:${strategy}`]: { 'f:rollingUpdate': fields } } })
  }
  const entry = {
    manager: FIELD_MANAGER,
    operation: 'Apply',
    fieldsType: 'FieldsV1',
    apiVersion,
  } as const
  const others = managedFieldsOf(live)
    .filter((other) => other !== ours && !heirs.includes(other))
    .map((other) => {
      const path = ['f:spec', `f:${strategy ?? ''}`, 'f:rollingUpdate']
      return strategy ? { ...other, fieldsV1: withoutField(other.fieldsV1 ?? {}, path) } : other
    })
  return [{ ...ours, ...entry, fieldsV1: union(...sets) }, ...others]
}

/** What its file had. It also owns defaults and, on an old object, what controllers have set. */
function legacyOf(heir: ManagedFieldsEntry, live: KubeObject): FieldSet {
  const fields = withDataForStringData(heir.fieldsV1 ?? {})
  const written = isClientSide(heir, live) ? lastApplied(live) : undefined
  if (!written) return fields
  const record = { 'f:metadata': { 'f:annotations': { [`f:${LAST_APPLIED_ANNOTATION}`]: {} } } }
  return union(fieldsPresentIn(fields, written), record)
}

export function withDataForStringData(fields: FieldSet): FieldSet {
  const { 'f:stringData': keys, ...rest } = fields
  return keys ? union(rest, { 'f:data': keys }) : fields
}

/** Makes ours what `desired` must be able to remove. This changes no field's value. */
export async function claim(
  api: Api,
  address: ResourceRef,
  desired: KubeObject,
  known: LiveObject,
  policy: Policy,
  mostTries = 8,
): Promise<LiveObject | undefined> {
  let live: LiveObject | undefined = known
  for (let tries = 1; ; tries++) {
    const managedFields = live && claimedManagers(desired, live, policy)
    if (!live || !managedFields) return live
    try {
      return await api.patch(address, {
        metadata: { resourceVersion: live.metadata.resourceVersion, managedFields },
      })
    } catch (error) {
      if (!hasCode(error, 409) || tries === mostTries) throw error
      live = await api.get(address)
    }
  }
}

/** A dry run's result as it would be after the adoption, which a dry run cannot include. */
export function asAdopted(result: LiveObject, before: LiveObject, policy: Policy): KubeObject {
  const names = heirsOf(before, policy).map(({ manager }) => manager)
  if (names.length === 0) return result
  const fieldsOf = (heirs: boolean): FieldSet =>
    union(
      ...managedFieldsOf(result)
        .filter(({ manager }) => names.includes(manager) === heirs)
        .map(({ fieldsV1 = {} }) => withDataForStringData(fieldsV1)),
    )
  const kept = union(fieldsOf(false), { 'f:metadata': { 'f:name': {} } })
  return subtract(result, fieldsOf(true), kept, lastApplied(before) ?? result) as KubeObject
}

function lastApplied({ metadata }: KubeObject): unknown {
  try {
    const written = digMap(JSON.parse(metadata.annotations?.[LAST_APPLIED_ANNOTATION] ?? ''))
    return { ...written, data: { ...digMap(written, 'data'), ...digMap(written, 'stringData') } }
  } catch {
    return undefined
  }
}
