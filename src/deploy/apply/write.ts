import type { WriteOptions } from '../../cluster/api.js'
import { ApiError } from '../../cluster/api-error.js'
import type { KubeObject, LiveObject } from '../../model/object.js'
import type { Note } from '../../model/problem.js'
import type { Change } from '../plan/change.js'
import type { Session } from '../session.js'
import { withProvenance } from '../stamps.js'
import { withAccount } from './account.js'
import { claim } from './adoption.js'
import { applyTaking, isConflict } from './conflicts.js'
import { remove } from './recreate.js'
import { withCarriedReplicas, withLiveReplicas } from './replicas.js'
import { restartPatch } from './restart.js'

interface Options extends Pick<WriteOptions, 'onWarning'> {
  /** Update the object only if it is still as in the snapshot: see `hasMovedOn`. */
  guarded?: boolean
}

/** The error of a guarded write whose object has moved on. */
export function hasMovedOn(error: unknown): error is ApiError {
  return error instanceof ApiError && error.reason === 'Superseded'
}

/** Makes one change, and gives the object as the server then has it. */
export async function write(
  session: Session,
  change: Change,
  options: Options,
): Promise<LiveObject> {
  const { api, clock, settings } = session
  const { ref: address, before, desired, action } = change
  if (action === 'Restarted') {
    const patch = restartPatch({ uid: before?.metadata.uid }, clock.date().toISOString())
    return api.patch(address, patch)
  }
  if (before && action === 'Recreated') {
    await remove(session, address, before)
    return replace(session, change, options)
  }
  const live = before && (await claim(api, address, desired, before, settings))
  return update(session, change, live, options)
}

/** The second half of a recreation. */
export function replace(
  { api, provenance }: Session,
  { ref: address, before, desired, autoscaled, manifest }: Change,
  { onWarning }: Options = {},
): Promise<LiveObject> {
  const body = withCarriedReplicas(desired, before ?? desired, autoscaled)
  return api.apply(address, withProvenance(body, manifest.object, undefined, provenance), {
    onWarning,
  })
}

async function update(
  session: Session,
  change: Change,
  known: LiveObject | undefined,
  { guarded, onWarning }: Options,
): Promise<LiveObject> {
  const { api, reporter, settings, provenance } = session
  const { ref: address, desired, action, autoscaled, manifest } = change
  const bodyFor = (live?: LiveObject): KubeObject => {
    const body = withAccount(withLiveReplicas(desired, live, autoscaled), live, settings)
    return action === 'Unchanged' ? body : withProvenance(body, manifest.object, live, provenance)
  }
  const takeovers = new Map(change.takeovers.map((note) => [note.message, note]))
  const onTakeover = (note: Note): unknown => takeovers.set(note.message, note)

  const body = bodyFor(known)
  const applied = await api
    .apply(address, guarded && known ? withGuard(body, known) : body, { onWarning })
    .catch(async (error: unknown) => {
      if (!isConflict(error)) throw error
      // An autoscaler may have moved since the snapshot.
      const live = await api.get(address)
      return applyTaking(session, change, bodyFor(live), { onWarning, onTakeover })
    })
  for (const note of takeovers.values()) reporter.warning(note)
  return applied
}

/** The server takes this body only while the object is still `live`. */
export function withGuard(body: KubeObject, live: LiveObject): KubeObject {
  return { ...body, metadata: { ...body.metadata, ...guardOf(live) } }
}

export function guardOf({ metadata: { uid, resourceVersion } }: LiveObject): object {
  return { uid, resourceVersion }
}
