// Finds the Services in front of a Deployment, and narrows their selectors to one version's pods.
import type { Api, ResourceRef } from '../cluster/api.js'
import { PODS, REPLICA_SETS } from '../cluster/resource.js'
import { isPodFinished } from '../health/core/status.js'
import { CANDIDATE_LABEL, POD_TEMPLATE_HASH } from '../model/candidate.js'
import type { JsonMap } from '../model/json.js'
import type { Deployment, Pod, ReplicaSet, Service } from '../model/kinds.js'
import { formatLabels, matchesLabels, selectorOf } from '../model/labels.js'
import type { KubeObject } from '../model/object.js'

/** Which pods a Service selects: those that its manifest says, one stable version's, or a candidate's. */
export interface Narrowing {
  hash?: string
  candidate?: string
}

/** The selector without what `selectorPatchOf` adds to it. */
export function ownSelectorOf(service: KubeObject): JsonMap {
  const entries = Object.entries(selectorOf(service))
  return Object.fromEntries(
    entries.filter(([key]) => key !== CANDIDATE_LABEL && key !== POD_TEMPLATE_HASH),
  )
}

export function selects(service: KubeObject, labels: JsonMap): boolean {
  return matchesLabels(ownSelectorOf(service), labels)
}

export function narrowingOf({ spec }: Service): Narrowing {
  return { hash: spec?.selector?.[POD_TEMPLATE_HASH], candidate: spec?.selector?.[CANDIDATE_LABEL] }
}

export function selectorPatchOf({ hash, candidate }: Narrowing): object {
  const selector = { [POD_TEMPLATE_HASH]: hash ?? null, [CANDIDATE_LABEL]: candidate ?? null }
  return { spec: { selector } }
}

/** Whether narrowing the Service to one version of this Deployment would cut off no other workload. */
export async function selectsOnly(
  api: Api,
  service: Service,
  stable: ResourceRef,
): Promise<boolean> {
  const isForeign = (pod: Pod): boolean => {
    const { labels = {}, ownerReferences = [], deletionTimestamp } = pod.metadata
    if (deletionTimestamp || isPodFinished(pod) || labels[CANDIDATE_LABEL]) return false
    const replicaSet = `${stable.name}-${labels[POD_TEMPLATE_HASH] ?? ''}`
    return !ownerReferences.some(({ kind, name }) => kind === 'Job' || name === replicaSet)
  }
  const labelSelector = formatLabels(ownSelectorOf(service))
  const query = { resource: PODS, namespace: stable.namespace, labelSelector }
  return (await api.list(query, isForeign)).items.length === 0
}

/**
 * Returns the hash of the stable pods. It is undefined during a rollout, because a Service that is
 * pinned to either version could lose all its endpoints.
 */
export async function findStableHash(api: Api, stable: ResourceRef): Promise<string | undefined> {
  const deployment: Deployment | undefined = await api.get(stable)
  if (!deployment || !hasOneVersion(deployment)) return undefined
  const isInUse = ({ metadata, spec }: ReplicaSet): boolean =>
    spec?.replicas !== 0 &&
    (metadata.ownerReferences ?? []).some(({ uid }) => uid === deployment.metadata.uid)
  const labelSelector = formatLabels(deployment.spec?.selector.matchLabels ?? {})
  const query = { resource: REPLICA_SETS, namespace: stable.namespace, labelSelector }
  const { items } = await api.list(query, isInUse)
  return items.length === 1 ? items[0]?.metadata.labels?.[POD_TEMPLATE_HASH] : undefined
}

function hasOneVersion({ metadata, status = {} }: Deployment): boolean {
  const { observedGeneration, replicas, updatedReplicas, availableReplicas = 0 } = status
  const isObserved = observedGeneration === metadata.generation
  return isObserved && replicas === updatedReplicas && availableReplicas > 0
}
