// A random value is often only a part of a key, such as the password in a database URL. This file
// finds that part, and its live counterpart, so that a change to the rest is still deployed.
import { diffArrays } from 'diff'

/** One generated value as each of the two renders has it, and the live value to use instead. */
export interface Replacement {
  first: string
  second: string
  live: string
}

/** A stretch of text in which the two renders are either the same or not. */
interface Part {
  first: string
  second: string
}

export const BCRYPT_HASH = /\$2[abxy]\$\d\d\$/
const PEM_BLOCK = '-----BEGIN [A-Z ]+-----[^-]*-----END [A-Z ]+-----'
const TOKEN = new RegExp(`${PEM_BLOCK}|[A-Za-z0-9]+|[^]`, 'g')
// Anything shorter may be the same in two random values by chance.
const FIXED_TEXT = /[A-Za-z0-9]{3}|\n/
const MIN_UNIQUE_LENGTH = 8
const MAX_DIFFERING_TOKENS = 2000

const isRandom = ({ first, second }: Part): boolean => first !== second

/** Splits two renders into parts, which are in turn fixed and random. */
export function splitIntoParts(first: string, second: string): Part[] {
  const changes = diffArrays(first.match(TOKEN) ?? [], second.match(TOKEN) ?? [], {
    maxEditLength: MAX_DIFFERING_TOKENS,
  })
  if (!changes) return [{ first, second }]
  const parts: Part[] = []
  for (const [index, { added, removed, value }] of changes.entries()) {
    const text = value.join('')
    const isAtEdge = index === 0 || index === changes.length - 1
    const isFixed = !added && !removed && (isAtEdge || FIXED_TEXT.test(text))
    const last = parts.at(-1)
    const part = !isFixed && last && isRandom(last) ? parts.pop() : undefined
    parts.push({
      first: (part?.first ?? '') + (added ? '' : text),
      second: (part?.second ?? '') + (removed ? '' : text),
    })
  }
  return parts
}

/** Returns the pieces of text that are not random, without mere punctuation such as base64's padding. */
export function fixedTextsOf(parts: readonly Part[]): string[] {
  return parts.flatMap((part) => (!isRandom(part) && /\w/.test(part.first) ? part.first : []))
}

/**
 * Returns the first render with the live value of each random part, or undefined if the place of one
 * in `live` is in any doubt.
 */
export function withLiveParts(
  parts: readonly Part[],
  live: string,
): { text: string; replacements: Replacement[] } | undefined {
  const rendered = parts.map(({ first }) => first).join('')
  const replacements: Replacement[] = []
  let text = ''
  let offset = 0
  for (const [index, part] of parts.entries()) {
    if (isRandom(part)) {
      const start = labelsAtEndOf(parts[index - 1]?.first ?? '')
        .map((label) => findLiveStart({ rendered, offset, label }, live))
        .find((found) => found !== undefined)
      const delimiter = rendered.charAt(offset + part.first.length)
      const value = start === undefined ? undefined : readValue(part, live.slice(start), delimiter)
      if (value === undefined) return undefined
      replacements.push({ ...part, live: value })
      text += value
    } else text += part.first
    offset += part.first.length
  }
  return { text, replacements }
}

/** Returns the last line that is not blank, and the last word, each with all that follows it. */
function labelsAtEndOf(text: string): string[] {
  const line = text.slice(text.trimEnd().lastIndexOf('\n') + 1)
  const lastWord = [...line.matchAll(/\w+/g)].at(-1)
  return lastWord ? [line, line.slice(lastWord.index)] : [line]
}

/** A value is found by the label before it. If the label is repeated, it must be as often in both texts. */
function findLiveStart(
  { rendered, offset, label }: { rendered: string; offset: number; label: string },
  live: string,
): number | undefined {
  if (offset === 0) return 0
  const inRendered = endsOf(label, rendered)
  const inLive = endsOf(label, live)
  return inLive.length === inRendered.length ? inLive[inRendered.indexOf(offset)] : undefined
}

function endsOf(label: string, text: string): number[] {
  let end = 0
  return text
    .split(label)
    .slice(0, -1)
    .map((before) => (end += before.length + label.length))
}

/** A password may contain the delimiter that follows it, so its length must match as well. */
function readValue({ first, second }: Part, rest: string, delimiter: string): string | undefined {
  const pem = new RegExp(`^${PEM_BLOCK}`)
  if (pem.exec(first)?.[0] === first) return pem.exec(rest)?.[0]
  const [value = ''] = delimiter ? rest.split(delimiter, 1) : [rest]
  const hasSameLength = [second, value].every(({ length }) => length === first.length)
  return hasSameLength && !`${first}${value}`.includes('\n') ? value : undefined
}

/** Replaces generated values, in plain text or in base64, with the live ones. */
export function replaceGenerated(
  text: string,
  render: 'first' | 'second',
  replacements: readonly Replacement[],
): string {
  return replacements.reduce(
    (result, { [render]: generated, live }) =>
      replaceValue(replaceValue(result, generated, live), btoa(generated), btoa(live)),
    text,
  )
}

/** A short value must be a whole word, because another random value may contain it by chance. */
function replaceValue(text: string, value: string, replacement: string): string {
  if (value.length >= MIN_UNIQUE_LENGTH) return text.replaceAll(value, () => replacement)
  if (text === value) return replacement
  return text.replace(TOKEN, (token) => (token === value ? replacement : token))
}
