import { createAbortScope, schedule } from '../../model/abort.js'
import type { Clock } from '../../model/clock.js'
import { CleanUpTimeoutError } from '../../model/problem.js'

// A cancelled run must end within 5 s, and has other requests to finish.
const TIME_LIMITS_MS = { normal: 10_000, afterCancel: 1000 }

/** For the requests that follow a failure. Its signal does not abort when the run is cancelled, but shortly afterwards. */
export function createCleanUpScope(
  clock: Clock,
  cancelled: AbortSignal,
  limits = TIME_LIMITS_MS,
): AbortController {
  const scope = createAbortScope()
  const expired = new CleanUpTimeoutError()
  const abortAfter = (milliseconds: number): void =>
    schedule(clock, milliseconds, scope.signal, () => scope.abort(expired))
  abortAfter(cancelled.aborted ? limits.afterCancel : limits.normal)
  cancelled.addEventListener('abort', () => abortAfter(limits.afterCancel), {
    signal: scope.signal,
  })
  return scope
}
