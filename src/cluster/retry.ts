import pRetry from 'p-retry'
import type { Clock } from '../model/clock.js'
import { ApiError } from './api-error.js'
import type { Budget } from './classify.js'

export interface RetryPolicy {
  maxRetries: number
  retryBaseDelay: number
  retryMaxDelay: number
  retryTimeout: number
}

export interface Retrying {
  policy: RetryPolicy
  clock: Clock
  random: () => number
  signal: AbortSignal
  onRetry: (error: ApiError, delay: number) => void
  /** Lets a caller that expects some error have it at once. */
  expects?: (error: ApiError) => boolean
}

/** The wait before retry `n`, from 0. At the cap it is still spread, so clients do not bunch up. */
export function backOff(n: number, policy: RetryPolicy, random: () => number): number {
  return Math.min(policy.retryBaseDelay * 2 ** n, policy.retryMaxDelay / 2) * (1 + random())
}

/** Tries until it works, or fails for good, or a budget is used up. Throws the last error. */
export function withRetries<T>(attempt: () => Promise<T>, retrying: Retrying): Promise<T> {
  const { policy, clock, random, signal } = retrying
  const overall: Budget = { retries: policy.maxRetries, milliseconds: policy.retryTimeout }
  const spent = new Map<Budget, { retries: number; since: number }>()

  /** Counts one retry against `budget`, and gives the time that is left of it. */
  function draw(budget: Budget): number {
    const { retries, since } = spent.get(budget) ?? { retries: 0, since: clock.now() }
    spent.set(budget, { retries: retries + 1, since })
    if (retries >= (budget.retries ?? Infinity)) return 0
    return since + (budget.milliseconds ?? Infinity) - clock.now()
  }

  return pRetry(attempt, {
    retries: Infinity,
    // We do the waiting: p-retry's own has no jitter at the cap, no Retry-After and no fake clock.
    minTimeout: 0,
    async shouldRetry({ error, attemptNumber }) {
      if (!(error instanceof ApiError)) return false
      error.attempts = attemptNumber
      if (!error.budget || retrying.expects?.(error)) return false
      const timeLeft = Math.min(draw(overall), draw(error.budget))
      if (timeLeft <= 0 || error.retryAfter > timeLeft) return false

      const wait = Math.max(backOff(attemptNumber - 1, policy, random), error.retryAfter)
      const delay = Math.min(wait, timeLeft)
      retrying.onRetry(error, delay)
      await clock.sleep(delay, signal)
      return true
    },
  })
}
