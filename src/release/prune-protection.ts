// Keeps an object that was removed from the manifests, if something that stays still needs it.
import type { ResourceRef } from '../cluster/api.js'
import { qualifiedName } from '../cluster/resource.js'
import { CRD } from '../model/kinds.js'
import {
  displayName,
  type ExistingObject,
  idsOf,
  isKind,
  type ResolvedObject,
} from '../plan/plan.js'
import { dependenciesOf } from '../plan/dependencies.js'
import type { RunningWork } from './prune-running-work.js'

export interface KeptObject {
  object: ExistingObject
  reason: string
}

/** Returns those of `unprotected` that the `remaining` objects or running work need, directly or not. */
export function findNeededObjects(
  unprotected: readonly ExistingObject[],
  remaining: readonly ResolvedObject[],
  runningWork: readonly RunningWork[],
): KeptObject[] {
  const unprotectedIds = new Set(idsOf(unprotected))
  const reasons = new Map([
    ...runningWork
      .filter(({ lineage }) => !lineage.some((id) => unprotectedIds.has(id)))
      .flatMap(({ needs, reason }) => needs.map((id) => [id, reason] as const))
      .reverse(),
    ...remaining.flatMap((user) =>
      dependenciesOf(user.manifest.object, user.ref.namespace).map(
        (id) => [id, `${displayName(user)} still uses it`] as const,
      ),
    ),
  ])
  const needed = unprotected.flatMap((object) => {
    const contained = remaining.find(({ ref }) => deletionCascadesTo(object, ref))
    const reason = contained
      ? `deleting it would also delete ${displayName(contained)}`
      : reasons.get(object.id)
    return reason ? { object, reason } : []
  })
  if (needed.length === 0) return []

  // What is kept may need more, such as its Namespace, or a ServiceAccount's pull secret.
  const kept = needed.map(({ object }) => object)
  const others = unprotected.filter((object) => !kept.includes(object))
  return [...needed, ...findNeededObjects(others, kept, runningWork)]
}

function deletionCascadesTo(object: ResolvedObject, { namespace, resource }: ResourceRef): boolean {
  const { name } = object.ref
  return (
    (isKind(object, 'Namespace') && name === namespace) ||
    (isKind(object, CRD) && name === qualifiedName(resource))
  )
}
