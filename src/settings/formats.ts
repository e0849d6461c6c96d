// The formats that an input's value can have, each with its parser and its error messages.

import { durationHint, parseDuration } from '../model/duration.js'
import { suggest } from '../model/suggest.js'

/**
 * Explains why a text is not a valid value. In the error, `message` follows the quoted text, and
 * `next` is the remedy that follows "Next: ".
 */
export class InvalidValue {
  constructor(
    readonly message: string,
    readonly next: string,
  ) {}
}

/** How a value is written, and how to parse it. */
export interface ValueFormat<Value> {
  /** The placeholder for the value in help and docs, such as `DURATION` or `never|always`. */
  syntax: string
  /** On the command line, the flag takes no value (`--prune`) or takes it after `=`. */
  toggle?: true
  /** Errors must not quote the text, because a user may pass a credential here by mistake. */
  sensitive?: true
  /** In a list, quotes and `#` are part of an item. Only a whole line can be a comment. */
  verbatim?: true
  parse(text: string): Value | InvalidValue
}

export function singleLine(syntax: string): ValueFormat<string> {
  return {
    syntax,
    parse: (text) =>
      text.includes('\n') ? new InvalidValue('has several lines', 'give a single value.') : text,
  }
}

/** Accepts any text, so no error message ever quotes it. It suits a value that may be a credential. */
export function anyText(syntax: string): ValueFormat<string> {
  return { syntax, parse: (text) => text }
}

/** One of a fixed list of words, in any letter case. */
export function oneOf<const Word extends string>(...words: Word[]): ValueFormat<Word> {
  return {
    syntax: words.join('|'),
    parse(text) {
      const found = words.find((word) => word === text.toLowerCase())
      if (found) return found
      const suggestion = suggest(text, words)
      const choices = new Intl.ListFormat('en-GB', { type: 'disjunction' }).format(words)
      return new InvalidValue(
        `is not ${choices}`,
        suggestion ? `did you mean ${suggestion}?` : `write ${choices}.`,
      )
    },
  }
}

/** Also accepts other spellings of some words, such as those that other tools use. */
export function withAliases<Word extends string>(
  format: ValueFormat<Word>,
  aliases: Record<string, NoInfer<Word>>,
): ValueFormat<Word> {
  const words = new Map(Object.entries(aliases))
  return { ...format, parse: (text) => words.get(text.toLowerCase()) ?? format.parse(text) }
}

export const boolean: ValueFormat<boolean> = {
  syntax: 'true|false',
  toggle: true,
  parse(text) {
    const value = oneOf('true', 'false').parse(text)
    return value instanceof InvalidValue ? value : value === 'true'
  },
}

export function wholeNumber(min: number): ValueFormat<number> {
  return {
    syntax: 'NUMBER',
    parse: (text) =>
      /^\d{1,15}$/.test(text) && Number(text) >= min
        ? Number(text)
        : new InvalidValue(
            `is not a whole number of ${min} or more`,
            'write it in digits, such as 3.',
          ),
  }
}

export const duration: ValueFormat<number> = {
  syntax: 'DURATION',
  parse: (text) => parseDuration(text) ?? new InvalidValue('is not a duration', durationHint(text)),
}

/**
 * A duration of at least 1 ms. In kubectl a zero timeout means "wait forever". kube-rollout has no
 * such value, so zero is an error.
 */
export const positiveDuration: ValueFormat<number> = {
  syntax: duration.syntax,
  parse(text) {
    const value = duration.parse(text)
    return value instanceof InvalidValue || value >= 1
      ? value
      : new InvalidValue('is too short', 'write 1ms or more, or leave it out for the default.')
  },
}

export const durationOrAuto: ValueFormat<number | 'auto'> = {
  syntax: `auto|${duration.syntax}`,
  parse(text) {
    if (text.toLowerCase() === 'auto') return 'auto'
    const next = suggest(text, ['auto']) ? 'did you mean auto?' : durationHint(text)
    return parseDuration(text) ?? new InvalidValue('is neither auto nor a duration', next)
  },
}

const DNS_LABEL = /^[a-z0-9]([-a-z0-9]*[a-z0-9])?$/

/** A DNS label, which is the format that Kubernetes requires for a namespace name. */
export function dnsLabel(maxLength: number): ValueFormat<string> {
  const isValid = (text: string): boolean => text.length <= maxLength && DNS_LABEL.test(text)
  const rule = describeNameRule(maxLength, 'digits and hyphens')
  return {
    syntax: 'NAME',
    parse(text) {
      if (isValid(text)) return text
      const suggestion = text.toLowerCase().replaceAll(/[_/.]/g, '-')
      return new InvalidValue(
        'is not a valid name',
        isValid(suggestion) ? `${rule}: ${suggestion}.` : `${rule}.`,
      )
    },
  }
}

const MAX_SUBDOMAIN_LENGTH = 253

/** A DNS subdomain, which is the format that Kubernetes requires for a Secret name. */
export const secretName: ValueFormat<string> = {
  syntax: 'NAME',
  sensitive: true,
  parse(text) {
    const isSubdomain = text.split('.').every((part) => DNS_LABEL.test(part))
    if (isSubdomain && text.length <= MAX_SUBDOMAIN_LENGTH) return text
    const rule = describeNameRule(MAX_SUBDOMAIN_LENGTH, 'digits, hyphens and dots')
    return new InvalidValue('is not the name of a Secret', `write one name per line, and ${rule}.`)
  },
}

function describeNameRule(maxLength: number, allowed: string): string {
  return `use at most ${maxLength} lower-case letters, ${allowed}, with a letter or digit at each end`
}
