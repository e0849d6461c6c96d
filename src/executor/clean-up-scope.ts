import { createAbortScope, schedule } from '../model/abort.js'
import type { Clock } from '../model/clock.js'
import { ProblemError } from '../model/problem.js'

const TIME_LIMIT_MS = 10_000
// A cancelled run must end within 5 s, and has other requests to finish.
const TIME_LIMIT_AFTER_CANCEL_MS = 1000

/** For the requests that follow a failure. Its signal does not abort when the run is cancelled, but shortly afterwards. */
export function createCleanUpScope(clock: Clock, cancelled: AbortSignal): AbortController {
  const scope = createAbortScope()
  const expired = new ProblemError({ reason: 'Timeout', message: 'there was no response in time' })
  const abortAfter = (milliseconds: number): void =>
    schedule(clock, milliseconds, scope.signal, () => scope.abort(expired))
  abortAfter(cancelled.aborted ? TIME_LIMIT_AFTER_CANCEL_MS : TIME_LIMIT_MS)
  cancelled.addEventListener('abort', () => abortAfter(TIME_LIMIT_AFTER_CANCEL_MS), {
    signal: scope.signal,
  })
  return scope
}
