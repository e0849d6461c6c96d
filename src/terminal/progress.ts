import type { Clock } from '../model/clock.js'
import { formatDuration } from '../model/duration.js'
import { objectIdOf } from '../model/object.js'
import { pluralize } from '../model/text.js'
import type { LogEntry } from '../report/log.js'
import { truncate, sanitize } from '../model/sanitize.js'
import { titleOf } from '../report/note.js'
import { entryLines, type Style } from '../report/text.js'
import type { Screen } from './screen.js'

const SPINNER = '⠋⠙⠹⠸⠼⠴⠦⠧⠇⠏'
const FRAME = 100
const MOST_ROWS = 10

/**
 * Prints the log as it is made. On a terminal, each object that is still awaited has one line at
 * the bottom, redrawn in place, and only what is settled scrolls by.
 */
export class Progress {
  readonly #awaited = new Map<string, LogEntry>()
  readonly #stopped = new AbortController()
  readonly #start: number
  #section = ''
  #drawn = 0

  constructor(
    private readonly screen: Screen,
    private readonly options: { style: Style; verbose: boolean; clock: Clock },
  ) {
    this.#start = options.clock.now()
    if (screen.live) void this.#animate()
  }

  show(entry: LogEntry): void {
    if (this.#stopped.signal.aborted) return
    const { level, object, fact } = entry
    const passing = fact?.type === 'state' && fact.state === 'Progressing'
    if (fact?.type === 'section') this.#section = titleOf(entry)
    if (fact?.type === 'state' && object) {
      if (passing) this.#awaited.set(objectIdOf(object), entry)
      else this.#awaited.delete(objectIdOf(object))
    }
    const quiet = level === 'debug' || (this.screen.live && passing && level === 'info')
    if (this.options.verbose || !quiet) this.#draw(entryLines(entry, this.options.style))
  }

  /** Clears the live lines. Nothing is printed afterwards, so the verdict comes last. */
  stop(): void {
    this.#stopped.abort()
    this.#draw([])
  }

  async #animate(): Promise<void> {
    const { signal } = this.#stopped
    for (;;) {
      await this.options.clock.sleep(FRAME, signal).catch(() => undefined)
      if (signal.aborted) return
      this.#draw([])
    }
  }

  #draw(settled: string[]): void {
    const live = this.screen.live && !this.#stopped.signal.aborted ? this.#liveLines() : []
    const erase = this.#drawn > 0 ? `\r\x1b[${this.#drawn}A\x1b[J` : ''
    // With wrapping off, wide characters cannot push a line onto a second row and spoil the count.
    const unwrapped = live.map((line) => `\x1b[?7l${line}\x1b[?7h`)
    this.screen.write(erase + [...settled, ...unwrapped].map((line) => `${line}\n`).join(''))
    this.#drawn = live.length
  }

  #liveLines(): string[] {
    if (!this.#section) return []
    const { columns, rows } = this.screen.size
    const elapsed = this.options.clock.now() - this.#start
    const spinner = SPINNER.charAt(Math.floor(elapsed / FRAME) % SPINNER.length)
    const time = elapsed < 1000 ? '' : ` (${formatDuration(elapsed - (elapsed % 1000))})`
    const shown = [...this.#awaited.values()].slice(0, Math.max(0, Math.min(MOST_ROWS, rows - 3)))
    const rest = this.#awaited.size - shown.length
    return [
      `${spinner} ${this.#section}${time}`,
      ...shown.map((entry) => `  ${titleOf(entry)}`),
      ...(rest > 0 ? [`  … and ${pluralize(rest, 'more object')}`] : []),
    ].map((line) => this.#tint(truncate(sanitize(line), columns - 1)))
  }

  #tint(line: string): string {
    return this.options.style.colours?.cyan(line) ?? line
  }
}
