import { objectIdOf } from '../model/object.js'
import type { Note, Problem } from '../model/problem.js'
import type { Redactor } from '../redact/redactor.js'
import type { ErrorContext, RunEvent } from './event.js'

/** Emits a run's events, with a shorthand for each of the most common types. */
export class Reporter {
  /** Code that reads a Secret or a credential registers the value here. */
  readonly redactor: Redactor
  readonly emit: (event: RunEvent) => void
  readonly #warningKeys = new Set<string>()

  constructor(redactor: Redactor, emit: (event: RunEvent) => void) {
    this.redactor = redactor
    this.emit = emit
  }

  /** Starts a section of the log, such as "Applying". It lasts until the next one starts. */
  section(title: string): void {
    this.emit({ type: 'section', note: toNote(title) })
  }

  debug(note: Note | string): void {
    this.emit({ type: 'debug', note: toNote(note) })
  }

  info(note: Note | string): void {
    this.emit({ type: 'info', note: toNote(note) })
  }

  notice(note: Note | string): void {
    this.emit({ type: 'notice', note: toNote(note) })
  }

  warning(note: Note | string): void {
    this.emit({ type: 'warning', note: toNote(note) })
  }

  /** Warns only the first time that it is called with `key`: by default, the object and the message. */
  warnOnce(
    note: Note,
    key = `${note.object ? objectIdOf(note.object) : ''} ${note.message}`,
  ): void {
    if (this.#warningKeys.has(key)) return
    this.#warningKeys.add(key)
    this.warning(note)
  }

  error(problem: Problem, context?: ErrorContext): void {
    this.emit({ type: 'error', note: problem, ...context })
  }
}

function toNote(note: Note | string): Note {
  return typeof note === 'string' ? { message: note } : note
}
