import { setImmediate as nextEventLoopTurn } from 'node:timers/promises'
import type { Clock } from '../../src/model/clock.js'

/** A clock whose time passes only when a test calls `advance` or `run`. */
export class FakeClock implements Clock {
  #now = 0
  #timers = new Set<{ dueAt: number; fire: () => void }>()

  now() {
    return this.#now
  }

  date() {
    return new Date(Date.UTC(2030, 0, 1) + this.#now)
  }

  sleep(milliseconds: number, signal?: AbortSignal) {
    return new Promise<void>((resolve, reject) => {
      signal?.throwIfAborted()
      const abort = () => {
        this.#timers.delete(timer)
        reject(signal?.reason)
      }
      const fire = () => {
        signal?.removeEventListener('abort', abort)
        resolve()
      }
      const timer = { dueAt: this.#now + milliseconds, fire }
      this.#timers.add(timer)
      signal?.addEventListener('abort', abort, { once: true })
    })
  }

  /** Advances the time by `milliseconds`, firing each timer at the time when it is due. */
  async advance(milliseconds: number) {
    const end = this.#now + milliseconds
    while (await this.#fireNextTimer(end));
    this.#now = end
  }

  /** Advances from timer to timer until `work` settles, and returns its result. */
  async run<T>(work: Promise<T>) {
    let settled = false
    const markSettled = () => (settled = true)
    work.then(markSettled, markSettled)
    for (await nextEventLoopTurn(); !settled; await nextEventLoopTurn()) {
      await this.#fireNextTimer(Infinity, () => settled)
    }
    return work
  }

  /** Fires the earliest timer that is due by `end`, and returns whether there was one. */
  async #fireNextTimer(end: number, shouldStop = () => false) {
    await nextEventLoopTurn()
    const [next] = [...this.#timers].sort((a, b) => a.dueAt - b.dueAt)
    if (!next || next.dueAt > end || shouldStop()) return false
    this.#timers.delete(next)
    this.#now = Math.max(this.#now, next.dueAt)
    next.fire()
    return true
  }
}
