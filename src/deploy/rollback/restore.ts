import { isDeepStrictEqual } from 'node:util'
import { ApiError, hasCode } from '../../cluster/api-error.js'
import type { KubeObject, LiveObject } from '../../model/object.js'
import { ProblemError } from '../../model/problem.js'
import { supersededBy } from '../../ownership/managers.js'
import { superseded } from '../../watch/interference.js'
import { withAccount } from '../apply/account.js'
import { claim } from '../apply/adoption.js'
import { hasLanded, lastRead, wasRefused } from '../apply/landing.js'
import { remove } from '../apply/recreate.js'
import { withCarriedReplicas } from '../apply/replicas.js'
import { restartedAt, restartPatch } from '../apply/restart.js'
import { guardOf, withGuard } from '../apply/write.js'
import type { Session } from '../session.js'
import type { Written } from './decision.js'
import { ourPartOf, previousOf } from './previous.js'

const MOST_TRIES = 12
const DELETER = 'someone who deleted it'

/** Who has changed the object since this run wrote it, if anyone has. */
export function changerOf({ change, applied }: Written, live?: LiveObject): string | undefined {
  if (applied) return live ? supersededBy(applied, live) : DELETER
  if (hasLanded(change, live)) return undefined
  if (!live) return change.action === 'Recreated' ? undefined : DELETER
  return change.before && supersededBy(change.before, live)
}

/**
 * Puts an object back as the snapshot has it, and gives it as it then is. Each write names the
 * version that was checked, so a newer change that comes in between is never overwritten.
 */
export async function restore(
  session: Session,
  written: Written,
  known?: LiveObject,
): Promise<LiveObject> {
  const { api, clock } = session
  const { ref: address } = written.change
  let live = known
  for (let tries = 1; ; tries++) {
    // Also true after a write of ours whose answer was lost.
    if (live && isRestored(session, written, live)) return live
    const changer = changerOf(written, live)
    if (changer) throw new ProblemError(superseded(changer))
    try {
      return await putBack(session, written, live)
    } catch (error) {
      // A conflict is most likely its controller's writing to it.
      if (!hasCode(error, 409) || tries === MOST_TRIES) {
        const last = wasRefused(error) ? undefined : (await lastRead(session, address))?.live
        if (last && isRestored(session, written, last)) return last
        throw error
      }
      await clock.sleep(tries * 20, api.signal)
      live = await api.get(address)
    }
  }
}

function isRestored({ settings }: Session, written: Written, live: LiveObject): boolean {
  const { before, action } = written.change
  if (live.metadata.deletionTimestamp) return false
  if (action === 'Restarted') return restartedAt(live) === restartedAt(before)
  return isDeepStrictEqual(
    ourPartOf(live, settings, written, live),
    previousOf(settings, written, live),
  )
}

async function putBack(session: Session, written: Written, live?: LiveObject): Promise<LiveObject> {
  const { api, settings } = session
  const { ref: address, before, action } = written.change
  const previous = previousOf(settings, written, live)
  if (!live || live.metadata.deletionTimestamp) return makeAnew(session, written, previous, live)
  if (action === 'Restarted') {
    return api.patch(address, restartPatch(guardOf(live), restartedAt(before) ?? null))
  }
  // What someone has added with kubectl since is not ours to adopt and remove.
  const policy = { forceConflicts: 'never' } as const
  const claimed = (await claim(api, address, previous, live, policy, 1)) ?? live
  try {
    const body = withGuard(withAccount(previous, claimed, policy), claimed)
    return await api.apply(address, body, { force: true })
  } catch (error) {
    const immutable = error instanceof ApiError && error.reason === 'ImmutableField'
    if (action !== 'Recreated' || !immutable) throw error
    return makeAnew(session, written, previous, live)
  }
}

async function makeAnew(
  session: Session,
  { change }: Written,
  previous: KubeObject,
  live?: LiveObject,
): Promise<LiveObject> {
  if (live) await remove(session, change.ref, live)
  const body = withCarriedReplicas(previous, live ?? change.before ?? previous, change.autoscaled)
  return session.api.apply(change.ref, body)
}
