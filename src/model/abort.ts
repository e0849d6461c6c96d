import { setMaxListeners } from 'node:events'
import type { Clock } from './clock.js'

// By default Node creates a new exception for every abort, and capturing its stack trace costs more
// than a request does. All scopes therefore share this one.
const DEFAULT_ABORT_REASON = new Error('The operation was aborted.')

class AbortScope extends AbortController {
  override abort(reason: unknown = DEFAULT_ABORT_REASON): void {
    super.abort(reason)
  }
}

/**
 * Creates an AbortController that also aborts when `parent` does. Abort it when the work is done,
 * so that its listener is removed from `parent`.
 */
export function createAbortScope(parent?: AbortSignal): AbortController {
  const scope = new AbortScope()
  // All requests of a large deploy listen to the same signal, which exceeds Node's listener limit.
  setMaxListeners(0, scope.signal)
  if (parent?.aborted) scope.abort(parent.reason)
  else if (parent) {
    const onParentAbort = (): void => scope.abort(parent.reason)
    parent.addEventListener('abort', onParentAbort)
    scope.signal.addEventListener('abort', () => parent.removeEventListener('abort', onParentAbort))
  }
  return scope
}

/** Calls `callback` after `milliseconds`, unless the signal aborts first. */
export function schedule(
  clock: Clock,
  milliseconds: number,
  signal: AbortSignal,
  callback: () => void,
): void {
  clock.sleep(milliseconds, signal).then(callback, () => undefined)
}

export interface TimeLimit {
  clock: Clock
  milliseconds: number
  parent?: AbortSignal
  /** Creates the error that is used as the abort reason when the time limit is reached. */
  expired: () => Error
}

/**
 * Runs `work` with a signal that aborts when the time limit is reached, when `parent` aborts, or
 * when the work ends. `work` must honour the signal, because nothing else interrupts it.
 */
export async function withTimeLimit<T>(
  { clock, milliseconds, parent, expired }: TimeLimit,
  work: (signal: AbortSignal) => Promise<T>,
): Promise<T> {
  const scope = createAbortScope(parent)
  schedule(clock, milliseconds, scope.signal, () => scope.abort(expired()))
  try {
    return await work(scope.signal)
  } finally {
    scope.abort()
  }
}

/** Waits for `work`, but rejects as soon as the signal aborts. The work itself is not cancelled. */
export function unlessAborted<T>(signal: AbortSignal, work: Promise<T>): Promise<T> {
  return new Promise((resolve, reject) => {
    const onAbort = (): void => reject(signal.reason as Error)
    if (signal.aborted) onAbort()
    signal.addEventListener('abort', onAbort)
    work.then(resolve, reject).finally(() => signal.removeEventListener('abort', onAbort))
  })
}
