import { type CandidateSet, idOfRef } from '../plan/candidate.js'
import { createCleanUpScope } from './clean-up-scope.js'
import type { ExecutorContext } from './context.js'
import { type CandidateEnd, recordEnd } from './record-candidates.js'
import { withdrawCandidates } from './withdraw.js'

// A cancelled run gets 3.5 s, and must also release its lock.
const TIME_LIMITS_MS = { normal: 120_000, afterCancel: 2700 }

/**
 * Ends this run's candidates, after a promotion or a failure. It works after a timeout or a cancel
 * too. Returns false if none of them existed.
 */
export async function removeCandidates(
  context: ExecutorContext,
  set: CandidateSet,
  end: CandidateEnd,
): Promise<boolean> {
  const { clock, signal: cancelled, watcher } = context
  for (const { ref } of set.candidates) watcher.remove(idOfRef(ref))
  const scope = createCleanUpScope(clock, cancelled, TIME_LIMITS_MS)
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
