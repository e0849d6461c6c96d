import { ApiError } from '../cluster/api-error.js'
import type { Reporter } from '../events/reporter.js'
import type { KubeObject, LiveObject } from '../model/object.js'
import type { Change } from '../plan/plan.js'
import type { Note } from '../model/problem.js'
import type { Provenance } from '../model/provenance.js'
import { adoptFields, type ConflictPolicy } from './adoption.js'
import { applyResolvingConflicts, isConflict } from './conflicts.js'
import { type DeleteContext, deleteForRecreation } from './delete.js'
import { withInheritedReplicas, withLiveReplicas } from './replicas.js'
import { restartPatch } from './restart.js'
import { serverWarningHandler } from './server-warnings.js'
import { withExplicitServiceAccount } from './service-account.js'
import { withProvenance } from './stamps.js'

export interface WriteContext extends DeleteContext {
  reporter: Reporter
  provenance: Provenance
  settings: DeleteContext['settings'] & ConflictPolicy
}

/**
 * Makes one change, and returns the object as the server stored it. With `checkResourceVersion`,
 * an update fails (see `isStaleVersion`) if the object has changed since `change.before`.
 */
export async function writeChange(
  context: WriteContext,
  change: Change,
  checkResourceVersion: boolean,
): Promise<LiveObject> {
  const { api, clock, settings } = context
  const { ref, before, desired, action } = change
  if (action === 'Restarted') {
    return api.patch(ref, restartPatch({ uid: before?.metadata.uid }, clock.date().toISOString()))
  }
  if (before && action === 'Recreated') {
    await deleteForRecreation(context, ref, before)
    return createReplacement(context, change)
  }
  const live = before && (await adoptFields(api, ref, { desired, live: before }, settings))
  return applyChange(context, change, live, checkResourceVersion)
}

export function isStaleVersion(error: unknown): error is ApiError {
  return error instanceof ApiError && error.reason === 'Superseded'
}

/** The second half of a recreation, after the old object is gone. */
export function createReplacement(
  { api, reporter, provenance }: WriteContext,
  change: Change,
): Promise<LiveObject> {
  const { ref, before, desired, autoscaled, manifest } = change
  const body = withInheritedReplicas(desired, before ?? desired, autoscaled)
  return api.apply(ref, withProvenance(body, manifest.object, undefined, provenance), {
    onWarning: serverWarningHandler(reporter, change),
  })
}

async function applyChange(
  context: WriteContext,
  change: Change,
  lastSeen: LiveObject | undefined,
  checkResourceVersion: boolean,
): Promise<LiveObject> {
  const { api, reporter, settings, provenance } = context
  const { ref, desired, action, autoscaled, manifest } = change
  const bodyFor = (live?: LiveObject): KubeObject => {
    const body = withExplicitServiceAccount(
      withLiveReplicas(desired, live, autoscaled),
      live,
      settings,
    )
    return action === 'Unchanged' ? body : withProvenance(body, manifest.object, live, provenance)
  }
  // The dry run and the write usually find the same takeovers, so they are keyed by message.
  const takeovers = new Map(change.takeovers.map((note) => [note.message, note]))
  const onTakeover = (note: Note): unknown => takeovers.set(note.message, note)
  const onWarning = serverWarningHandler(reporter, change)

  const body = bodyFor(lastSeen)
  const applied = await api
    .apply(ref, checkResourceVersion && lastSeen ? withPreconditions(body, lastSeen) : body, {
      onWarning,
    })
    .catch(async (error: unknown) => {
      if (!isConflict(error)) throw error
      // Read the object again, because an autoscaler may have scaled it since the snapshot.
      const live = await api.get(ref)
      return applyResolvingConflicts(context, change, bodyFor(live), { onWarning, onTakeover })
    })
  for (const note of takeovers.values()) reporter.warning(note)
  return applied
}

/** The server accepts the returned body only if the object has not changed since `live`. */
export function withPreconditions(body: KubeObject, live: LiveObject): KubeObject {
  return { ...body, metadata: { ...body.metadata, ...preconditionsOf(live) } }
}

export function preconditionsOf({ metadata: { uid, resourceVersion } }: LiveObject): object {
  return { uid, resourceVersion }
}
