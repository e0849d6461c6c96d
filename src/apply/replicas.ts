// Decides which replica count to send, so that a deploy never resets an autoscaled workload.
import { digMap, digNumber } from '../model/json.js'
import type { KubeObject, ManagedFieldsEntry } from '../model/object.js'
import { isOurApply, ownersOf } from '../ownership/field-managers.js'
import { isKubectl } from '../ownership/roles.js'
import type { ObjectSnapshot } from '../plan/plan.js'

export type Autoscaling = Pick<ObjectSnapshot, 'autoscaled' | 'scalesToZero'>

export function replicasOf(object?: KubeObject): number | undefined {
  return digNumber(object, 'spec', 'replicas')
}

/** Sets `spec.replicas`, or removes the field if `replicas` is undefined. */
export function withReplicas(object: KubeObject, replicas: number | undefined): KubeObject {
  const { replicas: current, ...spec } = digMap(object, 'spec')
  if (replicas === current) return object
  return { ...object, spec: replicas === undefined ? spec : { ...spec, replicas } }
}

/**
 * `hasAutoscaler` comes from listing the autoscalers, and is undefined without permission to list
 * them. The workload then counts as autoscaled if a controller has written to its scale subresource.
 */
export function isAutoscaled(live: KubeObject, hasAutoscaler: boolean | undefined): boolean {
  return (
    hasAutoscaler ??
    replicaOwnersOf(live).some((owner) => owner.subresource === 'scale' && isController(owner))
  )
}

/**
 * Keeps the live replica count of an autoscaled workload. Sending the manifest's count would reset
 * it. Sending no count also resets it, if kube-rollout is the field's only owner.
 */
export function withLiveReplicas(
  object: KubeObject,
  live: KubeObject,
  { autoscaled: hasAutoscaler, scalesToZero }: Autoscaling,
): KubeObject {
  const liveReplicas = replicasOf(live)
  if (liveReplicas === undefined) return object
  const owners = replicaOwnersOf(live)
  // People remove the count from a manifest to hand it to an autoscaler, which may not have scaled yet.
  const mayBeHandedOver =
    hasAutoscaler === undefined && replicasOf(object) === undefined && owners.some(isOurApply)
  if (!isAutoscaled(live, hasAutoscaler) && !mayBeHandedOver) return object
  // If a controller owns the field, omitting it keeps its value. A value that we sent could be stale.
  if (owners.some(isController)) return withReplicas(object, undefined)
  // A plain HPA ignores a workload that a person scaled to zero, so the manifest's count applies.
  return liveReplicas === 0 && !scalesToZero ? object : withReplicas(object, liveReplicas)
}

/** Copies an autoscaled replica count from a deleted object to the object that replaces it. */
export function withInheritedReplicas(
  object: KubeObject,
  deleted: KubeObject,
  { autoscaled, scalesToZero }: Autoscaling,
): KubeObject {
  const replicas = replicasOf(deleted)
  const isKept = replicas === 0 ? scalesToZero : replicas && isAutoscaled(deleted, autoscaled)
  return isKept ? withReplicas(object, replicas) : object
}

export function replicaOwnersOf(live: KubeObject): ManagedFieldsEntry[] {
  return ownersOf(live, ['f:spec', 'f:replicas'])
}

function isController(entry: ManagedFieldsEntry): boolean {
  return !isOurApply(entry) && !isKubectl(entry.manager)
}
