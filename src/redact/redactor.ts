import type { ObjectRef } from '../model/object.js'
import type { Evidence, Note } from '../model/problem.js'
import { stripInvisible } from '../model/sanitize.js'
import { PhraseSet } from './phrase-set.js'
import { formsOf } from './secret-forms.js'

const MARK = '***'

/** A switch or a count keeps nothing secret, and hiding it would shred every line. */
const NO_SECRET = /^(.|\d\d|true|false|yes|no|on|off|null|none|enabled|disabled)$/is

/** Ordinary in a message, where hiding one would only give away that a Secret holds it. */
const ORDINARY_WORD =
  /^(prod|production|staging|development|test|default|local|localhost|debug|info|warn|warning|error|http|https|user|password|secret|token|ready|failed|image|server|cluster|container|namespace)$/i

const WORD_CHARACTER = /[\p{L}\p{N}]/u

/**
 * Hides Secret values and credentials in free text. A short value is judged by where it turns up:
 * a container is likely to print its own password, while in a message a match is mostly chance.
 */
export class Redactor {
  readonly #forms = new PhraseSet()
  readonly #values = new Set<string>()
  readonly #credentials = new Set<string>()
  /** Of the objects in the log. They are shown anyway, even if a Secret holds the same word. */
  readonly #names = new Set<string>()
  readonly #listeners: ((credential: string) => void)[] = []

  /** Takes a Secret's plain value, not its base64. */
  addSecret(value: string): void {
    if (this.#values.has(value) || NO_SECRET.test(value.trim())) return
    this.#values.add(value)
    for (const form of formsOf(value)) {
      if (!NO_SECRET.test(form)) this.#forms.add(form)
    }
  }

  /** Takes a token or key of the run itself. */
  addCredential(value: string): void {
    if (this.#credentials.has(value)) return
    this.#credentials.add(value)
    this.addSecret(value)
    for (const listener of this.#listeners) listener(value)
  }

  onCredential(listener: (credential: string) => void): void {
    this.#listeners.push(listener)
  }

  text(text: string): string {
    return this.#hide(text, (found, standsAlone) => {
      if (found.length < 4 || ORDINARY_WORD.test(found) || this.#names.has(found)) return false
      return found.length >= 8 || standsAlone
    })
  }

  /** Reports show an object's name and namespace anyway, so redacting them from text hides nothing. */
  addPublicName({ name, namespace }: ObjectRef): void {
    this.#names.add(name).add(namespace)
  }

  /** Redacts a note's free text. Names, codes, positions and chains stay as they are. */
  note<T extends Note>(note: T): T {
    const { object, message, detail, next, evidence } = note
    if (object) this.addPublicName(object)
    return {
      ...note,
      message: this.text(message),
      ...(detail && { detail: this.text(detail) }),
      ...(next && { next: this.text(next) }),
      ...(evidence && { evidence: this.#evidence(evidence) }),
    }
  }

  #evidence(evidence: Evidence): Evidence {
    const { terminationMessage, events, logs } = evidence
    const hide = (text: string): string =>
      this.#hide(text, (found, standsAlone) => found.length >= 4 || standsAlone)
    return {
      ...evidence,
      ...(terminationMessage && { terminationMessage: hide(terminationMessage) }),
      // An event quotes what a failed probe printed.
      events: events.map((event) => ({ ...event, message: hide(event.message) })),
      logs: logs.map((log) => ({ ...log, text: hide(log.text) })),
    }
  }

  #hide(text: string, counts: (found: string, standsAlone: boolean) => boolean): string {
    if (this.#values.size === 0) return text
    const hideIn = (source: string): string =>
      this.#forms.replace(source, MARK, (start, end) => {
        const neighbours = source.charAt(start - 1) + source.charAt(end)
        return counts(source.slice(start, end), !WORD_CHARACTER.test(neighbours))
      })
    const hidden = hideIn(text)
    // Printers drop colour codes, which would rejoin a value that one had split.
    const shown = stripInvisible(hidden)
    return shown === hidden ? hidden : hideIn(shown)
  }
}
