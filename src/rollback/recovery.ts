// Chooses the objects to watch after a rollback's writes, and the rules that they are assessed by.
import type { ConflictPolicy } from '../apply/adoption.js'
import type { Restore, Write } from '../apply/journal.js'
import { manifestOf } from '../manifests/directives.js'
import { isRollingWorkload } from '../model/kinds.js'
import type { Directives } from '../model/manifest.js'
import type { Change, ObjectSnapshot } from '../plan/plan.js'
import type { AppliedObject } from '../watch/core/applied-object.js'
import type { RolloutStatus } from '../watch/core/rollout-status.js'
import { previousBodyOf } from './previous.js'
import { previousRulesOf, snapshotHealthOf } from './snapshot-health.js'

// A version that was down before the deploy is unlikely to recover, so it gets a short deadline.
const DOWN_DEADLINE_MS = 10_000

/** Returns a restored object in the form that the watcher takes, with its previous version's annotations. */
export function toRecoveringObject(
  policy: ConflictPolicy,
  { change, undone, replaced, restored }: Restore,
): AppliedObject {
  if (!undone) return { ...change, live: restored, before: replaced }
  const previous = previousBodyOf(policy, undone, replaced)
  const { object, directives } = manifestOf({ ...previous, metadata: restored.metadata })
  const manifest = {
    ...change.manifest,
    object,
    directives:
      snapshotHealthOf(change).state === 'Down'
        ? { ...directives, progressDeadline: DOWN_DEADLINE_MS }
        : withRequiredPods(directives, change),
  }
  return {
    id: change.id,
    ref: change.ref,
    manifest,
    rules: previousRulesOf(change),
    live: restored,
    before: replaced,
  }
}

/** Returns the healthy workloads that the deploy did not change. Its config may have broken them anyway. */
export function unchangedWorkloads(
  deployStatuses: readonly RolloutStatus[],
  writes: readonly Write[],
): AppliedObject[] {
  const writtenIds = new Set(writes.map(({ change }) => change.id))
  return deployStatuses.flatMap(({ applied, live, preexisting }) => {
    const { before } = applied
    const isUnchanged =
      !writtenIds.has(applied.id) &&
      before?.metadata.uid === live.metadata.uid &&
      before.metadata.generation === live.metadata.generation
    if (!isRollingWorkload(live) || !isUnchanged || preexisting) return []
    if (snapshotHealthOf(applied).state !== 'Healthy') return []
    const directives = withRequiredPods(applied.manifest.directives, applied)
    const manifest = { ...applied.manifest, directives }
    return { ...applied, manifest, live, before: live, waitingHooks: undefined }
  })
}

/** Returns all of a revision's objects that are in place, because the rollback reports that revision as live. */
export function revisionObjects(
  changes: readonly Change[],
  restores: readonly Restore[],
): AppliedObject[] {
  const restoresById = new Map(restores.map((restore) => [restore.change.id, restore]))
  return changes.flatMap((change) => {
    const { id, action, before, manifest } = change
    const restore = restoresById.get(id)
    if (action !== 'Unchanged' || restore?.undone) {
      return restore ? { ...change, live: restore.restored } : []
    }
    // The restored config may be what makes an unhealthy object recover, so it keeps its deadline.
    const directives = withRequiredPods(manifest.directives, change)
    return before ? { ...change, manifest: { ...manifest, directives }, live: before } : []
  })
}

/** A rollback is not expected to make more pods available than a healthy snapshot had. */
function withRequiredPods(directives: Directives, snapshot: ObjectSnapshot): Directives {
  const { state, availablePods } = snapshotHealthOf(snapshot)
  if (state !== 'Healthy' || !availablePods) return directives
  return { ...directives, required: directives.required ?? { replicas: availablePods } }
}
