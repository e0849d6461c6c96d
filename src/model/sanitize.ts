import { stripVTControlCharacters } from 'node:util'

const LINE_BREAK = /\r\n?|[\u0085\u2028\u2029]/g
// Bidirectional overrides, zero-width spaces and their like.
const INVISIBLE = /\p{Default_Ignorable_Code_Point}/gu
const CONTROL = /(?![\n\t])[\p{Cc}\p{Cf}\p{Cs}]/gu

/** Only what a reader can see: no colours, no hidden characters, and `\n` for every line break. */
export function stripInvisible(text: string): string {
  return stripVTControlCharacters(text)
    .replace(LINE_BREAK, '\n')
    .replace(INVISIBLE, '')
    .replace(CONTROL, '\uFFFD')
}

/**
 * Text that no terminal or CI runner will obey. The Actions runner takes `::` at the start of a
 * line for a command, and `##[` anywhere; Azure and TeamCity put a word before the bracket.
 */
export function sanitize(text: string): string {
  return stripInvisible(text)
    .replace(/^([^\S\n]*:)(?=:)/gm, '$1 ')
    .replace(/(##[a-z]*)\[/gi, '$1 [')
}

/** At most `most` characters, with an ellipsis where some were left off. */
export function truncate(text: string, most: number): string {
  if (text.length <= most) return text
  return `${text.slice(0, most - 1).replace(/[\uD800-\uDBFF]$/, '')}…`
}

export function oneLine(text: string, most = 500): string {
  return truncate(stripInvisible(text).replace(/\s+/g, ' ').trim(), most)
}

const LONGEST_LINE = 1000

/** The first `most` lines, and a count of the rest. */
export function firstLines(text: string, most: number): string[] {
  const lines = linesOf(text)
  const rest = lines.length - most
  return rest > 1 ? [...lines.slice(0, most), `… ${rest} more lines`] : lines
}

/** The last `most` lines, after a count of the rest. */
export function lastLines(text: string, most: number): string[] {
  const lines = linesOf(text)
  const rest = lines.length - most
  return rest > 1 ? [`… ${rest} earlier lines`, ...lines.slice(rest)] : lines
}

function linesOf(text: string): string[] {
  const shown = stripInvisible(text).trimEnd()
  return shown ? shown.split('\n').map((line) => truncate(line, LONGEST_LINE)) : []
}
