// Reasons to keep an object that was removed from the manifests, instead of pruning it.
import { findPruneProtection, isExcludedFromRollback } from '../apply/protection.js'
import type { ResourceRef } from '../cluster/api.js'
import { qualifiedName } from '../cluster/resource.js'
import { findConfigReferences } from '../health/core/config-references.js'
import { findPodSpecPaths } from '../manifests/containers.js'
import { dig, digList, digString } from '../model/json.js'
import { CRD } from '../model/kinds.js'
import { type KubeObject, objectIdOf } from '../model/object.js'
import type { Mode } from '../model/outcome.js'
import { displayName, type ExistingObject, isKind, type ResolvedObject } from '../plan/plan.js'

/** Returns why the object's own kind, annotations or owner protect it from pruning, if they do. */
export function findOwnProtection(object: ExistingObject, mode: Mode): string | undefined {
  if (mode === 'rollback' && isExcludedFromRollback(object)) return 'it is excluded from rollbacks'
  return findPruneProtection({ live: object.live })
}

/** Returns a function that says why one of the `remaining` objects needs an object, if one does. */
export function dependentFinder(
  remaining: readonly ResolvedObject[],
): (object: ResolvedObject) => string | undefined {
  const users = new Map(
    remaining.flatMap((user) =>
      podDependenciesOf(user.manifest.object).map(({ kind, name = '' }) => [
        objectIdOf({ apiVersion: 'v1', kind, namespace: user.ref.namespace, name }),
        user,
      ]),
    ),
  )
  return (object) => {
    const contained = remaining.find(({ ref }) => deletionCascadesTo(object, ref))
    if (contained) return `deleting it would also delete ${displayName(contained)}`
    const user = users.get(object.id)
    return user && `${displayName(user)} still uses it`
  }
}

function deletionCascadesTo(object: ResolvedObject, { namespace, resource }: ResourceRef): boolean {
  const { name } = object.ref
  return (
    (isKind(object, 'Namespace') && name === namespace) ||
    (isKind(object, CRD) && name === qualifiedName(resource))
  )
}

/**
 * Returns the objects that a workload's pods need in order to start. Running pods keep working
 * without them, so the deploy would complete, and only the next pod would fail.
 */
function podDependenciesOf(workload: KubeObject): { kind: string; name?: string }[] {
  return findPodSpecPaths(workload).flatMap((path) => {
    const podSpec = dig(workload, ...path)
    return [
      ...findConfigReferences(podSpec).filter(
        (use) => dig(podSpec, ...use.path.slice(0, -1), 'optional') !== true,
      ),
      { kind: 'ServiceAccount', name: digString(podSpec, 'serviceAccountName') },
      ...digList(podSpec, 'imagePullSecrets').map((secret) => ({
        kind: 'Secret',
        name: digString(secret, 'name'),
      })),
      ...digList(podSpec, 'volumes').map((volume) => ({
        kind: 'PersistentVolumeClaim',
        name: digString(volume, 'persistentVolumeClaim', 'claimName'),
      })),
    ]
  })
}
