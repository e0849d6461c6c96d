import type { ObjectRef } from '../model/object.js'
import type { Evidence, Note } from '../model/problem.js'
import { stripInvisible } from '../model/sanitize.js'
import { getSecretVariants } from './secret-variants.js'
import { StringMatcher } from './string-matcher.js'

const MASK = '***'

/** Booleans and small numbers are not sensitive, and redacting them would garble most lines. */
const TRIVIAL_VALUE = /^(.|\d\d|true|false|yes|no|on|off|null|none|enabled|disabled)$/is

/**
 * Words that are common in messages. Redacting one there would reveal that a Secret contains it.
 */
const COMMON_WORD =
  /^(prod|production|staging|development|test|default|local|localhost|debug|info|warn|warning|error|http|https|user|password|secret|token|ready|failed|image|server|cluster|container|namespace)$/i

const WORD_CHARACTER = /[\p{L}\p{N}]/u

/**
 * Redacts Secret values and credentials from free text. Short values are redacted more aggressively
 * in container output, where an app may well print its own password, than in messages, where a
 * match is usually a coincidence.
 */
export class Redactor {
  readonly #matcher = new StringMatcher()
  readonly #secrets = new Set<string>()
  readonly #credentials = new Set<string>()
  /**
   * The names and namespaces of the logged objects. The log shows them anyway, so they stay in
   * messages even if a Secret has the same value.
   */
  readonly #objectNames = new Set<string>()
  readonly #credentialListeners: ((credential: string) => void)[] = []

  /** Registers a Secret's value for redaction. Pass the decoded value, not its base64. */
  addSecret(value: string): void {
    if (this.#secrets.has(value) || TRIVIAL_VALUE.test(value.trim())) return
    this.#secrets.add(value)
    for (const variant of getSecretVariants(value)) {
      if (!TRIVIAL_VALUE.test(variant)) this.#matcher.add(variant)
    }
  }

  /** Registers a token or key that this run itself uses, and notifies the credential listeners. */
  addCredential(value: string): void {
    if (this.#credentials.has(value)) return
    this.#credentials.add(value)
    this.addSecret(value)
    for (const listener of this.#credentialListeners) listener(value)
  }

  /** Calls `listener` once for each credential that is registered from now on. */
  onCredential(listener: (credential: string) => void): void {
    this.#credentialListeners.push(listener)
  }

  /** Redacts a message. A match of 4 to 7 characters counts only if it is a whole word. */
  redactText(text: string): string {
    return this.#redact(text, (match, isWholeWord) => {
      if (match.length < 4 || COMMON_WORD.test(match) || this.#objectNames.has(match)) return false
      return match.length >= 8 || isWholeWord
    })
  }

  /** Reports show an object's name and namespace anyway, so redacting them from text hides nothing. */
  addPublicName({ name, namespace }: ObjectRef): void {
    this.#objectNames.add(name).add(namespace)
  }

  /** Redacts the free text. Names, reason codes, source positions and owner chains are unchanged. */
  redactNote<T extends Note>(note: T): T {
    const { object, message, detail, next, evidence } = note
    if (object) this.addPublicName(object)
    return {
      ...note,
      message: this.redactText(message),
      ...(detail && { detail: this.redactText(detail) }),
      ...(next && { next: this.redactText(next) }),
      ...(evidence && { evidence: this.#redactEvidence(evidence) }),
    }
  }

  #redactEvidence(evidence: Evidence): Evidence {
    const { terminationMessage, events, logs } = evidence
    const redactOutput = (text: string): string =>
      this.#redact(text, (match, isWholeWord) => match.length >= 4 || isWholeWord)
    return {
      ...evidence,
      ...(terminationMessage && { terminationMessage: redactOutput(terminationMessage) }),
      // Events count as container output, because they quote what a failed probe printed.
      events: events.map((event) => ({ ...event, message: redactOutput(event.message) })),
      logs: logs.map((log) => ({ ...log, text: redactOutput(log.text) })),
    }
  }

  #redact(text: string, shouldRedact: (match: string, isWholeWord: boolean) => boolean): string {
    if (this.#secrets.size === 0) return text
    const maskMatches = (source: string): string =>
      this.#matcher.replace(source, MASK, (start, end) => {
        const adjacentCharacters = source.charAt(start - 1) + source.charAt(end)
        return shouldRedact(source.slice(start, end), !WORD_CHARACTER.test(adjacentCharacters))
      })
    const masked = maskMatches(text)
    // A colour code or invisible character can split a secret so that it does not match. Printers
    // strip those characters, which would rejoin the secret, so check the stripped text as well.
    const stripped = stripInvisible(masked)
    return stripped === masked ? masked : maskMatches(stripped)
  }
}
