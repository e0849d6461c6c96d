import type { Health } from '../../health/core/health.js'
import { digNumber } from '../../model/json.js'
import type { Manifest } from '../../model/manifest.js'

/** Returns the deadline in milliseconds that the manifest sets, by annotation or in its spec. */
export function declaredDeadlineOf({ object, directives }: Manifest): number | undefined {
  const seconds = digNumber(object, 'spec', 'progressDeadlineSeconds')
  return directives.progressDeadline ?? (seconds ? seconds * 1000 : undefined)
}

/**
 * A timer for how long an object may go without progress. It starts when this run applies the
 * object, and restarts whenever the object makes progress.
 */
export class ProgressDeadline {
  readonly durationMs: number
  #startedAt: number
  #lastObservedAt: number
  readonly #highestCounters: number[] = []

  constructor(durationMs: number, startedAt: number) {
    this.durationMs = durationMs
    this.#startedAt = startedAt
    this.#lastObservedAt = startedAt
  }

  get expiresAt(): number {
    return this.#startedAt + this.durationMs
  }

  /** Restarts the timer if a counter reaches a new high, so a flapping pod counts only once. */
  observe(now: number, counters: Health['progress'] = []): void {
    counters.forEach((value, index) => {
      const highest = this.#highestCounters[index] ?? value
      if (value > highest) this.#startedAt = now
      this.#highestCounters[index] = Math.max(value, highest)
    })
    this.#lastObservedAt = now
  }

  /** Restarts the timer, for work that has no counters to show its progress, such as a running Job. */
  restart(now: number): void {
    this.#startedAt = now
  }

  /** Extends the deadline by the time since `observe` was last called, so that time does not count. */
  excludeTimeSinceLastObservation(now: number): void {
    this.#startedAt += now - this.#lastObservedAt
  }
}
