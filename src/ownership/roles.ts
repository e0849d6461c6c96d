// Decides what kind of client a field manager is, because that decides what happens to its fields.
// Only kubectl and Helm are recognized by name. Any other manager is judged by what it owns.
import { FIELD_MANAGER } from '../cluster/api.js'
import { LAST_APPLIED_ANNOTATION } from '../model/annotations.js'
import type { KubeObject, ManagedFieldsEntry } from '../model/object.js'
import { type FieldKeys, keysOfAnnotation, valueAt } from './field-keys.js'
import {
  fieldsOf,
  fieldsOfAll,
  managedFieldsOf,
  ourFields,
  wasAppliedByUs,
} from './field-managers.js'
import { hasField, leavesOf } from './field-set.js'
import { isPlaceholder } from './placeholders.js'

/**
 * - `deploy-tool` wrote the whole object from a manifest. Its fields can move to kube-rollout.
 * - `manual` is a person's edit. Its fields stay, and are named in a warning.
 * - `controller` keeps its fields.
 */
export type ManagerRole = 'ours' | 'deploy-tool' | 'manual' | 'controller'

/** The server's name for the owner of all fields that were set before it tracked an object's fields. */
export const UNKNOWN_MANAGER = 'before-first-apply'

/** Plain `kubectl` is a server-side apply or a `rollout undo`. */
const KUBECTL_DEPLOY_MANAGER =
  /^kubectl($|-(client-side-apply|last-applied|replace|create|expose|run|autoscale)$)/

const LAST_APPLIED = keysOfAnnotation(LAST_APPLIED_ANNOTATION)

export function roleOf(
  entry: ManagedFieldsEntry,
  live: KubeObject,
  manifest: KubeObject,
): ManagerRole {
  const { manager, subresource } = entry
  if (manager === FIELD_MANAGER) return 'ours'
  if (subresource) return isKubectl(manager) && subresource !== 'status' ? 'manual' : 'controller'
  if (isClientSideApply(entry, live) || KUBECTL_DEPLOY_MANAGER.test(manager)) return 'deploy-tool'
  if (isKubectl(manager)) return 'manual'
  const isDeployTool =
    isHelm(manager) || (!isOperator(manager, live) && ownsWholeManifest(entry, live, manifest))
  return isDeployTool ? 'deploy-tool' : 'controller'
}

/** Returns the object's entries that have one of these roles. */
export function entriesWithRole(
  live: KubeObject,
  manifest: KubeObject,
  ...roles: ManagerRole[]
): ManagedFieldsEntry[] {
  return managedFieldsOf(live).filter((entry) => roles.includes(roleOf(entry, live, manifest)))
}

/** kubectl had no manager name before 1.18, so the unknown manager counts too. */
export function isKubectl(manager: string): boolean {
  return /^kubectl($|-)/.test(manager) || manager === UNKNOWN_MANAGER
}

/** Whether the manager is `kubectl apply`, client-side or server-side, of any version. */
export function isKubectlApply(manager: string): boolean {
  return (
    /^kubectl($|-(client-side-apply|last-applied)$)/.test(manager) || manager === UNKNOWN_MANAGER
  )
}

/** An upgrade by Helm 3 owns only the fields that it changed, so it looks just like a controller. */
export function isHelm(manager: string): boolean {
  return /^helm($|[-.\d])/.test(manager)
}

export function isClientSideApply(
  { manager, operation }: ManagedFieldsEntry,
  live: KubeObject,
): boolean {
  // kubectl applied as `kubectl` before 1.19.
  const isOldKubectl =
    ['kubectl', UNKNOWN_MANAGER].includes(manager) && valueAt(live, LAST_APPLIED) !== undefined
  return operation === 'Update' && (manager === 'kubectl-client-side-apply' || isOldKubectl)
}

/** A field manager that owns the object's status or finalizers is assumed to be its operator. */
export function isOperator(name: string, live: KubeObject): boolean {
  return managedFieldsOf(live).some(
    ({ manager, fieldsV1 = {} }) =>
      manager === name &&
      (hasField(fieldsV1, ['f:status']) || hasField(fieldsV1, ['f:metadata', 'f:finalizers'])),
  )
}

/**
 * Whether the entry owns kubectl's copy of the manifest, or most of the values that the manifest
 * sets. Values that controllers commonly write do not count in its favor.
 */
function ownsWholeManifest(
  entry: ManagedFieldsEntry,
  live: KubeObject,
  manifest: KubeObject,
): boolean {
  const fields = fieldsOf(entry)
  if (hasField(fields, LAST_APPLIED)) return true
  const others = managedFieldsOf(live).filter(({ subresource }) => !subresource)
  const manifestValues = leavesOf(fieldsOfAll(others)).filter(
    (keys) => isScalar(valueAt(manifest, keys)) && !keys.includes('f:annotations'),
  )
  const owned = manifestValues.filter(
    (keys) =>
      hasField(fields, keys) && keys.at(-1) !== 'f:replicas' && !isPlaceholder(manifest, keys),
  )
  // A tool that applies the same manifest shares fields with us. A controller that changes them takes them.
  const hasOnlyChangedOurFields =
    wasAppliedByUs(live) && !owned.some((keys) => hasField(ourFields(live), keys))
  // A manifest without content only labels or annotates an object that this manager fills.
  const isOnlyLabelled =
    leavesOf(fields).some(isContent) &&
    !Object.keys(manifest).some((name) => isContent([`f:${name}`]))
  return owned.length > manifestValues.length / 2 && !hasOnlyChangedOurFields && !isOnlyLabelled
}

/** Anything but the fields that identify an object. `type` is a Secret's. */
function isContent([first = '']: FieldKeys): boolean {
  return !['f:apiVersion', 'f:kind', 'f:metadata', 'f:type'].includes(first)
}

function isScalar(value: unknown): boolean {
  return value !== undefined && typeof value !== 'object'
}
