import type { Health } from '../health/core/health.js'

/** The time that an object may go without progress, counted from this run's apply of it. */
export class Deadline {
  readonly limit: number
  #from: number
  #lastLook: number
  #best: number[] = []

  constructor(limit: number, start: number) {
    this.limit = limit
    this.#from = start
    this.#lastLook = start
  }

  get dueAt(): number {
    return this.#from + this.limit
  }

  /** Only a counter's new high is progress, so a pod that comes and goes is none. */
  observe(now: number, progress: Health['progress'] = []): void {
    progress.forEach((value, index) => {
      const best = this.#best[index] ?? value
      if (value > best) this.#from = now
      this.#best[index] = Math.max(value, best)
    })
    this.#lastLook = now
  }

  /** Starts it anew: for work that has no steps to count. */
  renew(now: number): void {
    this.#from = now
  }

  /** Leaves out the time since the last look, in which the object was not being waited for. */
  pause(now: number): void {
    this.#from += now - this.#lastLook
  }
}
