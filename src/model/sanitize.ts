import { stripVTControlCharacters } from 'node:util'

const LINE_BREAK = /\r\n?|[\u0085\u2028\u2029]/g
// Bidirectional overrides, zero-width spaces and similar characters.
const INVISIBLE = /\p{Default_Ignorable_Code_Point}/gu
const CONTROL = /(?![\n\t])[\p{Cc}\p{Cf}\p{Cs}]/gu

/**
 * Removes colour codes and invisible characters, converts every line break to `\n`, and replaces
 * other control characters, except tabs, with U+FFFD.
 */
export function stripInvisible(text: string): string {
  return stripVTControlCharacters(text)
    .replace(LINE_BREAK, '\n')
    .replace(INVISIBLE, '')
    .replace(CONTROL, '\uFFFD')
}

/**
 * Makes text safe to print, so that no terminal or CI runner interprets it as a command. The GitHub
 * Actions runner treats `::` at the start of a line, and `##[` anywhere, as a command. Azure
 * Pipelines and TeamCity use `##word[`.
 */
export function sanitize(text: string): string {
  return stripInvisible(text)
    .replace(/^([^\S\n]*:)(?=:)/gm, '$1 ')
    .replace(/(##[a-z]*)\[/gi, '$1 [')
}

/** Shortens text to `maxLength` characters, ending in an ellipsis, without splitting a surrogate pair. */
export function truncate(text: string, maxLength: number): string {
  if (text.length <= maxLength) return text
  return `${text.slice(0, maxLength - 1).replace(/[\uD800-\uDBFF]$/, '')}…`
}

/** Collapses text to a single line of at most `maxLength` visible characters. */
export function oneLine(text: string, maxLength = 500): string {
  return truncate(stripInvisible(text).replace(/\s+/g, ' ').trim(), maxLength)
}

const MAX_LINE_LENGTH = 1000

/**
 * Returns the first `maxLines` lines, followed by a count of the omitted lines. A single extra line
 * is kept, because the count would take as much space.
 */
export function firstLines(text: string, maxLines: number): string[] {
  const lines = splitVisibleLines(text)
  const omitted = lines.length - maxLines
  return omitted > 1 ? [...lines.slice(0, maxLines), `… ${omitted} more lines`] : lines
}

/** Like `firstLines`, but returns the last lines, preceded by a count of the omitted lines. */
export function lastLines(text: string, maxLines: number): string[] {
  const lines = splitVisibleLines(text)
  const omitted = lines.length - maxLines
  return omitted > 1 ? [`… ${omitted} earlier lines`, ...lines.slice(omitted)] : lines
}

function splitVisibleLines(text: string): string[] {
  const visible = stripInvisible(text).trimEnd()
  return visible ? visible.split('\n').map((line) => truncate(line, MAX_LINE_LENGTH)) : []
}
