// Finds what deleting a namespace would take with it, apart from what Kubernetes and the release left there.
import pLimit from 'p-limit'
import { dataLostBy, findPruneProtection } from '../apply/protection.js'
import { stampedReleasesOf } from '../apply/stamps.js'
import type { Api } from '../cluster/api.js'
import type { ApiResource } from '../cluster/resource.js'
import { hookOf } from '../model/hook.js'
import { groupKindOf, type LiveObject, type ObjectRef } from '../model/object.js'
import { RELEASE_LABEL } from './store.js'

/** Everything in a namespace. */
export interface NamespaceContents {
  objects: LiveObject[]
  /** The kinds that were listed, as `groupKindOf` writes them. */
  kinds: string[]
}

const MAX_CONCURRENT_LISTS = 8

/** What Kubernetes, OpenShift and Istio put in every namespace. */
const STANDARD_OBJECTS = [
  'ServiceAccount/default',
  'ConfigMap/kube-root-ca.crt',
  'ConfigMap/openshift-service-ca.crt',
  'ConfigMap/istio-ca-root-cert',
]

export async function readNamespaceContents(
  api: Api,
  resources: readonly ApiResource[],
  namespace: string,
): Promise<NamespaceContents> {
  const listed = resources.filter(
    (resource) => !['Event', 'Event.events.k8s.io'].includes(groupKindOf(resource)),
  )
  const lists = await pLimit(MAX_CONCURRENT_LISTS).map(listed, (resource) =>
    api.list({ resource, namespace }),
  )
  return { objects: lists.flatMap(({ items }) => items), kinds: listed.map(groupKindOf) }
}

/** `releaseId` is `namespace/name`, and `members` are the objects that the release had. */
export function findForeignObjects(
  { objects, kinds }: NamespaceContents,
  releaseId: string,
  members: readonly ObjectRef[],
): LiveObject[] {
  const uids = new Set(objects.map(({ metadata }) => metadata.uid))

  // An owner in this namespace is either gone, or is itself checked. Data needs more than that.
  const followsItsOwners = (live: LiveObject): boolean => {
    const owners = live.metadata.ownerReferences ?? []
    return (
      owners.length > 0 &&
      owners.every((owner) => kinds.includes(groupKindOf(owner))) &&
      !(dataLostBy({ live }) && owners.some(({ uid }) => uids.has(uid)))
    )
  }
  // These have no owner reference, and are deleted a moment after their Service.
  const isEndpointsOfMember = ({ kind, metadata: { namespace, name } }: LiveObject): boolean =>
    kind === 'Endpoints' &&
    members.some(
      (each) => each.kind === 'Service' && each.namespace === namespace && each.name === name,
    )

  return objects.filter(
    (live) =>
      !live.metadata.deletionTimestamp &&
      !STANDARD_OBJECTS.includes(`${groupKindOf(live)}/${live.metadata.name}`) &&
      !isRecordOf(releaseId, live) &&
      !isUnprotectedHookOf(releaseId, live) &&
      !followsItsOwners(live) &&
      !isEndpointsOfMember(live),
  )
}

/** The record, a part of a revision, or the lock. */
function isRecordOf(releaseId: string, { type, metadata }: LiveObject): boolean {
  const id = [metadata.namespace, metadata.labels?.[RELEASE_LABEL]].join('/')
  return id === releaseId && typeof type === 'string' && type.startsWith('kube-rollout/')
}

function isUnprotectedHookOf(releaseId: string, live: LiveObject): boolean {
  return (
    hookOf(live) !== undefined &&
    stampedReleasesOf(live).join() === releaseId &&
    !findPruneProtection({ live })
  )
}
