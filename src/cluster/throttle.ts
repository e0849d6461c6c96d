import pLimit from 'p-limit'
import { unlessAborted } from '../model/abort.js'

const MIN_CONCURRENCY = 2
const MAX_CONCURRENCY = 32

/**
 * Limits the number of concurrent requests. The limit halves when the server responds with a 429,
 * and grows back slowly as requests succeed.
 */
export class Throttle {
  readonly #limiter = pLimit(MAX_CONCURRENCY)
  /** Fractional, so that many small increases add up to one more slot. */
  #concurrency = MAX_CONCURRENCY

  /**
   * Aborting `signal` cancels a queued task. A task that has started must handle the abort itself.
   */
  async run<T>(signal: AbortSignal, task: () => Promise<T>): Promise<T> {
    const release = await this.#acquireSlot(signal)
    try {
      return await task()
    } finally {
      release()
    }
  }

  slowDown(): void {
    this.#setConcurrency(this.#concurrency / 2)
  }

  speedUp(): void {
    this.#setConcurrency(this.#concurrency + 1 / this.#concurrency)
  }

  #setConcurrency(concurrency: number): void {
    this.#concurrency = Math.min(Math.max(concurrency, MIN_CONCURRENCY), MAX_CONCURRENCY)
    this.#limiter.concurrency = Math.floor(this.#concurrency)
  }

  /** Waits for a free slot, and returns the function that releases it. */
  async #acquireSlot(signal: AbortSignal): Promise<() => void> {
    const acquired = new Promise<() => void>((onAcquired) => {
      void this.#limiter(() => new Promise<void>((release) => onAcquired(release)))
    })
    try {
      return await unlessAborted(signal, acquired)
    } catch (error) {
      // p-limit cannot remove one task from its queue, so release the slot as soon as it arrives.
      void acquired.then((release) => release())
      throw error
    }
  }
}
