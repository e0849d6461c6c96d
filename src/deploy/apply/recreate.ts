import type { ResourceRef } from '../../cluster/api.js'
import { formatDuration } from '../../model/duration.js'
import { digString } from '../../model/json.js'
import { KINDS_HOLDING_DATA, isCustomResource, podSpecPath } from '../../model/kinds.js'
import { groupKindOf, type KubeObject, type LiveObject } from '../../model/object.js'
import { ProblemError } from '../../model/problem.js'
import type { Session } from '../session.js'
import { untilGone } from '../until-gone.js'

/** Deleting it would delete data too. */
export function holdsData(object: KubeObject): boolean {
  return KINDS_HOLDING_DATA.includes(groupKindOf(object)) || deletesClaims(object, 'whenDeleted')
}

export function deletesClaims(set: KubeObject, when: 'whenDeleted' | 'whenScaled'): boolean {
  return digString(set, 'spec', 'persistentVolumeClaimRetentionPolicy', when) === 'Delete'
}

/** Its pods go first, so that two runs of a migration never overlap. */
export async function remove(
  session: Session,
  address: ResourceRef,
  live: LiveObject,
): Promise<void> {
  const { uid } = live.metadata
  const limit = session.settings.progressDeadline
  const mayOwnPods = podSpecPath(live) !== undefined || isCustomResource(live)
  await session.api.delete(address, uid, mayOwnPods ? 'Foreground' : 'Background')
  if (await untilGone(session, address, uid, limit)) return
  throw new ProblemError({
    reason: 'ProgressDeadlineExceeded',
    message: `it is still being deleted after ${formatDuration(limit)}, so it cannot be made anew`,
    next: 'look at its finalizers and its pods, then deploy again.',
  })
}
