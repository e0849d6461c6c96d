// Decides when a rollback goes back to the last Completed revision, instead of to its snapshot.
import { isExcludedFromRollback } from '../apply/protection.js'
import { manifestOf } from '../manifests/directives.js'
import { isCustomResource, isWorkload } from '../model/kinds.js'
import { type ObjectId, objectIdOf, type ObjectRef } from '../model/object.js'
import { hasSameStablePayload } from '../ownership/volatile-fields.js'
import type { Change, ObjectSnapshot } from '../plan/plan.js'
import { snapshotHealthOf } from './snapshot-health.js'

/** Whether a workload or custom resource was unhealthy before the run, in a way that a rollback can fix. */
export function wasUnhealthy(snapshot: ObjectSnapshot): boolean {
  const { before } = snapshot
  if (!before || !(isWorkload(before) || isCustomResource(before))) return false
  const { wait, required } = manifestOf(before).directives
  if (!wait || isExcludedFromRollback(snapshot)) return false
  const { state } = snapshotHealthOf(snapshot)
  return state === 'Down' || (state === 'Degraded' && !required)
}

/** Whether the object is a workload that the release had deployed, and that was gone before the run. */
export function wasDeleted(
  snapshot: ObjectSnapshot,
  members: readonly (ObjectRef & { uid?: string })[],
): boolean {
  const { id, before, manifest } = snapshot
  if (before || !isWorkload(manifest.object) || isExcludedFromRollback(snapshot)) return false
  return members.some((member) => member.uid !== undefined && objectIdOf(member) === id)
}

/**
 * Whether the revision is what was live before the run. `changes` are the revision's dry runs, and
 * `snapshots` are the run's. An object that the run did not reach is still as it was.
 */
export function wasRevisionLive(
  changes: readonly Change[],
  snapshots: ReadonlyMap<ObjectId, ObjectSnapshot>,
): boolean {
  return changes.every((change) => {
    const snapshot = snapshots.get(change.id) ?? change
    // The dry run keeps the annotation that a restart has added since the snapshot.
    const wasRestarted = 'action' in snapshot && snapshot.action === 'Restarted'
    const { before } = wasRestarted ? change : snapshot
    return before && change.preview && hasSameStablePayload(before, change.preview)
  })
}
