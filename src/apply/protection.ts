// The one rule for "this would delete data". Everything that deletes an object, or writes an earlier
// version of it, asks here first. The functions are pure: `owned-pvcs.ts` reads what they need.
import { runsToCompletion } from '../health/kinds/pod.js'
import { dig, digList, digNumber, digString, type JsonMap, withField } from '../model/json.js'
import { CRD, type Pod } from '../model/kinds.js'
import { groupKindOf, type KubeObject } from '../model/object.js'
import { formatList } from '../model/text.js'
import { keysOfPath } from '../ownership/field-keys.js'
import { managedFieldsOf } from '../ownership/field-managers.js'
import { isKind, type ResolvedObject } from '../plan/plan.js'
import { findHelmKeepPolicy, findOptOut, hasPruneOptIn } from './protective-annotations.js'

/** A delete that a run is about to make. */
export interface Deletion {
  live: KubeObject
  /** The object as the manifests or a stored revision have it, if they do. */
  manifest?: KubeObject
  /** The default is a cascading delete. `Orphan` leaves the objects that `live` owns. */
  propagation?: 'Background' | 'Foreground' | 'Orphan'
  /** From `ownedPvcReader`. Without it, only the object's kind and spec are considered. */
  ownedPvcs?: readonly KubeObject[]
}

/** Why a delete must not be made. */
export interface DataProtection {
  /** What would be lost, to follow "would delete". */
  data: string
  /** The annotation that forbids the delete. Missing if the object only lacks the opt-in. */
  optOut?: string
}

/** An earlier version of an object, made safe to write over the live one. */
export interface SafeRestore {
  body: KubeObject
  /** The fields that keep their live value, such as `spec.replicas`. */
  keptFields: string[]
}

const STATEFUL_SET = 'StatefulSet.apps'
const SNAPSHOT_CONTENT = 'VolumeSnapshotContent.snapshot.storage.k8s.io'
const PVC_POLICY = 'persistentVolumeClaimRetentionPolicy'

/** The paths below `spec` of the fields that are either `Retain` or delete data. */
const RETENTION_FIELDS = new Map([
  [
    STATEFUL_SET,
    [
      [PVC_POLICY, 'whenDeleted'],
      [PVC_POLICY, 'whenScaled'],
    ],
  ],
  ['PersistentVolume', [['persistentVolumeReclaimPolicy']]],
  [SNAPSHOT_CONTENT, [['deletionPolicy']]],
])

/** The propagation policy makes no difference to these kinds. */
const DATA_BY_KIND = new Map([
  ['PersistentVolumeClaim', 'its data'],
  ['PersistentVolume', 'its data'],
  ['VolumeSnapshot.snapshot.storage.k8s.io', 'its data'],
  [SNAPSHOT_CONTENT, 'its data'],
  ['Namespace', 'every object in it'],
  [CRD, 'every object of its kind'],
])

/** Describes the data that a delete would take with it, whatever the annotations allow. */
export function dataLostBy({ live, propagation, ownedPvcs = [] }: Deletion): string | undefined {
  const ownData = DATA_BY_KIND.get(groupKindOf(live))
  if (ownData || propagation === 'Orphan') return ownData
  if (ownedPvcs.length > 0) {
    const names = ownedPvcs.map(({ metadata }) => metadata.name)
    return `its PVCs (${formatList(names, 3)})`
  }
  // The policy counts on its own, because listing PVCs needs a permission that the run may lack.
  const policy = digString(live, 'spec', PVC_POLICY, 'whenDeleted')
  return policy === 'Delete' && hasPvcs(live) ? 'its PVCs' : undefined
}

/**
 * Data may be deleted only if the object has `kube-rollout/prune: "true"`, in its manifest if it has
 * one, and neither the live object nor one of its PVCs says otherwise.
 */
export function findDataProtection(deletion: Deletion): DataProtection | undefined {
  const data = dataLostBy(deletion)
  if (!data) return undefined
  const { live, manifest, ownedPvcs = [] } = deletion
  const optOut = findOptOut('prune', manifest, live) ?? ownedPvcs.map(findPvcOptOut).find(Boolean)
  return optOut || !hasPruneOptIn(manifest ?? live) ? { data, optOut } : undefined
}

/** Returns why an object must not be deleted permanently, as pruning does, if there is a reason. */
export function findPruneProtection(deletion: Deletion): string | undefined {
  const { live, manifest } = deletion
  const protection = findDataProtection(deletion)
  const optOut = findOptOut('prune', manifest, live) ?? protection?.optOut
  if (optOut) return optOut
  if (protection) {
    return `a ${live.kind} needs \`kube-rollout/prune: "true"\`, because deleting it would delete ${protection.data}`
  }
  if (hasPruneOptIn(manifest ?? live)) return undefined
  const controller = live.metadata.ownerReferences?.find((owner) => owner.controller)
  return (
    findHelmKeepPolicy(manifest, live) ??
    (controller && `${controller.kind} ${controller.name} controls it`)
  )
}

/**
 * Whether rollbacks leave the object alone, because it opts out, or because restoring it could lose
 * data or run work twice. `live` is for a newer state than `before`.
 */
export function isExcludedFromRollback(
  object: ResolvedObject & { before?: KubeObject },
  live?: KubeObject,
): boolean {
  const { manifest, before } = object
  const isOneOffPod = isKind(object, 'Pod') && runsToCompletion(manifest.object as Pod)
  return (
    findOptOut('rollback', manifest.object, before, live) !== undefined ||
    isOneOffPod ||
    isKind(object, 'Job.batch', 'PersistentVolumeClaim', CRD)
  )
}

/**
 * A rollback never deletes data by a write, whatever the annotations allow. So it does not turn a
 * `Retain` policy back into one that deletes, and does not remove a StatefulSet's pods if their PVCs
 * would be deleted with them.
 */
export function withoutDataLoss(earlier: KubeObject, live: KubeObject): SafeRestore {
  const kind = groupKindOf(live)
  if (kind === STATEFUL_SET && !hasPvcs(live)) return { body: earlier, keptFields: [] }
  const policies = (RETENTION_FIELDS.get(kind) ?? []).filter(
    (path) =>
      dig(live, 'spec', ...path) === 'Retain' &&
      (dig(earlier, 'spec', ...path) ?? 'Retain') !== 'Retain',
  )
  const deletesOnScaleDown =
    kind === STATEFUL_SET &&
    dig(live, 'spec', PVC_POLICY, 'whenScaled') === 'Delete' &&
    // If the field is left out, another manager may keep it at `Delete`.
    dig(earlier, 'spec', PVC_POLICY, 'whenScaled') !== 'Retain'
  const paths = [...policies, ...(deletesOnScaleDown ? fieldsThatRemovePods(earlier, live) : [])]
  const body = paths.reduce<JsonMap>(
    (object, path) => withField(object, ['spec', ...path], dig(live, 'spec', ...path) ?? 0),
    earlier,
  )
  return { body: body as KubeObject, keptFields: paths.map((path) => `spec.${path.join('.')}`) }
}

/** A StatefulSet's pods have the ordinals from `ordinals.start`, and there are `replicas` of them. */
function fieldsThatRemovePods(earlier: KubeObject, live: KubeObject): string[][] {
  const field = (path: string[], fallback: number): { now: number; after: number } => {
    const now = digNumber(live, 'spec', ...path) ?? fallback
    // A field that is left out may go back to its default, unless only `scale` has set it.
    const mayReset = managedFieldsOf(live).some(
      ({ subresource, fieldsV1 }) =>
        !subresource && dig(fieldsV1, ...keysOfPath(['spec', ...path])),
    )
    return { now, after: digNumber(earlier, 'spec', ...path) ?? (mayReset ? fallback : now) }
  }
  const replicas = field(['replicas'], 1)
  const start = field(['ordinals', 'start'], 0)
  const keepsEveryPod =
    start.after <= start.now && start.after + replicas.after >= start.now + replicas.now
  if (keepsEveryPod || replicas.now === 0) return []
  return [
    ...(replicas.after < replicas.now ? [['replicas']] : []),
    ...(start.after === start.now ? [] : [['ordinals', 'start']]),
  ]
}

/** A custom resource with the same policy field may define its PVCs in any way. */
function hasPvcs(object: KubeObject): boolean {
  return (
    groupKindOf(object) !== STATEFUL_SET ||
    digList(object, 'spec', 'volumeClaimTemplates').length > 0
  )
}

function findPvcOptOut(pvc: KubeObject): string | undefined {
  const optOut = findOptOut('prune', pvc)
  return optOut && `PVC ${pvc.metadata.name} would be deleted with it, and ${optOut}`
}
