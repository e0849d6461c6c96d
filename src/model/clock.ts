/** The source of time. It is injected so that tests of deadlines and retries need not really wait. */
export interface Clock {
  /** Monotonic time in milliseconds. All deadlines are measured with it. */
  now(): number
  /** Wall-clock time, for display and for checking when credentials expire. */
  date(): Date
  /** Resolves after the delay, or rejects with the signal's reason as soon as the signal aborts. */
  sleep(milliseconds: number, signal?: AbortSignal): Promise<void>
}

// `setTimeout` fires immediately if its delay is longer than this.
const MAX_TIMER_MS = 2 ** 31 - 1

export const systemClock: Clock = {
  now: () => performance.now(),
  date: () => new Date(),
  sleep(milliseconds, signal) {
    return new Promise((resolve, reject) => {
      signal?.throwIfAborted()
      const onAbort = (): void => {
        clearTimeout(timer)
        reject(signal?.reason as Error)
      }
      const onTimeout = (): void => {
        signal?.removeEventListener('abort', onAbort)
        resolve()
      }
      const timer = setTimeout(onTimeout, Math.min(milliseconds, MAX_TIMER_MS))
      signal?.addEventListener('abort', onAbort, { once: true })
    })
  },
}
