import pRetry from 'p-retry'
import type { Clock } from '../model/clock.js'
import type { Random } from '../model/random.js'
import { ApiError } from './api-error.js'
import type { RetryBudget } from './classify.js'

/** The user's retry settings, which apply to each request. Durations are in milliseconds. */
export interface RetryPolicy {
  maxRetries: number
  retryBaseDelay: number
  retryMaxDelay: number
  retryTimeout: number
}

export interface RetryOptions {
  policy: RetryPolicy
  clock: Clock
  random: Random
  signal: AbortSignal
  /** Called before the delay that precedes each retry. */
  onRetry: (error: ApiError, delayMs: number) => void
  /** Returns true for an error that the caller handles itself, which is then not retried. */
  expects?: (error: ApiError) => boolean
}

/**
 * Returns the exponential backoff before a retry, counting retries from 0. The cap is applied
 * before the jitter, so that clients that have reached the cap still do not retry in step.
 */
export function getBackoffMs(retryIndex: number, policy: RetryPolicy, random: Random): number {
  const minDelayMs = Math.min(policy.retryBaseDelay * 2 ** retryIndex, policy.retryMaxDelay / 2)
  return minDelayMs * (1 + random())
}

/**
 * Calls `attempt` until it succeeds, fails permanently or exhausts a retry budget. If it never
 * succeeds, the last error is thrown.
 */
export function withRetries<T>(attempt: () => Promise<T>, options: RetryOptions): Promise<T> {
  const { policy, clock, random, signal } = options
  const overall: RetryBudget = { retries: policy.maxRetries, milliseconds: policy.retryTimeout }
  const usage = new Map<RetryBudget, { retries: number; since: number }>()

  /** Counts one retry against `budget`. Returns the time left in it, or 0 if it has no retries. */
  function spendRetry(budget: RetryBudget): number {
    const { retries, since } = usage.get(budget) ?? { retries: 0, since: clock.now() }
    usage.set(budget, { retries: retries + 1, since })
    if (retries >= (budget.retries ?? Infinity)) return 0
    return since + (budget.milliseconds ?? Infinity) - clock.now()
  }

  return pRetry(attempt, {
    retries: Infinity,
    // `shouldRetry` does the waiting. p-retry's own delay has no jitter once it reaches the cap,
    // ignores Retry-After, and cannot use the clock and random source that are passed in.
    minTimeout: 0,
    async shouldRetry({ error, attemptNumber }) {
      if (!(error instanceof ApiError)) return false
      error.attempts = attemptNumber
      if (!error.budget || options.expects?.(error)) return false
      for (const budget of usage.keys()) {
        if (budget.isConsecutive && budget !== error.budget) usage.delete(budget)
      }
      const timeLeftMs = Math.min(spendRetry(overall), spendRetry(error.budget))
      if (timeLeftMs <= 0 || error.retryAfterMs > timeLeftMs) return false

      const backoffMs = getBackoffMs(attemptNumber - 1, policy, random)
      const delayMs = Math.min(Math.max(backoffMs, error.retryAfterMs), timeLeftMs)
      options.onRetry(error, delayMs)
      await clock.sleep(delayMs, signal)
      return true
    },
  })
}
