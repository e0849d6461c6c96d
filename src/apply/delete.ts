import type { Api, ResourceRef } from '../cluster/api.js'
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
 * Deletes an object and waits until it is gone, so that it can be created again. Its pods are
 * deleted first, so that two runs of a migration never overlap.
 */
export async function deleteForRecreation(
  context: DeleteContext,
  ref: ResourceRef,
  live: LiveObject,
): Promise<void> {
  if (await deleteWithPods(context, ref, live)) return
  throw new ProblemError({
    reason: 'ProgressDeadlineExceeded',
    message: `it is still being deleted after ${formatDuration(context.settings.progressDeadline)}, so it cannot be recreated`,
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
  const mayOwnPods = podSpecPath(live) !== undefined || isCustomResource(live)
  await context.api.delete(ref, uid, mayOwnPods ? 'Foreground' : 'Background')
  return waitUntilGone(context, ref, uid, context.settings.progressDeadline)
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
