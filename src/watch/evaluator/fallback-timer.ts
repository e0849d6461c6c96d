import type { Health } from '../../health/core/health.js'

/** Replaces an object's health with its fallback, once it has had one for long enough. */
export class FallbackTimer {
  #startedAt?: number

  apply(health: Health, now: number): Health {
    const { fallback } = health
    if (!fallback) {
      this.#startedAt = undefined
      return health
    }
    this.#startedAt ??= now
    return now - this.#startedAt >= fallback.afterMs ? fallback.health : health
  }
}
