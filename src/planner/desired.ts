// The third step of planning: works out the body to apply for each object.
import { waitUntilGone } from '../apply/delete.js'
import { releaseIdOf, withCreatorStamp, withLiveStamps, withReleaseStamp } from '../apply/stamps.js'
import type { Clock } from '../model/clock.js'
import type { KubeObject } from '../model/object.js'
import { type Problem, ProblemError } from '../model/problem.js'
import type { Random } from '../model/random.js'
import {
  type DesiredObject,
  isKind,
  isNewNamespace,
  locationOf,
  type ObjectSnapshot,
  type ResolvedObject,
} from '../plan/plan.js'
import type { Settings } from '../settings/settings.js'
import { withLiveCopyNames } from './config/copies.js'
import { withConfigDigests } from './config/digest.js'
import { type SnapshotContext, takeSnapshot } from './snapshot.js'

interface StampContext {
  random: Random
  namespace: string
  settings: Pick<Settings, 'release'>
}

export interface DesiredContext extends SnapshotContext, StampContext {
  clock: Clock
  settings: Pick<Settings, 'release' | 'failureGrace'>
}

/** Takes a snapshot of the objects, and adds stamps and config digests to their manifests. */
export async function prepareDesiredObjects(
  context: DesiredContext,
  objects: readonly ResolvedObject[],
): Promise<DesiredObject[]> {
  let snapshots = await takeSnapshot(context, objects)
  const terminating = snapshots.filter(({ before }) => before?.metadata.deletionTimestamp)
  if (terminating.length > 0) {
    await waitForDeletions(context, terminating)
    snapshots = await takeSnapshot(context, objects)
  }
  return toDesiredObjects(context, snapshots)
}

export function toDesiredObjects(
  context: StampContext,
  snapshots: readonly ObjectSnapshot[],
): DesiredObject[] {
  const stamped = snapshots.map((snapshot) => ({
    ...snapshot,
    desired: stampedBody(context, snapshot),
  }))
  return withConfigDigests(stamped, context.random).map(withLiveCopyNames)
}

function stampedBody(
  { namespace, settings: { release } }: StampContext,
  snapshot: ObjectSnapshot,
): KubeObject {
  const { manifest, before, addedForCreateNamespace } = snapshot
  const body = withLiveStamps(manifest.object, before)
  if (!release) return body
  const releaseId = releaseIdOf(namespace, release)
  const stamped = addedForCreateNamespace ? body : withReleaseStamp(body, releaseId)
  return isNewNamespace(snapshot) ? withCreatorStamp(stamped, releaseId) : stamped
}

/** Applying an object that is being deleted succeeds, but the object still disappears afterwards. */
async function waitForDeletions(
  context: DesiredContext,
  terminating: readonly ObjectSnapshot[],
): Promise<void> {
  const results = await Promise.all(
    terminating.map(async (object): Promise<Problem | undefined> => {
      context.reporter.info({
        ...locationOf(object),
        message: 'waiting for its deletion to finish',
      })
      const uid = object.before?.metadata.uid ?? ''
      if (await waitUntilGone(context, object.ref, uid, context.settings.failureGrace)) {
        return undefined
      }
      return {
        ...locationOf(object),
        reason: isKind(object, 'Namespace') ? 'Forbidden' : 'Deleted',
        message: 'it is being deleted',
        next: 'deploy again once it is gone. If it does not disappear, check its finalizers.',
      }
    }),
  )
  const problems = results.filter((problem) => problem !== undefined)
  if (problems.length > 0) throw new ProblemError(problems)
}
