import { describeError } from '../../cluster/problems.js'
import { type CandidateSet, idOfRef } from '../../plan/candidate.js'
import { describeCandidates } from '../../release/candidate-record.js'
import { createCleanUpScope } from '../steps/clean-up-scope.js'
import type { ExecutorContext } from '../steps/context.js'
import { stopExpiry } from './expiry.js'
import { type CandidateEnd, recordEnd, reportCandidates } from './record.js'
import { withdrawCandidates } from './withdraw.js'

// A cancelled run gets 3.5 s, and must also release its lock.
const TIME_LIMITS_MS = { normal: 120_000, afterCancel: 2700 }

/**
 * Ends this run's candidates, after a promotion or a failure. It works after a timeout too, and a
 * withdrawal also after a cancel. Returns false if none of them existed.
 */
export async function removeCandidates(
  context: ExecutorContext,
  set: CandidateSet,
  end: CandidateEnd,
): Promise<boolean> {
  const { clock, signal: cancelled, watcher } = context
  for (const { ref } of set.candidates) watcher.remove(idOfRef(ref))
  const scope = createCleanUpScope(clock, cancelled, TIME_LIMITS_MS)
  if (end === 'Promoted') {
    // A withdrawal follows every cancel, and there is no time to remove the candidates twice.
    const stop = (): void => scope.abort(cancelled.reason)
    cancelled.addEventListener('abort', stop, { signal: scope.signal })
  }
  const api = context.api.withSignal(scope.signal)
  try {
    const keep = end === 'Kept'
    const existed = await withdrawCandidates({ ...context, api }, set, { keep, cancelled })
    await recordEnd({ ...context, api }, set, end)
    return existed
  } finally {
    scope.abort()
  }
}

/** For candidates that must keep serving after a failed promotion. They no longer expire. */
export async function leaveCandidatesServing(
  context: ExecutorContext,
  set: CandidateSet,
): Promise<void> {
  const { api, clock, reporter, signal } = context
  reportCandidates(context, set, 'Running', {
    message: `The ${describeCandidates({ set })} keeps serving, until a later run has replaced it.`,
    next: 'use `mode: abort` to roll back and then remove it, or deploy a fix with `strategy: rolling`.',
  })
  const scope = createCleanUpScope(clock, signal, TIME_LIMITS_MS)
  try {
    await stopExpiry(api.withSignal(scope.signal), set)
  } catch (error) {
    reporter.warning({
      message: 'the canary may remove itself within two minutes, although nothing else serves',
      detail: describeError(error),
    })
  } finally {
    scope.abort()
  }
}
