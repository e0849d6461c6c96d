import type { Redactor } from '../../redact/redactor.js'

export const MAX_JOB_LOG_BYTES = 128 * 1024
const MAX_JOB_LOG_LINES = 1000

/** Remembers how much of each container's log has been shown, and limits the total for one Job. */
export class JobLogBuffer {
  readonly #shown = new Map<string, string>()
  #bytesLeft = MAX_JOB_LOG_BYTES
  #linesLeft = MAX_JOB_LOG_LINES
  #wasCut = false

  /** Whether the limit has been reached. */
  get isFull(): boolean {
    return this.#wasCut || this.#bytesLeft <= 0 || this.#linesLeft < 0
  }

  /**
   * Returns the redacted lines that are new. `log` is a container's whole log so far. Only complete
   * lines count, because the redactor cannot recognize a secret that has been cut in half.
   */
  takeNewLines(source: string, log: string, hasEnded: boolean, redactor: Redactor): string[] {
    if (this.isFull) return []
    this.#wasCut = Buffer.byteLength(log) >= MAX_JOB_LOG_BYTES
    const complete = hasEnded && !this.#wasCut ? log : log.slice(0, log.lastIndexOf('\n') + 1)
    const shown = this.#shown.get(source) ?? ''
    // A container that has restarted has a new log.
    const text = complete.startsWith(shown) ? complete.slice(shown.length) : complete
    this.#shown.set(source, complete)

    const lines = redactor
      .redactOutput(text)
      .split(/[\r\n]+/)
      .filter((line) => line.trim())
    const allowed = lines.slice(0, this.#linesLeft)
    this.#linesLeft -= lines.length
    this.#bytesLeft -= Buffer.byteLength(text)
    return allowed
  }
}
