import type { Clock } from '../model/clock.js'
import type { Api } from './api.js'
import { type ApiError, isOutage } from './api-error.js'

const PAUSE_MS = 2000

/**
 * Repeats `read` whenever it runs out of retries, until it succeeds, fails permanently, or the signal
 * of `api` aborts. Once objects are applied, giving up on a read would leave their result unknown.
 */
export async function readThroughOutage<T>(
  context: { api: Api; clock: Clock },
  read: () => Promise<T>,
  onOutage?: (error: ApiError) => void,
): Promise<T> {
  for (;;) {
    try {
      return await read()
    } catch (error) {
      if (!isOutage(error)) throw error
      onOutage?.(error)
      await pauseAfter(context, error)
    }
  }
}

/** Logs that a request which has run out of retries will be made again, and waits until it may be. */
export function pauseAfter(
  { api, clock }: { api: Api; clock: Clock },
  error: ApiError,
): Promise<void> {
  const delayMs = Math.max(PAUSE_MS, error.retryAfterMs)
  api.client.reportRetry(error, error, delayMs)
  return clock.sleep(delayMs, api.signal)
}
