import { type ResourceRef, toObjectRef } from '../../cluster/api.js'
import { qualifiedName } from '../../cluster/resource.js'
import { configUses } from '../../health/core/config-references.js'
import { podSpecPaths } from '../../manifests/images.js'
import { dig, digList, digString } from '../../model/json.js'
import { CRD, KINDS_HOLDING_DATA } from '../../model/kinds.js'
import { describeObject, objectIdOf, type KubeObject, type LiveObject } from '../../model/object.js'
import type { Mode } from '../../model/outcome.js'
import { isKind, type ResolvedObject } from '../members.js'
import { isNeverRestored } from '../rollback/decision.js'

/** A member that has left the set, as it is in the cluster. */
export interface Departed extends ResolvedObject {
  live: LiveObject
}

/** Why an object may not be pruned, whatever else is in the cluster. */
export function protectionOf(departed: Departed, mode: Mode): string | undefined {
  const { kind, metadata } = departed.live
  const { prune } = departed.manifest.directives
  if (prune === false) return 'it is marked `kube-rollout/prune: "false"`'
  if (mode === 'rollback' && isNeverRestored(departed)) return 'a rollback never touches it'
  if (prune) return undefined
  if (isKind(departed, ...KINDS_HOLDING_DATA)) {
    return `a ${kind} needs \`kube-rollout/prune: "true"\`, as deleting it can lose data`
  }
  if (metadata.annotations?.['helm.sh/resource-policy'] === 'keep') {
    return 'it is marked `helm.sh/resource-policy: keep`'
  }
  const controller = metadata.ownerReferences?.find((owner) => owner.controller)
  return controller && `${controller.kind} ${controller.name} controls it`
}

/** Gives a function that says why one of `staying` cannot do without an object, if one cannot. */
export function needsOf(
  staying: readonly ResolvedObject[],
): (departed: Departed) => string | undefined {
  const users = new Map(
    staying.flatMap(({ ref: address, manifest }) =>
      requiredBy(manifest.object).map(({ kind, name = '' }) => [
        objectIdOf({ apiVersion: 'v1', kind, namespace: address.namespace, name }),
        address,
      ]),
    ),
  )
  return (departed) => {
    const inside = staying.find(({ ref: address }) => contains(departed, address))
    if (inside) return `it would take along ${describeObject(toObjectRef(inside.ref))}`
    const user = users.get(objectIdOf(toObjectRef(departed.ref)))
    return user && `${describeObject(toObjectRef(user))} still uses it`
  }
}

function contains(departed: Departed, { namespace, resource }: ResourceRef): boolean {
  const { name } = departed.ref
  return (
    (isKind(departed, 'Namespace') && name === namespace) ||
    (isKind(departed, CRD) && name === qualifiedName(resource))
  )
}

/** Running pods do not miss these, so a deploy would complete, and the next pod would not start. */
function requiredBy(object: KubeObject): { kind: string; name?: string }[] {
  return podSpecPaths(object).flatMap((path) => {
    const pod = dig(object, ...path)
    return [
      ...configUses(pod).filter((use) => dig(pod, ...use.path.slice(0, -1), 'optional') !== true),
      { kind: 'ServiceAccount', name: digString(pod, 'serviceAccountName') },
      ...digList(pod, 'imagePullSecrets').map((each) => ({
        kind: 'Secret',
        name: digString(each, 'name'),
      })),
      ...digList(pod, 'volumes').map((each) => ({
        kind: 'PersistentVolumeClaim',
        name: digString(each, 'persistentVolumeClaim', 'claimName'),
      })),
    ]
  })
}
