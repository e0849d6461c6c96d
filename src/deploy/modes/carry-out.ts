import type { RolloutWatcher } from '../../watch/rollout-watcher.js'
import type { Attempt } from '../apply/attempt.js'
import type { ResolvedObject } from '../members.js'
import { isRestorable } from '../rollback/decision.js'
import { warnOfLeftovers } from '../rollback/leftovers.js'
import { rollBack } from '../rollback/roll-back.js'
import { Unsticker } from '../rollback/unstick.js'
import { type Session, startRollout } from '../session.js'
import { logUrl } from '../url.js'
import { vouchFor } from '../vouch.js'

/** How a run has left the cluster. */
export type Ending = 'completed' | 'as it was' | 'changed'

/** Gives `work` a watch on the members, and closes it however the work ends. */
export async function watching<T>(
  session: Session,
  members: readonly ResolvedObject[],
  work: (rollout: RolloutWatcher) => Promise<T>,
): Promise<T> {
  const { mode, rollback } = session.settings
  const leftRunning = mode === 'watch' || rollback !== 'on-failure-or-timeout'
  const afterTimeout = leftRunning
    ? 'The rollout goes on: `mode: watch` looks again, with a fresh deadline.'
    : undefined
  const rollout = startRollout(session, members, { afterTimeout })
  try {
    return await work(rollout)
  } finally {
    await rollout.finish()
  }
}

/** Applies and watches, and rolls back if what went wrong calls for it. */
export async function carryOut(
  session: Session,
  members: readonly ResolvedObject[],
  attempt: Attempt,
): Promise<Ending> {
  const { rollout, written, troubles } = attempt
  const unsticker = session.settings.mode === 'rollback' ? new Unsticker(session) : undefined
  await attempt.run(() => {
    for (const outcome of unsticker ? rollout.outcomes : []) unsticker?.look(outcome)
    return attempt.rollbackIsDue && written.some(isRestorable)
  })
  // The evidence is in once this returns, and so before a rollback removes the pods.
  await rollout.finish()
  session.signal.throwIfAborted()
  logUrl(session, members, rollout.outcomes)

  if (attempt.rollbackIsDue) {
    const result = written.some(isRestorable)
      ? await rollBack(session, written, rollout.outcomes)
      : undefined
    if (result !== 'None') warnOfLeftovers(session.reporter, written)
    if (result === 'Succeeded') return 'as it was'
    if (result) return 'changed'
  }
  if (vouchFor(session, rollout.outcomes) && troubles.length === 0) {
    if (!attempt.stoppedShort) return 'completed'
    // What `strict` stopped at has become ready since, so nothing else would fail the run.
    session.reporter.error({
      reason: 'NotVerified',
      message: 'later stages were not applied, as an earlier one was suspended or unverified',
      next: 'deploy again: it has become ready since.',
    })
  }
  return written.length > 0 ? 'changed' : 'as it was'
}
