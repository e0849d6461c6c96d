// Makes one change. Every request is conditional on the version of the object that it was made for.
import type { Api, ResourceRef } from '../cluster/api.js'
import type { Reporter } from '../events/reporter.js'
import type { KubeObject, LiveObject, ManagedFieldsEntry } from '../model/object.js'
import type { Note } from '../model/problem.js'
import type { Provenance } from '../model/provenance.js'
import { managedFieldsOf, withManagedFields } from '../ownership/field-managers.js'
import type { Change } from '../plan/plan.js'
import type { ConflictPolicy } from './adoption.js'
import {
  hasOldApiVersions,
  isCausedByOldApiVersion,
  migratedManagedFields,
} from './api-versions.js'
import { applyResolvingConflicts } from './conflicts.js'
import { type DeleteContext, deleteForRecreation } from './delete.js'
import { emptyFields } from './emptied-fields.js'
import { withInheritedReplicas } from './replicas.js'
import { restartedAt, restartPatch } from './restart.js'
import { serverWarningHandler } from './server-warnings.js'
import { withProvenance } from './stamps.js'
import { prepareUpdate } from './update.js'

export interface WriteContext extends DeleteContext {
  reporter: Reporter
  provenance: Provenance
  settings: DeleteContext['settings'] & ConflictPolicy
}

/** The server ignores this when it creates an object, and no existing object can have it. */
const ONLY_IF_ABSENT = { resourceVersion: '1' }

/**
 * Makes the change to `live`, and returns the object as the server stored it. It fails with a 409 if
 * the object has changed since. `live` is `change.before`, unless an earlier attempt took effect.
 */
export async function writeChange(
  context: WriteContext,
  change: Change,
  live: LiveObject | undefined,
): Promise<LiveObject> {
  const { api, clock } = context
  const { ref, before, action } = change
  if (!live) return createObject(context, change)
  if (action === 'Restarted') {
    if (restartedAt(live) !== restartedAt(before)) return live
    return api.patch(ref, restartPatch(preconditionsOf(live), clock.date().toISOString()))
  }
  if (action === 'Recreated' && live.metadata.uid === before?.metadata.uid) {
    await deleteForRecreation(context, ref, live, change.keepsPods)
    return createObject(context, change)
  }
  return updateObject(context, change, live)
}

/** Creates a new object, or the replacement of one that has been deleted. */
export function createObject(
  { api, reporter, provenance }: Pick<WriteContext, 'api' | 'reporter' | 'provenance'>,
  change: Change,
): Promise<LiveObject> {
  const { ref, before, desired, manifest } = change
  const body = before ? withInheritedReplicas(desired, before, change) : desired
  const stamped = withProvenance(body, manifest.object, undefined, provenance)
  return api.apply(ref, withPreconditions(stamped, undefined), {
    onWarning: serverWarningHandler(reporter, change),
  })
}

async function updateObject(
  context: WriteContext,
  change: Change,
  live: LiveObject,
): Promise<LiveObject> {
  const { api, reporter, settings, provenance } = context
  const { ref, action, manifest } = change
  const update = prepareUpdate(change, live, settings)
  const body =
    action === 'Unchanged'
      ? update.body
      : withProvenance(update.body, manifest.object, live, provenance)
  const { adoption } = update
  const adopted = adoption ? await writeManagedFields(api, ref, live, adoption.managedFields) : live

  const takeovers: Note[] = []
  try {
    const applied = await applyResolvingConflicts(
      context,
      change,
      { ...update, body: withPreconditions(body, adopted) },
      {
        onWarning: serverWarningHandler(reporter, change),
        onTakeover: (note) => takeovers.push(note),
      },
    )
    // The plan's warning also names the fields that have since been adopted.
    if (!change.hasTakeover) for (const note of takeovers) reporter.warnOnce(note)
    return await emptyFields(api, ref, applied, update.emptiedFields)
  } catch (error) {
    if (!isCausedByOldApiVersion(error, adopted)) throw error
    const migrated = await writeManagedFields(api, ref, adopted, migratedManagedFields(adopted))
    return updateObject(context, change, migrated)
  }
}

/** Changes who owns the object's fields, and no value. */
export async function writeManagedFields(
  api: Api,
  ref: ResourceRef,
  live: LiveObject,
  managedFields: ManagedFieldsEntry[],
): Promise<LiveObject> {
  const send = (entries: ManagedFieldsEntry[], dryRun = false): Promise<LiveObject> =>
    api.patch(ref, { metadata: { ...preconditionsOf(live), managedFields: entries } }, { dryRun })
  const target = withManagedFields(live, managedFields)
  // If the server cannot convert the object to an entry's API version, it silently drops every entry.
  const wouldBeDropped =
    hasOldApiVersions(target) && managedFieldsOf(await send(managedFields, true)).length === 0
  return send(wouldBeDropped ? migratedManagedFields(target) : managedFields)
}

/** The server accepts the returned body only if the object is still `live`, or still does not exist. */
export function withPreconditions(body: KubeObject, live: LiveObject | undefined): KubeObject {
  const preconditions = live ? preconditionsOf(live) : ONLY_IF_ABSENT
  return { ...body, metadata: { ...body.metadata, ...preconditions } }
}

/** An empty resourceVersion stands for any version of the object. */
export function preconditionsOf({ metadata: { uid, resourceVersion } }: LiveObject): object {
  return resourceVersion ? { uid, resourceVersion } : { uid }
}
