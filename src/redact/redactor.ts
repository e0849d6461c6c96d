import { countSecretBytes, makeRoomFor } from '../model/garbage.js'
import type { ObjectRef } from '../model/object.js'
import type { Evidence, Note } from '../model/problem.js'
import { stripInvisible } from '../model/sanitize.js'
import { findSecrets, type SecretMatch } from './find-secrets.js'
import { SecretIndex } from './secret-index.js'

export const MASK = '***'

/**
 * Words that are common in messages. Redacting one there would reveal that a Secret contains it.
 */
const COMMON_WORD = new RegExp(
  `^(${[
    'prod|production|staging|development|test|default|local|localhost|http|https',
    'debug|info|warn|warning|error|user|username|password|secret|token|database|application',
    'kubernetes|cluster|server|namespace|deployment|service|container|image|config|name|port',
    'release|revision|rollout|ready|failed|created|unchanged|available|required|timeout',
  ].join('|')})$`,
  'i',
)

/** Decides whether a match is hidden, given the text that matched. */
type Policy = (match: string, isWholeWord: boolean) => boolean

/** Returns the replacement for a piece of text that must be hidden. */
export type Mask = (hidden: string) => string

/**
 * Redacts Secret values and credentials from free text, however they are encoded. Short values are
 * redacted more aggressively in container output, where an app may well print its own password,
 * than in messages, where a match is usually a coincidence.
 *
 * Redact text before you cut it, because a small piece of a value cannot be recognized.
 */
export class Redactor {
  #index?: SecretIndex
  readonly #secrets = { utf8: new Set<string>(), base64: new Set<string>() }
  readonly #credentials = new Set<string>()
  /** Most messages repeat, and every event is redacted again at the end of the run. */
  readonly #matchesByText = new Map<string, SecretMatch[]>()
  /**
   * The names and namespaces of the logged objects. The log shows them anyway, so they stay in
   * messages even if a Secret has the same value.
   */
  readonly #objectNames = new Set<string>()
  readonly #credentialListeners: ((credential: string) => void)[] = []

  /** Registers any sensitive value for redaction. Pass a value that may be binary as its base64. */
  addSecret(value: string, encoding: 'utf8' | 'base64' = 'utf8'): void {
    if (this.#secrets[encoding].has(value)) return
    this.#secrets[encoding].add(value)
    countSecretBytes(value.length)
    makeRoomFor(value.length)
    this.#index ??= new SecretIndex()
    this.#index.add(Buffer.from(value, encoding))
    this.#matchesByText.clear()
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

  /** Reports show an object's name and namespace anyway, so redacting them from text hides nothing. */
  addPublicName({ name, namespace }: ObjectRef): void {
    this.#objectNames.add(name).add(namespace)
  }

  /** Redacts a message. A match of 4 to 7 characters counts only if it is a whole word. */
  redactText(text: string, mask?: Mask): string {
    const policy: Policy = (match, isWholeWord) => {
      if (match.length < 4 || COMMON_WORD.test(match) || this.#objectNames.has(match)) return false
      return match.length >= 8 || isWholeWord
    }
    return this.#redact(text, policy, mask)
  }

  /** Redacts what a container or a command printed. A shorter match than 4 must be a whole word. */
  redactOutput(text: string): string {
    return this.#redact(text, (match, isWholeWord) => match.length >= 4 || isWholeWord)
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
    const { terminationMessage, events, logs, output } = evidence
    return {
      ...evidence,
      ...(terminationMessage && { terminationMessage: this.redactOutput(terminationMessage) }),
      // Events count as container output, because they quote what a failed probe printed.
      events: events.map((event) => ({ ...event, message: this.redactOutput(event.message) })),
      logs: logs.map((log) => ({ ...log, text: this.redactOutput(log.text) })),
      ...(output && { output: { ...output, text: this.redactOutput(output.text) } }),
    }
  }

  #redact(text: string, policy: Policy, mask: Mask = () => MASK): string {
    if (!this.#index) return text
    const index = this.#index
    const maskMatches = (source: string): string => {
      const matches = this.#findMatches(index, source).filter(({ span, isWholeWord }) =>
        policy(source.slice(...span), isWholeWord),
      )
      return replaceMatches(source, matches, mask)
    }
    const masked = maskMatches(text)
    // Printers strip terminal codes and invisible characters, which could join the pieces of a secret.
    const stripped = stripInvisible(masked)
    if (stripped === masked) return masked
    const maskedAgain = maskMatches(stripped)
    return maskedAgain === stripped ? masked : maskedAgain
  }

  #findMatches(index: SecretIndex, text: string): SecretMatch[] {
    const matches = this.#matchesByText.get(text) ?? findSecrets(index, text)
    this.#matchesByText.set(text, matches)
    return matches
  }
}

/** Matches that overlap or touch are replaced together. */
function replaceMatches(text: string, matches: readonly SecretMatch[], mask: Mask): string {
  const merged: [start: number, end: number][] = []
  for (const [start, end] of matches.map(({ span }) => span).sort(([a], [b]) => a - b)) {
    const last = merged.at(-1)
    if (last && start <= last[1]) last[1] = Math.max(last[1], end)
    else merged.push([start, end])
  }
  let result = ''
  let copiedUpTo = 0
  for (const [start, end] of merged) {
    result += text.slice(copiedUpTo, start) + mask(text.slice(start, end))
    copiedUpTo = end
  }
  return result + text.slice(copiedUpTo)
}
