import type { Api, ResourceRef } from '../cluster/api.js'
import { hasCode } from '../cluster/api-error.js'
import type { Clock } from '../model/clock.js'
import { formatDuration } from '../model/duration.js'
import { isCustomResource, podSpecPath } from '../model/kinds.js'
import type { LiveObject } from '../model/object.js'
import { ProblemError } from '../model/problem.js'
import type { Settings } from '../settings/settings.js'

export interface DeleteContext {
  api: Api
  clock: Clock
  settings: Pick<Settings, 'progressDeadline'>
}

const FIRST_POLL_MS = 50
const MAX_POLL_MS = 1000

/**
 * Deletes an object and waits until it is gone, so that it can be created again. Unless `keepsPods`
 * is set, its pods are deleted first, so that two runs of a migration never overlap. It fails with a
 * 409 if the object has changed since `live`.
 */
export async function deleteForRecreation(
  context: DeleteContext,
  ref: ResourceRef,
  live: LiveObject,
  keepsPods = false,
): Promise<void> {
  const { api, settings } = context
  const { uid, resourceVersion } = live.metadata
  const propagation = keepsPods ? 'Orphan' : cascadeOf(live)
  const deletion = resourceVersion
    ? api.deleteVersion(ref, resourceVersion, propagation)
    : api.delete(ref, uid, propagation)
  await deletion.catch(async (error: unknown) => {
    if (!hasCode(error, 404, 409)) throw error
    // An earlier attempt whose response was lost may have started the deletion.
    const current = await api.get(ref)
    if (current?.metadata.uid === uid && !current.metadata.deletionTimestamp) throw error
  })
  if (await waitUntilGone(context, ref, uid, settings.progressDeadline)) return
  throw new ProblemError({
    reason: 'ProgressDeadlineExceeded',
    message: `it is still being deleted after ${formatDuration(settings.progressDeadline)}, so it cannot be recreated`,
    next: 'check its finalizers and its pods, then deploy again.',
  })
}

/** Deletes an object after its pods. Returns false if it still exists after `progress-deadline`. */
export async function deleteWithPods(
  context: DeleteContext,
  ref: ResourceRef,
  live: LiveObject,
): Promise<boolean> {
  const { uid } = live.metadata
  await context.api.delete(ref, uid, cascadeOf(live))
  return waitUntilGone(context, ref, uid, context.settings.progressDeadline)
}

function cascadeOf(live: LiveObject): 'Foreground' | 'Background' {
  const mayOwnPods = podSpecPath(live) !== undefined || isCustomResource(live)
  return mayOwnPods ? 'Foreground' : 'Background'
}

/** Waits for a deleted object's finalizers. Returns false if it still exists after the time limit. */
export async function waitUntilGone(
  { api, clock }: Pick<DeleteContext, 'api' | 'clock'>,
  ref: ResourceRef,
  uid: string,
  timeLimit: number,
): Promise<boolean> {
  const deadline = clock.now() + timeLimit
  for (let delay = FIRST_POLL_MS; ; delay = Math.min(delay * 2, MAX_POLL_MS)) {
    const live = await api.get(ref)
    if (live?.metadata.uid !== uid) return true
    if (clock.now() >= deadline) return false
    await clock.sleep(delay, api.signal)
  }
}
