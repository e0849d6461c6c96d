import type { Clock } from '../model/clock.js'
import { formatDuration } from '../model/duration.js'
import { objectIdOf } from '../model/object.js'
import { sanitize, truncate } from '../model/sanitize.js'
import { pluralize } from '../model/text.js'
import type { LogEntry } from '../report/log.js'
import { formatTitle } from '../report/note.js'
import type { TextStyle } from '../report/text/lines.js'
import { LiveLog } from '../report/text/live-log.js'
import type { OutputStream } from './output-stream.js'
import { rewordNote } from './wording.js'

export interface ProgressPrinterOptions {
  style: TextStyle
  verbose: boolean
  clock: Clock
}

const SPINNER_FRAMES = '⠋⠙⠹⠸⠼⠴⠦⠧⠇⠏'
const FRAME_INTERVAL_MS = 100
const MAX_OBJECT_ROWS = 10

/**
 * Prints log entries as they occur. On a terminal, each object that is still progressing has one
 * status line at the bottom, which is redrawn in place. All other entries scroll as usual.
 *
 * The log-update library does not fit: it inserts line breaks into scrolling lines at the terminal's
 * width, which breaks URLs and commands that users copy.
 */
export class ProgressPrinter {
  readonly #output: OutputStream
  readonly #options: ProgressPrinterOptions
  readonly #progressing = new Map<string, LogEntry>()
  readonly #stopped = new AbortController()
  readonly #start: number
  readonly #liveLog: LiveLog
  #section = ''
  #statusLineCount = 0

  constructor(output: OutputStream, options: ProgressPrinterOptions) {
    this.#output = output
    this.#options = options
    this.#start = options.clock.now()
    this.#liveLog = new LiveLog(options.style, { explainsEarlyErrors: true })
    if (output.canRedraw) void this.#animate()
  }

  print(entry: LogEntry): void {
    if (this.#stopped.signal.aborted) return
    const { level, object, fact } = entry
    const isProgressing = fact?.type === 'state' && fact.state === 'Progressing'
    if (fact?.type === 'section') this.#section = formatTitle(entry)
    if (fact?.type === 'state' && object) {
      if (isProgressing) this.#progressing.set(objectIdOf(object), entry)
      else this.#progressing.delete(objectIdOf(object))
    }
    const isHidden =
      level === 'debug' || (this.#output.canRedraw && isProgressing && level === 'info')
    const lines = this.#liveLog.format(rewordNote(entry), this.#options.verbose || !isHidden)
    if (lines.length > 0) this.#draw(lines)
  }

  /** Erases the status lines and ignores later entries, so that the result is printed last. */
  stop(): void {
    this.#stopped.abort()
    this.#draw([])
  }

  async #animate(): Promise<void> {
    const { signal } = this.#stopped
    for (;;) {
      await this.#options.clock.sleep(FRAME_INTERVAL_MS, signal).catch(() => undefined)
      if (signal.aborted) return
      this.#draw([])
    }
  }

  #draw(permanentLines: string[]): void {
    const statusLines =
      this.#output.canRedraw && !this.#stopped.signal.aborted ? this.#formatStatusLines() : []
    const erase = this.#statusLineCount > 0 ? `\r\x1b[${this.#statusLineCount}A\x1b[J` : ''
    // Turn the terminal's line wrapping off. Otherwise wide characters could push a line onto a
    // second row, and the next frame would erase too few rows. cli-truncate measures their width,
    // but it adds about 35 ms to every start of the command.
    const unwrapped = statusLines.map((line) => `\x1b[?7l${line}\x1b[?7h`)
    this.#output.write(
      erase + [...permanentLines, ...unwrapped].map((line) => `${line}\n`).join(''),
    )
    this.#statusLineCount = statusLines.length
  }

  #formatStatusLines(): string[] {
    if (!this.#section) return []
    const { columns, rows } = this.#output.size
    const elapsed = this.#options.clock.now() - this.#start
    const spinner = SPINNER_FRAMES.charAt(
      Math.floor(elapsed / FRAME_INTERVAL_MS) % SPINNER_FRAMES.length,
    )
    const time = elapsed < 1000 ? '' : ` (${formatDuration(elapsed - (elapsed % 1000))})`
    // Leave one row each for the section, the count of omitted objects and the cursor.
    const maxObjects = Math.max(0, Math.min(MAX_OBJECT_ROWS, rows - 3))
    const shown = [...this.#progressing.values()].slice(0, maxObjects)
    const omitted = this.#progressing.size - shown.length
    return [
      `${spinner} ${this.#section}${time}`,
      ...shown.map((entry) => `  ${formatTitle(entry)}`),
      ...(omitted > 0 ? [`  … and ${pluralize(omitted, 'more object')}`] : []),
    ].map((line) => this.#colourize(truncate(sanitize(line), columns - 1)))
  }

  #colourize(line: string): string {
    return this.#options.style.colours?.cyan(line) ?? line
  }
}
