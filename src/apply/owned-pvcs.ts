// Finds the PVCs that the garbage collector would delete with an object.
import memoize from 'memoize'
import type { Api } from '../cluster/api.js'
import { ignoreCodes } from '../cluster/api-error.js'
import { type ApiResource, PVCS, STATEFUL_SETS } from '../cluster/resource.js'
import { dig, digList, digString } from '../model/json.js'
import { isCustomResource } from '../model/kinds.js'
import { groupKindOf, type KubeObject, type LiveObject } from '../model/object.js'

/**
 * Returns a function that reads the PVCs that an object owns, directly or through an operator's
 * StatefulSets. It lists each namespace once, and finds none without permission to list.
 */
export function ownedPvcReader(api: Api): (owner: KubeObject) => Promise<LiveObject[]> {
  const listOwned = (resource: ApiResource): ((namespace: string) => Promise<LiveObject[]>) =>
    memoize(async (namespace: string) => {
      const list = await api
        .list({ resource, namespace }, ({ metadata }) => metadata.ownerReferences !== undefined)
        .catch(ignoreCodes(403))
      return list?.items ?? []
    })
  const pvcsIn = listOwned(PVCS)
  const statefulSetsIn = listOwned(STATEFUL_SETS)

  return async (owner) => {
    const { namespace = '' } = owner.metadata
    const isCustom = isCustomResource(owner)
    // A cluster-scoped owner takes a list of the whole cluster, and only an operator's kind is worth that.
    if (!namespace && !isCustom) return []
    const [pvcs, statefulSets] = await Promise.all([
      pvcsIn(namespace),
      isCustom ? statefulSetsIn(namespace) : [],
    ])
    return pvcsOwnedBy(owner, pvcs, statefulSets)
  }
}

export function pvcsOwnedBy(
  owner: KubeObject,
  pvcs: readonly LiveObject[],
  statefulSets: readonly LiveObject[],
): LiveObject[] {
  const owners = [owner, ...statefulSets.filter((statefulSet) => isOwnedBy(statefulSet, owner))]
  return pvcs.filter(
    (pvc) => owners.some((each) => isOwnedBy(pvc, each)) && !isEphemeralVolumeOf(owner, pvc),
  )
}

function isOwnedBy({ metadata }: KubeObject, owner: KubeObject): boolean {
  return metadata.ownerReferences?.some(({ uid }) => uid === owner.metadata.uid) ?? false
}

/** Such a PVC is scratch space that is meant to end with its pod. */
function isEphemeralVolumeOf(pod: KubeObject, pvc: KubeObject): boolean {
  return (
    groupKindOf(pod) === 'Pod' &&
    digList(pod, 'spec', 'volumes').some(
      (volume) =>
        dig(volume, 'ephemeral') !== undefined &&
        pvc.metadata.name === `${pod.metadata.name}-${digString(volume, 'name') ?? ''}`,
    )
  )
}
