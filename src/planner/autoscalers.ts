// Finds out whether an autoscaler sets a workload's replica count.
import memoize from 'memoize'
import { type Autoscaling, replicaOwnersOf, replicasOf } from '../apply/replicas.js'
import type { Api } from '../cluster/api.js'
import { ignoreCodes } from '../cluster/api-error.js'
import { type ApiResource, AUTOSCALERS } from '../cluster/resource.js'
import { dig, digString } from '../model/json.js'
import { isCustomResource } from '../model/kinds.js'
import { groupKindOf, type KubeObject } from '../model/object.js'
import { isOurApply } from '../ownership/field-managers.js'
import {
  type ExistingObject,
  isKind,
  type ObjectSnapshot,
  resolvedObject,
  type ResolvedObject,
} from '../plan/plan.js'

const SCALED_OBJECT = 'ScaledObject.keda.sh'
const AUTOSCALER_KINDS = ['HorizontalPodAutoscaler.autoscaling', SCALED_OBJECT]
const SCALABLE_KINDS = [
  'Deployment.apps',
  'StatefulSet.apps',
  'ReplicaSet.apps',
  'ReplicationController',
]

const SCALED_OBJECTS: ApiResource = {
  apiVersion: 'keda.sh/v1alpha1',
  kind: 'ScaledObject',
  plural: 'scaledobjects',
  namespaced: true,
}

/** Returns a function that finds the autoscaling of one of `objects`, and shares its requests with the others. */
export function autoscalingReader(
  api: Api,
  objects: readonly ResolvedObject[],
): (object: ResolvedObject, live: Promise<KubeObject | undefined>) => Promise<Autoscaling> {
  const planned = objects.filter(isAutoscaler).map(({ manifest }) => manifest.object)
  /** Returns undefined if the kind cannot be listed. */
  const list = memoize(
    async (resource: ApiResource, namespace: string) =>
      (await api.list({ resource, namespace }).catch(ignoreCodes(403, 404)))?.items,
    { cacheKey: ([{ kind }, namespace]) => `${kind}/${namespace}` },
  )

  return async (object, live) => {
    const { namespace } = object.ref
    const isCustom = isCustomResource(object.manifest.object) && namespace !== ''
    if (!isCustom && !isKind(object, ...SCALABLE_KINDS)) return { autoscaled: false }

    const [hpas, before] = await Promise.all([list(AUTOSCALERS, namespace), live])
    const found = autoscalingOf(object, [...planned, ...(hpas ?? [])])
    if (found) return found
    // KEDA deletes its HPA while it is paused.
    const mayBePaused = before !== undefined && wasScaledByOthers(before)
    const scaledObjects = mayBePaused ? await list(SCALED_OBJECTS, namespace) : []
    return autoscalingOf(object, scaledObjects ?? []) ?? { autoscaled: hpas && false }
  }
}

/** Returns undefined if none of the autoscalers targets the object. */
export function autoscalingOf(
  object: ResolvedObject,
  autoscalers: readonly KubeObject[],
): Autoscaling | undefined {
  const own = autoscalers.filter((autoscaler) => hasScaleTarget(autoscaler, object))
  return own.length > 0 ? { autoscaled: true, scalesToZero: own.some(scalesToZero) } : undefined
}

/** Whether one of `objects` is an autoscaler of the workload. */
export function isScaledByOneOf(
  objects: readonly ExistingObject[],
  workload: ResolvedObject,
): boolean {
  return objects.filter(isAutoscaler).some(({ live }) => hasScaleTarget(live, workload))
}

/** Returns the workloads whose manifests set another replica count than a deleted autoscaler has left. */
export function workloadsLeftScaledBy(
  deleted: readonly ExistingObject[],
  objects: readonly ObjectSnapshot[],
): ResolvedObject[] {
  return objects
    .filter((object) => isScaledByOneOf(deleted, object))
    .filter(
      ({ manifest, before }) =>
        ![undefined, replicasOf(before)].includes(replicasOf(manifest.object)),
    )
    .map(({ ref, manifest }) =>
      // Setting the count needs no second recreation.
      resolvedObject(ref, {
        ...manifest,
        directives: { ...manifest.directives, recreate: undefined },
      }),
    )
}

function isAutoscaler(object: ResolvedObject): boolean {
  return isKind(object, ...AUTOSCALER_KINDS)
}

function hasScaleTarget(autoscaler: KubeObject, { ref, manifest }: ResolvedObject): boolean {
  const target = (field: string): string =>
    digString(autoscaler, 'spec', 'scaleTargetRef', field) ?? ''
  const kind = groupKindOf({
    apiVersion: target('apiVersion') || manifest.object.apiVersion,
    // Only a ScaledObject may omit the kind.
    kind: target('kind') || 'Deployment',
  })
  const hasSameName = target('name') === ref.name && autoscaler.metadata.namespace === ref.namespace
  return hasSameName && kind === groupKindOf(manifest.object)
}

/** KEDA scales between zero and one by itself, and labels the HPA that it creates for the rest. */
function scalesToZero(autoscaler: KubeObject): boolean {
  const labels = autoscaler.metadata.labels ?? {}
  return (
    groupKindOf(autoscaler) === SCALED_OBJECT ||
    labels['app.kubernetes.io/managed-by'] === 'keda-operator' ||
    'scaledobject.keda.sh/name' in labels ||
    dig(autoscaler, 'spec', 'minReplicas') === 0
  )
}

function wasScaledByOthers(live: KubeObject): boolean {
  const owners = replicaOwnersOf(live)
  // Scaling to zero leaves the field without an owner.
  return replicasOf(live) === 0
    ? !owners.some(isOurApply)
    : owners.some(({ subresource }) => subresource === 'scale')
}
