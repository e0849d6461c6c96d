// Plans deleting an object and creating it again, for `kube-rollout/recreate`.
import { ownedPvcReader } from '../../apply/owned-pvcs.js'
import { findDataProtection } from '../../apply/protection.js'
import { canAdoptPods, findUnchangedParts } from '../../apply/stateful-set.js'
import { isSuspendedByFailedRun } from '../../apply/suspended-job.js'
import type { Api } from '../../cluster/api.js'
import { manifestOf } from '../../manifests/directives.js'
import { withAnnotations } from '../../model/annotations.js'
import type { Manifest } from '../../model/manifest.js'
import type { LiveObject } from '../../model/object.js'
import type { Mode } from '../../model/outcome.js'
import { ProblemError } from '../../model/problem.js'
import { ATOMIC_STAMP } from '../../ownership/atomic-stamp.js'
import { type Change, type DesiredObject, locationOf } from '../../plan/plan.js'
import { dryRunCreate, type RequestCallbacks } from './requests.js'

export function mayRecreateOnImmutable(manifest: Manifest, live: LiveObject, mode: Mode): boolean {
  return (
    manifest.directives.recreate !== undefined ||
    isSuspendedByFailedRun(live) ||
    // The annotation may have come with the very change that a rollback undoes.
    (mode === 'rollback' && manifestOf(live).directives.recreate !== undefined)
  )
}

/** Validates the replacement. Throws if it is invalid, or if the delete would take data with it. */
export async function planRecreation(
  api: Api,
  object: DesiredObject,
  live: LiveObject,
  callbacks: RequestCallbacks,
): Promise<Change> {
  const { manifest, desired } = object
  const isAlways = manifest.directives.recreate === 'always'
  // Whoever asks for a new object on every deploy wants new pods too.
  const keepsPods = !isAlways && canAdoptPods(desired, live)
  const [ownedPvcs] = await Promise.all([
    ownedPvcReader(api)(live),
    dryRunCreate(api, object, callbacks),
  ])
  const propagation = keepsPods ? 'Orphan' : undefined
  const protection = findDataProtection({ live, manifest: manifest.object, propagation, ownedPvcs })
  if (protection) {
    throw new ProblemError({
      ...locationOf(object, ['metadata', 'annotations', 'kube-rollout/recreate']),
      reason: isAlways ? 'InvalidManifest' : 'ImmutableField',
      message: `recreating it would delete ${protection.data}`,
      detail: protection.optOut && `In the cluster, ${protection.optOut}.`,
      next: `if that data may be deleted, ${protection.optOut ? 'remove that annotation, and' : 'also'} annotate it \`kube-rollout/prune: "true"\`.`,
    })
  }
  return {
    ...object,
    // The stamp describes the old object, and there is no preview to make a new one from.
    desired: withAnnotations(desired, { [ATOMIC_STAMP]: undefined }),
    action: 'Recreated',
    needsWrite: true,
    keepsPods,
    warnings: findUnchangedParts(desired, live, keepsPods).map(({ field, ...note }) => ({
      ...locationOf(object, ['spec', field]),
      ...note,
    })),
  }
}
