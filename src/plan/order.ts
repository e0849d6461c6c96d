// The order in which objects are applied: by stage, and within a stage by kind. See docs/applying.md.
import { groupBy } from '../model/group-by.js'
import { CRD } from '../model/kinds.js'
import { isKind, type ResolvedObject } from './plan.js'
import { isWebhookConfiguration, webhookBackendsOf } from './webhooks.js'

/** Objects that are applied concurrently. */
export interface Batch<T> {
  stage: number
  objects: T[]
}

const DEFINITION_KINDS = ['Namespace', CRD]
const REFERENCED_KINDS = [
  ...['ResourceQuota', 'LimitRange', 'ServiceAccount', 'ConfigMap', 'Secret', 'PersistentVolume'],
  ...['Role.rbac.authorization.k8s.io', 'ClusterRole.rbac.authorization.k8s.io'],
  ...['PriorityClass.scheduling.k8s.io', 'RuntimeClass.node.k8s.io', 'StorageClass.storage.k8s.io'],
]
const BINDING_KINDS = [
  'PersistentVolumeClaim',
  'RoleBinding.rbac.authorization.k8s.io',
  'ClusterRoleBinding.rbac.authorization.k8s.io',
]
const NETWORK_KINDS = ['Service', 'NetworkPolicy.networking.k8s.io']

/**
 * Whether the object is applied before all stages, because it names no stage and others depend on
 * its kind. No stage waits for these objects: a PVC may bind only once a later stage uses it.
 */
export function precedesStages(object: ResolvedObject): boolean {
  const hasStage = object.manifest.directives.stage !== undefined
  return !hasStage && isKind(object, ...DEFINITION_KINDS, ...REFERENCED_KINDS, ...BINDING_KINDS)
}

export function stageOf({ manifest }: ResolvedObject): number {
  return manifest.directives.stage ?? 0
}

/** Groups objects into batches, ordered by stage and then by kind. */
export function batchesInApplyOrder<T extends ResolvedObject>(objects: readonly T[]): Batch<T>[] {
  const firstStage = objects.reduce((lowest, object) => Math.min(lowest, stageOf(object)), 0)
  // A webhook configuration that is applied before its backends would block other writes.
  const batchStageOf = (object: T): number =>
    precedesStages(object)
      ? firstStage
      : Math.max(stageOf(object), ...webhookBackendsOf(object, objects).map(stageOf))

  const hasWebhooks = objects.some(isWebhookConfiguration)
  return inOrderOf(objects, batchStageOf).flatMap(([stage, inStage]) =>
    batchesByKind(inStage, hasWebhooks).map((batch) => ({ stage, objects: batch })),
  )
}

/** Groups objects into batches by kind alone, so that each comes after the kinds that it depends on. */
export function batchesByKind<T extends ResolvedObject>(
  objects: readonly T[],
  hasWebhooks = objects.some(isWebhookConfiguration),
): T[][] {
  return inOrderOf(objects, (object) => rankOf(object, hasWebhooks)).map(([, batch]) => batch)
}

function inOrderOf<T>(objects: readonly T[], keyOf: (object: T) => number): [number, T[]][] {
  return [...groupBy(objects, (object) => [keyOf(object)])].sort(([a], [b]) => a - b)
}

function rankOf(object: ResolvedObject, hasWebhooks: boolean): number {
  // The token controller deletes a service account token Secret if its ServiceAccount does not exist yet.
  const isToken =
    isKind(object, 'Secret') &&
    object.manifest.object.type === 'kubernetes.io/service-account-token'
  if (isKind(object, ...DEFINITION_KINDS)) return 0
  if (isKind(object, ...BINDING_KINDS) || isToken) return 2
  if (isKind(object, ...REFERENCED_KINDS, ...NETWORK_KINDS)) return 1
  if (isWebhookConfiguration(object)) return 4
  // An operator's custom resources come after its webhooks, which may set their defaults.
  return object.ref.resource.definedInDeploy && hasWebhooks ? 5 : 3
}
