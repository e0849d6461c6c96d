import type { Clock } from '../model/clock.js'
import type { Note, Problem } from '../model/problem.js'
import type { LogEntry, Fact, Level } from '../report/entry.js'
import { Redactor } from '../redact/redactor.js'

/** The one levelled log of a run. Every printer, count and output derives from it. */
export class Reporter {
  readonly redactor = new Redactor()
  readonly #clock: Clock
  readonly #start: number
  readonly #entries: LogEntry[] = []
  readonly #listeners: ((entry: LogEntry) => void)[] = []

  constructor(clock: Clock) {
    this.#clock = clock
    this.#start = clock.now()
  }

  /** Redacted anew, as a secret may have been learnt after an entry was made. */
  get entries(): LogEntry[] {
    return this.#entries.map((entry) => this.redactor.entry(entry))
  }

  /** In seconds. */
  get elapsed(): number {
    return Math.round(this.#clock.now() - this.#start) / 1000
  }

  subscribe(listener: (entry: LogEntry) => void): void {
    this.#listeners.push(listener)
  }

  section(title: string): void {
    this.#add('info', title, { type: 'section' })
  }

  debug(note: Note | string, fact?: Fact): void {
    this.#add('debug', note, fact)
  }

  info(note: Note | string, fact?: Fact): void {
    this.#add('info', note, fact)
  }

  notice(note: Note | string, fact?: Fact): void {
    this.#add('notice', note, fact)
  }

  warning(note: Note | string, fact?: Fact): void {
    this.#add('warning', note, fact)
  }

  error(problem: Problem, fact?: Fact): void {
    this.#add('error', problem, fact)
  }

  #add(level: Level, note: Note | string, fact?: Fact): void {
    const entry: LogEntry = {
      time: this.#clock.date().toISOString(),
      elapsed: this.elapsed,
      level,
      ...(typeof note === 'string' ? { message: note } : note),
      ...(fact && { fact }),
    }
    this.#entries.push(entry)
    const shown = this.redactor.entry(entry)
    for (const listener of this.#listeners) listener(shown)
  }
}
