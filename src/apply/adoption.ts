// Server-side apply removes a field that the manifest no longer has only if no other field manager
// owns it. Adoption moves the fields of earlier deploy tools to kube-rollout, by editing
// `managedFields`, so that the next apply can remove them.
import { FIELD_MANAGER } from '../cluster/api.js'
import { LAST_APPLIED_ANNOTATION } from '../model/annotations.js'
import { dig, digMap, digString } from '../model/json.js'
import { isRollingWorkload } from '../model/kinds.js'
import type { KubeObject, ManagedFieldsEntry } from '../model/object.js'
import { type FieldKeys, formatField, keysOfPath, valueAt } from '../ownership/field-keys.js'
import {
  createApplyEntry,
  fieldsOf,
  fieldsOfAll,
  isOurApply,
  lastAppliedManifest,
  managedFieldsOf,
  ourFields,
  wasAppliedByUs,
} from '../ownership/field-managers.js'
import {
  type FieldSet,
  hasField,
  leavesOf,
  onlyField,
  union,
  withoutField,
} from '../ownership/field-set.js'
import { findLeftovers, isBookkeeping, type Leftover } from '../ownership/leftovers.js'
import {
  entriesWithRole,
  isClientSideApply,
  isHelm,
  isKubectl,
  UNKNOWN_MANAGER,
} from '../ownership/roles.js'
import type { Settings } from '../settings/settings.js'
import { takesOverFromHelm, withHelmMetadataSetAside } from './helm-ownership.js'

export type ConflictPolicy = Pick<Settings, 'forceConflicts' | 'takeOver'>

export interface Adoption {
  /** What to store before the apply. Our entry is first. */
  managedFields: ManagedFieldsEntry[]
  /** The adopted fields that are not in the manifest, and that the apply therefore removes. */
  leftovers: Leftover[]
}

/** Returns the deploy tools that kube-rollout replaces under this policy. */
export function previousManagersOf(
  live: KubeObject,
  desired: KubeObject,
  policy: ConflictPolicy,
): ManagedFieldsEntry[] {
  const { forceConflicts } = policy
  const isFirstDeploy = !wasAppliedByUs(live)
  return entriesWithRole(live, desired, 'deploy-tool').filter((entry) => {
    if (isHelm(entry.manager) && takesOverFromHelm(live, desired, policy)) return true
    if (forceConflicts === 'never') return isFirstDeploy && isClientSideApply(entry, live)
    return forceConflicts === 'always' || isKubectl(entry.manager)
  })
}

/** Returns undefined if there is nothing to adopt before `desired` is applied. */
export function planAdoption(
  desired: KubeObject,
  found: KubeObject,
  policy: ConflictPolicy,
  unremovableFields: readonly string[] = [],
): Adoption | undefined {
  const live = takesOverFromHelm(found, desired, policy)
    ? withHelmMetadataSetAside(found, desired)
    : found
  const previous = previousManagersOf(live, desired, policy)
  const strategy = staleStrategyField(desired, live)
  if (previous.length === 0 && !strategy) return undefined

  const ours = managedFieldsOf(live).find(isOurApply)
  const others = managedFieldsOf(live).filter(
    (entry) => entry !== ours && !previous.includes(entry),
  )
  const othersFields = fieldsOfAll(others)
  const splits = previous.map((entry) =>
    splitEntry(entry, live, findLeftovers(live, desired, entry, othersFields), unremovableFields),
  )
  const adopted = splits.map(({ adoptedFields }) => adoptedFields)
  const movesFields = live !== found || adopted.some((fields) => leavesOf(fields).length > 0)
  if (!strategy && !movesFields) return undefined

  const rests = splits.flatMap(({ rest }) => rest ?? [])
  const keptFields = fieldsOfAll(rests)
  let remaining = [...rests, ...others]
  if (strategy) {
    // Become the only owner of `rollingUpdate`, so that an apply without it removes it.
    const keys = keysOfPath(['spec', strategy, 'rollingUpdate'])
    const settings = Object.keys(digMap(valueAt(live, keys))).map((name) => `f:${name}`)
    adopted.push(...['.', ...settings].map((key) => onlyField({}, [...keys, key])))
    remaining = remaining.map((entry) => ({
      ...entry,
      fieldsV1: withoutField(fieldsOf(entry), keys),
    }))
  }
  // Field names can differ between API versions, and the server converts from the entry's version.
  const { apiVersion } = ours ?? previous[0] ?? live
  const ourEntry = createApplyEntry(FIELD_MANAGER, apiVersion, union(ourFields(live), ...adopted))
  return {
    managedFields: [{ ...ours, ...ourEntry }, ...remaining],
    leftovers: splits
      .flatMap(({ removed }) => removed)
      .filter(({ keys }) => !hasField(keptFields, keys)),
  }
}

/** Divides a previous manager's entry into the fields that move to us and those that stay with it. */
function splitEntry(
  entry: ManagedFieldsEntry,
  live: KubeObject,
  leftovers: readonly Leftover[],
  unremovableFields: readonly string[],
): { adoptedFields: FieldSet; rest?: ManagedFieldsEntry; removed: Leftover[] } {
  const lastApplied = isClientSideApply(entry, live) ? lastAppliedManifest(live) : undefined
  const wasNeverApplied = (keys: FieldKeys): boolean =>
    lastApplied !== undefined && valueAt(lastApplied, keys) === undefined
  const stays = ({ keys }: Leftover): boolean =>
    keys.at(-1) !== `f:${LAST_APPLIED_ANNOTATION}` &&
    (isBookkeeping(keys) ||
      isSetByHand(entry, keys) ||
      unremovableFields.includes(formatField(keys)) ||
      // The unknown manager also owns what controllers and people have set.
      (entry.manager === UNKNOWN_MANAGER && wasNeverApplied(keys)))
  // This default depends on the image tag at the time, so setting it again could replace the pods.
  const losesOwner = ({ keys }: Leftover): boolean =>
    keys.at(-1) === 'f:imagePullPolicy' && wasNeverApplied(keys)

  const fields = fieldsOf(entry)
  const notAdopted = leftovers.filter((leftover) => stays(leftover) || losesOwner(leftover))
  const kept = notAdopted.filter((leftover) => !losesOwner(leftover))
  const keptFields = union(...kept.map(({ keys }) => onlyField(fields, keys)))
  return {
    adoptedFields: [['f:status'], ...notAdopted.map(({ keys }) => keys)].reduce(
      withoutField,
      fields,
    ),
    rest: kept.length > 0 ? { ...entry, fieldsV1: keptFields } : undefined,
    removed: leftovers.filter((leftover) => !notAdopted.includes(leftover)),
  }
}

/** `kubectl create` often gets a credential or a replica count that is deliberately in no manifest. */
function isSetByHand({ manager }: ManagedFieldsEntry, keys: FieldKeys): boolean {
  return (
    manager === 'kubectl-create' && /^(data\.|binaryData\.|spec\.replicas$)/.test(formatField(keys))
  )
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
