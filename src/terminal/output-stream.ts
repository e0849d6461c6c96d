import type { Writable } from 'node:stream'
import type { Host } from '../model/host.js'

type StandardStream = Writable & { isTTY?: boolean; columns?: number; rows?: number }

/** Standard output or standard error. A failed write never throws, because the deploy must continue. */
export class OutputStream {
  /** Whether lines can be redrawn. A CI system may provide a terminal, but its log keeps every frame. */
  readonly canRedraw: boolean
  readonly hasColour: boolean
  readonly #stream: StandardStream
  #lastWrite = Promise.resolve()
  #error?: NodeJS.ErrnoException

  constructor(stream: StandardStream, env: Host['env']) {
    const isTerminal = stream.isTTY === true && env.TERM !== 'dumb'
    const forceColour = env.FORCE_COLOR ? !['0', 'false'].includes(env.FORCE_COLOR) : undefined
    this.canRedraw = isTerminal && !env.CI
    // The libraries get these cases wrong. supports-color ignores NO_COLOR. Node's `hasColors` treats
    // an empty NO_COLOR as set. Both turn colour off for a terminal in an unknown CI system.
    // picocolors turns colour on for a pipe if CI is set, and for FORCE_COLOR=0.
    this.hasColour = !env.NO_COLOR && (forceColour ?? isTerminal)
    this.#stream = stream.on('error', (error) => (this.#error ??= error))
  }

  /** Defaults to 80 by 24, because a terminal that does not know its size reports 0. */
  get size(): { columns: number; rows: number } {
    const { columns, rows } = this.#stream
    return columns && rows ? { columns, rows } : { columns: 80, rows: 24 }
  }

  write(text: string): void {
    if (this.#error || !text) return
    this.#lastWrite = new Promise((resolve) => {
      this.#stream.write(text, (error) => {
        if (error) this.#error ??= error
        resolve()
      })
    })
  }

  print(lines: readonly string[]): void {
    this.write(lines.map((line) => `${line}\n`).join(''))
  }

  /**
   * Waits for all writes to finish, and returns the first write error. A closed pipe is not an
   * error, because a reader such as `head` may exit early.
   */
  async flush(): Promise<Error | undefined> {
    await this.#lastWrite
    return this.#error?.code === 'EPIPE' ? undefined : this.#error
  }
}
