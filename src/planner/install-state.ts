// Tells an install from an upgrade by the objects in the cluster, for when no record can tell.
//
// An install stamps some of its members, and removes the stamp when it completes. Without that, the
// retry of a failed install would count as an upgrade, and its post-install hooks would never run.
import { findPruneProtection } from '../apply/protection.js'
import type { Api, ResourceRef } from '../cluster/api.js'
import { ignoreCodes } from '../cluster/api-error.js'
import { STAMP_PREFIX, withAnnotations } from '../model/annotations.js'
import type { KubeObject } from '../model/object.js'
import { keysOfAnnotation } from '../ownership/field-keys.js'
import { ourFields } from '../ownership/field-managers.js'
import { hasField } from '../ownership/field-set.js'
import { batchesInApplyOrder, precedesStages } from '../plan/order.js'
import { idsOf, isHook, type ResolvedObject } from '../plan/plan.js'
import { readExisting } from './existing.js'

const INSTALLING = `${STAMP_PREFIX}installing`

export interface InstallState {
  /** An earlier install has completed, whichever tool made it. */
  isInstalled: boolean
  /** Members other than config exist, so pods may have used what the pre-install hooks created. */
  hasStarted: boolean
}

export async function readInstallState(
  api: Api,
  objects: readonly ResolvedObject[],
): Promise<InstallState> {
  const existing = await readExisting(api, signsOfInstall(objects))
  const hasStarted = existing.some(({ object }) => !precedesStages(object))
  // Config is often created by hand before the first deploy.
  const wasApplied =
    hasStarted || existing.some(({ live }) => Object.keys(ourFields(live)).length > 0)
  return { isInstalled: wasApplied && !existing.some(({ live }) => isInstalling(live)), hasStarted }
}

/** Stamps one member of each batch, so that a stamp exists however far the install gets. */
export function withInstallStamps(objects: readonly ResolvedObject[]): ResolvedObject[] {
  const stamped = new Set(
    batchesInApplyOrder(signsOfInstall(objects)).map(({ objects }) => objects[0]),
  )
  return objects.map((each) => {
    if (!stamped.has(each)) return each
    const object = withAnnotations(each.manifest.object, { [INSTALLING]: 'true' })
    return { ...each, manifest: { ...each.manifest, object } }
  })
}

export async function removeInstallStamps(
  api: Api,
  applied: readonly { ref: ResourceRef; live: KubeObject }[],
): Promise<void> {
  const patch = { metadata: { annotations: { [INSTALLING]: null } } }
  const stamped = applied.filter(({ live }) => live.metadata.annotations?.[INSTALLING])
  await Promise.all(stamped.map(({ ref }) => api.patch(ref, patch).catch(ignoreCodes(404))))
}

/** Leaves out what may be shared with another install, or may remain from one that was deleted. */
function signsOfInstall(objects: readonly ResolvedObject[]): ResolvedObject[] {
  const hookIds = new Set(idsOf(objects.filter(isHook)))
  return objects.filter(
    ({ id, ref, manifest }) =>
      ref.namespace && !hookIds.has(id) && !findPruneProtection({ live: manifest.object }),
  )
}

/** `kubectl rollout undo` can copy an old stamp back from a ReplicaSet, and then owns it. */
function isInstalling(live: KubeObject): boolean {
  return hasField(ourFields(live), keysOfAnnotation(INSTALLING))
}
