import type { Clock } from '../model/clock.js'

/** How long an API server that has restarted may take to load its roles and role bindings. */
export const STARTUP_MS = 10_000

/**
 * An API server that has just restarted accepts requests before it has loaded its roles, and refuses
 * them all with a 403. The only sign that a client gets is a network error shortly before.
 */
export class RestartDetector {
  readonly #clock: Clock
  #hasLostContact = false
  #reconnectedAt = -Infinity

  constructor(clock: Clock) {
    this.#clock = clock
  }

  get mayBeStarting(): boolean {
    return this.#clock.now() < this.#reconnectedAt + STARTUP_MS
  }

  recordNetworkError(): void {
    this.#hasLostContact = true
  }

  recordResponse(): void {
    if (this.#hasLostContact) this.#reconnectedAt = this.#clock.now()
    this.#hasLostContact = false
  }
}
