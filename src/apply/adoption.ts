// Server-side apply removes a field that the manifest no longer has only if no other field manager
// owns it. Adoption moves the fields of an earlier `kubectl apply` to kube-rollout, by editing
// `managedFields`, so that the next apply can remove them.
import pRetry from 'p-retry'
import { type Api, FIELD_MANAGER, type ResourceRef } from '../cluster/api.js'
import { hasCode } from '../cluster/api-error.js'
import { LAST_APPLIED_ANNOTATION } from '../model/annotations.js'
import { dig, digMap, digString } from '../model/json.js'
import { isRollingWorkload } from '../model/kinds.js'
import type { KubeObject, LiveObject, ManagedFieldsEntry } from '../model/object.js'
import {
  fieldsPresentIn,
  type FieldSet,
  subtractFields,
  union,
  withoutField,
} from '../ownership/field-set.js'
import { isOurApply, managedFieldsOf } from '../ownership/field-managers.js'
import type { Settings } from '../settings/settings.js'

export type ConflictPolicy = Pick<Settings, 'forceConflicts'>

const MAX_ATTEMPTS = 8

export function isClientSideApply(
  { manager, operation }: ManagedFieldsEntry,
  live: KubeObject,
): boolean {
  // kubectl applied as `kubectl` before 1.19. Before 1.18 it had no manager name at all, and the
  // server calls the owner of such fields `before-first-apply`.
  const isOldKubectl =
    ['kubectl', 'before-first-apply'].includes(manager) &&
    live.metadata.annotations?.[LAST_APPLIED_ANNOTATION] !== undefined
  return operation === 'Update' && (manager === 'kubectl-client-side-apply' || isOldKubectl)
}

/**
 * Returns the field managers that kube-rollout replaces: those of `kubectl apply`. A server-side
 * `kubectl apply` after our first deploy is not one of them, because its user means to share the object.
 */
export function previousManagersOf(
  live: KubeObject | undefined,
  { forceConflicts }: ConflictPolicy,
): ManagedFieldsEntry[] {
  if (!live) return []
  const mayForce = forceConflicts !== 'never'
  const isFirstDeploy = !managedFieldsOf(live).some(isOurApply)
  return managedFieldsOf(live).filter((entry) => {
    if (entry.subresource) return false
    if (isClientSideApply(entry, live)) return mayForce || isFirstDeploy
    const isServerSideApply =
      entry.operation === 'Apply' && ['kubectl', 'kubectl-last-applied'].includes(entry.manager)
    return isServerSideApply && mayForce && isFirstDeploy
  })
}

/**
 * When a workload switches away from `RollingUpdate`, its defaulted `rollingUpdate` settings stay
 * and the server rejects the change. Returns the name of the strategy field if that would happen.
 */
export function staleStrategyField(desired: KubeObject, live: KubeObject): string | undefined {
  const field = desired.kind === 'Deployment' ? 'strategy' : 'updateStrategy'
  const type = digString(desired, 'spec', field, 'type') ?? 'RollingUpdate'
  const switchesType = type !== 'RollingUpdate' && type !== digString(live, 'spec', field, 'type')
  const hasLeftover =
    dig(live, 'spec', field, 'rollingUpdate') && !dig(desired, 'spec', field, 'rollingUpdate')
  return isRollingWorkload(desired) && switchesType && hasLeftover ? field : undefined
}

/**
 * Returns the `managedFields` that the object needs before `desired` is applied, with our entry
 * first. Returns undefined if there is nothing to adopt.
 */
export function adoptedManagedFields(
  desired: KubeObject,
  live: KubeObject,
  policy: ConflictPolicy,
): ManagedFieldsEntry[] | undefined {
  const ours = managedFieldsOf(live).find(isOurApply)
  const previous = previousManagersOf(live, policy)
  const { apiVersion } = ours ?? previous[0] ?? live
  // Field sets of different API versions cannot be merged.
  const adopted = previous.filter((entry) => entry.apiVersion === apiVersion)
  const strategy = staleStrategyField(desired, live)
  if (adopted.length === 0 && !strategy) return undefined

  const fieldSets = [ours?.fieldsV1 ?? {}, ...adopted.map((entry) => manifestFieldsOf(entry, live))]
  let others = managedFieldsOf(live).filter((entry) => entry !== ours && !adopted.includes(entry))
  if (strategy) {
    // Become the only owner of `rollingUpdate`, so that an apply without it removes it.
    const keys = Object.keys(digMap(live, 'spec', strategy, 'rollingUpdate'))
    const fields = { '.': {}, ...Object.fromEntries(keys.map((key) => [`f:${key}`, {}])) }
    fieldSets.push({ 'f:spec': { [`f:${strategy}`]: { 'f:rollingUpdate': fields } } })
    const path = ['f:spec', `f:${strategy}`, 'f:rollingUpdate']
    others = others.map((entry) => ({
      ...entry,
      fieldsV1: withoutField(entry.fieldsV1 ?? {}, path),
    }))
  }
  const identity = {
    manager: FIELD_MANAGER,
    operation: 'Apply',
    fieldsType: 'FieldsV1',
    apiVersion,
  } as const
  return [{ ...ours, ...identity, fieldsV1: union(...fieldSets) }, ...others]
}

/**
 * Returns the fields that a previous manager's manifest set. A client-side manager also owns
 * defaults and, on an old object, fields that controllers set. Those must not be adopted.
 */
function manifestFieldsOf(previous: ManagedFieldsEntry, live: KubeObject): FieldSet {
  const fields = withStringDataAsData(previous.fieldsV1 ?? {})
  const manifest = isClientSideApply(previous, live) ? lastAppliedManifest(live) : undefined
  if (!manifest) return fields
  const annotation = { 'f:metadata': { 'f:annotations': { [`f:${LAST_APPLIED_ANNOTATION}`]: {} } } }
  return union(fieldsPresentIn(fields, manifest), annotation)
}

/** A manager can own keys of a Secret's `stringData`, but the server stores those keys in `data`. */
export function withStringDataAsData(fields: FieldSet): FieldSet {
  const { 'f:stringData': keys, ...rest } = fields
  return keys ? union(rest, { 'f:data': keys }) : fields
}

/**
 * Takes ownership of the fields that applying `desired` must be able to remove. No value changes.
 * Returns the object afterwards, or undefined if it has been deleted.
 */
export function adoptFields(
  api: Api,
  ref: ResourceRef,
  objects: { desired: KubeObject; live: LiveObject },
  policy: ConflictPolicy,
  maxAttempts = MAX_ATTEMPTS,
): Promise<LiveObject | undefined> {
  return pRetry(
    async (attempt) => {
      const live = attempt === 1 ? objects.live : await api.get(ref)
      const managedFields = live && adoptedManagedFields(objects.desired, live, policy)
      if (!live || !managedFields) return live
      const { resourceVersion } = live.metadata
      return api.patch(ref, { metadata: { resourceVersion, managedFields } })
    },
    { retries: maxAttempts - 1, minTimeout: 0, shouldRetry: ({ error }) => hasCode(error, 409) },
  )
}

/** A dry run cannot include the adoption, so this removes the fields that adopting would remove. */
export function simulateAdoption(
  dryRunResult: LiveObject,
  before: LiveObject,
  policy: ConflictPolicy,
): KubeObject {
  const previous = previousManagersOf(before, policy).map(({ manager }) => manager)
  if (previous.length === 0) return dryRunResult
  const fieldsOwnedBy = (matches: (manager: string) => boolean): FieldSet =>
    union(
      ...managedFieldsOf(dryRunResult)
        .filter(({ manager }) => matches(manager))
        .map(({ fieldsV1 = {} }) => withStringDataAsData(fieldsV1)),
    )
  const removed = fieldsOwnedBy((manager) => previous.includes(manager))
  const kept = union(
    fieldsOwnedBy((manager) => !previous.includes(manager)),
    { 'f:metadata': { 'f:name': {} } },
  )
  return subtractFields(
    dryRunResult,
    removed,
    kept,
    lastAppliedManifest(before) ?? dryRunResult,
  ) as KubeObject
}

/** Returns the manifest that a client-side `kubectl apply` saved, with `stringData` keys also in `data`. */
function lastAppliedManifest({ metadata }: KubeObject): unknown {
  try {
    const manifest = digMap(JSON.parse(metadata.annotations?.[LAST_APPLIED_ANNOTATION] ?? ''))
    return { ...manifest, data: { ...digMap(manifest, 'data'), ...digMap(manifest, 'stringData') } }
  } catch {
    return undefined
  }
}
