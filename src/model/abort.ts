import { setMaxListeners } from 'node:events'
import type { Clock } from './clock.js'

// Node's own default reason is a new exception each time, whose stack costs more than a request.
const ENDED = new Error('This part of the work has ended.')

class Scope extends AbortController {
  override abort(reason: unknown = ENDED): void {
    super.abort(reason)
  }
}

/** A part of the work that ends with its parent, or earlier. Abort it when done, to unlink it. */
export function createAbortScope(parent?: AbortSignal): AbortController {
  const scope = new Scope()
  // Every request of a large deploy listens to one signal.
  setMaxListeners(0, scope.signal)
  if (parent?.aborted) scope.abort(parent.reason)
  else if (parent) {
    const follow = (): void => scope.abort(parent.reason)
    parent.addEventListener('abort', follow)
    scope.signal.addEventListener('abort', () => parent.removeEventListener('abort', follow))
  }
  return scope
}

/** Calls `act` in `milliseconds`, unless the signal aborts first. */
export function schedule(
  clock: Clock,
  milliseconds: number,
  signal: AbortSignal,
  act: () => void,
): void {
  clock.sleep(milliseconds, signal).then(act, () => undefined)
}

export interface TimeLimit {
  clock: Clock
  milliseconds: number
  parent?: AbortSignal
  /** The reason that the work is aborted with when the time is up. */
  expired: () => Error
}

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

/** Stops waiting for `work` when the signal aborts. The work itself goes on. */
export function unlessAborted<T>(signal: AbortSignal, work: Promise<T>): Promise<T> {
  return new Promise((resolve, reject) => {
    const abort = (): void => reject(signal.reason as Error)
    if (signal.aborted) abort()
    signal.addEventListener('abort', abort)
    work.then(resolve, reject).finally(() => signal.removeEventListener('abort', abort))
  })
}
