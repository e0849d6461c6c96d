import { isOurApply, managedFieldsOf } from '../../ownership/managers.js'
import { dig, digMap, digNumber } from '../../model/json.js'
import type { KubeObject, ManagedFieldsEntry } from '../../model/object.js'

export function replicasOf(object?: KubeObject): number | undefined {
  return digNumber(object, 'spec', 'replicas')
}

export function withReplicas(object: KubeObject, replicas: number | undefined): KubeObject {
  const { replicas: asked, ...spec } = digMap(object, 'spec')
  if (replicas === asked) return object
  return { ...object, spec: replicas === undefined ? spec : { ...spec, replicas } }
}

/** `listed` is what the autoscalers say. Where they may not be listed, the field's owners tell. */
export function isAutoscaled(live: KubeObject, listed: boolean | undefined): boolean {
  return listed ?? ownersOf(live).some((each) => each.subresource === 'scale' && isMachine(each))
}

/** Keeps an autoscaled workload's count. Sending the file's would reset it, and so may sending none. */
export function withLiveReplicas(
  object: KubeObject,
  live: KubeObject | undefined,
  autoscaled: boolean | undefined,
): KubeObject {
  const replicas = replicasOf(live)
  if (!live || replicas === undefined) return object
  const owners = ownersOf(live)
  // A file drops its count to hand it to an autoscaler, which may not have moved yet.
  const handedOver =
    autoscaled === undefined && replicasOf(object) === undefined && owners.some(isOurApply)
  if (!isAutoscaled(live, autoscaled) && !handedOver) return object
  // Left out, a count that another manager owns stays, and cannot go stale on its way.
  if (owners.some(isMachine)) return withReplicas(object, undefined)
  // An autoscaler leaves alone what a person has scaled to zero, so only the file can bring it back.
  return replicas === 0 ? object : withReplicas(object, replicas)
}

/** For an object that is made anew in the place of `old`, and so inherits nothing by itself. */
export function withCarriedReplicas(
  object: KubeObject,
  old: KubeObject,
  autoscaled: boolean | undefined,
): KubeObject {
  const replicas = replicasOf(old)
  return replicas && isAutoscaled(old, autoscaled) ? withReplicas(object, replicas) : object
}

function ownersOf(live: KubeObject): ManagedFieldsEntry[] {
  return managedFieldsOf(live).filter(({ fieldsV1 }) => dig(fieldsV1, 'f:spec', 'f:replicas'))
}

function isMachine(entry: ManagedFieldsEntry): boolean {
  return !isOurApply(entry) && !entry.manager.startsWith('kubectl')
}
