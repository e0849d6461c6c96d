import type { Clock } from '../model/clock.js'
import { type LockState, withoutRun } from './lock-state.js'

/** A waiting run takes over a lock that has not been renewed for this long. */
export const LOCK_EXPIRY_MS = 20_000
// A waiting run polls every second, so one that lets its turn pass for this long is dead.
const UNCLAIMED_EXPIRY_MS = 5000
// A longer gap between two reads is probably an API outage, in which the holder could not renew either.
const MAX_COUNTED_GAP_MS = 5000

/**
 * Decides, for a waiting run, when the holder is dead. It measures how long it has seen the same
 * renewal on its own monotonic clock, so the runners' clocks need not agree.
 */
export class LockExpiry {
  readonly #clock: Clock
  #seen?: { state: LockState; at: number; unrenewedMs: number }

  constructor(clock: Clock) {
    this.#clock = clock
  }

  /** Call this after each read. `knownAgeMs` is how old the renewal was when it was first seen. */
  observe(state: LockState, knownAgeMs = 0): void {
    const seen = this.#seen
    const at = this.#clock.now()
    const unrenewedMs =
      seen && isSameRenewal(seen.state, state)
        ? seen.unrenewedMs + Math.min(at - seen.at, MAX_COUNTED_GAP_MS)
        : knownAgeMs
    this.#seen = { state, at, unrenewedMs }
  }

  /** Removes the holder, if `state` still shows a renewal that has expired. */
  withoutDeadHolder(state: LockState): LockState {
    const seen = this.#seen
    const [holder] = state.runs
    if (!holder || !seen || !isSameRenewal(seen.state, state)) return state
    const expiryMs = state.renewals > 0 ? LOCK_EXPIRY_MS : UNCLAIMED_EXPIRY_MS
    return seen.unrenewedMs >= expiryMs ? withoutRun(state, holder) : state
  }
}

function isSameRenewal(a: LockState, b: LockState): boolean {
  return a.runs[0]?.id === b.runs[0]?.id && a.renewals === b.renewals
}
