import pRetry from 'p-retry'
import { hasCode } from './api-error.js'

export interface ConflictRetryOptions {
  maxAttempts: number
  /** The default is any 409, which usually means that a controller has updated the status. */
  shouldRetry?: (error: Error, attemptNumber: number) => boolean | Promise<boolean>
}

/**
 * Repeats a read-modify-write whose object has changed in between. There is no delay, because the
 * next attempt reads the new version. The first attempt is number 1.
 */
export function retryOnConflict<T>(
  attempt: (attemptNumber: number) => T | Promise<T>,
  { maxAttempts, shouldRetry = (error) => hasCode(error, 409) }: ConflictRetryOptions,
): Promise<T> {
  return pRetry(attempt, {
    retries: maxAttempts - 1,
    minTimeout: 0,
    shouldRetry: ({ error, attemptNumber }) => shouldRetry(error, attemptNumber),
  })
}
