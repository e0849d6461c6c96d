// The pieces that the live log and the closing result share.
import type { Note } from '../../model/problem.js'
import { sanitize } from '../../model/sanitize.js'
import type { Quote } from '../evidence.js'
import { formatPosition, type ShortenPath } from '../note.js'

export type Colour = 'red' | 'yellow' | 'green' | 'cyan' | 'dim' | 'bold'

/** How a front end displays paths and colours in plain text. */
export interface TextStyle {
  shortenPath: ShortenPath
  /** A picocolors instance has this shape. Without it, the text is not coloured. */
  colours?: Record<Colour, (text: string) => string>
}

export interface Line {
  text: string
  colour?: Colour
}

const LINE_WIDTH = 80
const POSITION_COLUMN = 68
const POSITION_GAP = 2

/** The position gets a line of its own unless it fits, because a terminal cannot link a path that wraps. */
export function formatTitleLines(
  title: Line,
  { position }: Pick<Note, 'position'>,
  { shortenPath }: TextStyle,
): Line[] {
  if (!position) return [title]
  const text = formatPosition(position, shortenPath)
  const column = Math.min(POSITION_COLUMN, LINE_WIDTH - text.length)
  return title.text.length + POSITION_GAP <= column
    ? [{ ...title, text: title.text.padEnd(column) + text }]
    : [title, ...indent([`at ${text}`])]
}

export function formatQuote({ title, lines }: Quote): Line[] {
  return indent([`${title}:`, ...lines.map((line) => `  | ${line}`)])
}

export function indent(lines: readonly string[]): Line[] {
  return lines.map((line) => ({ text: `  ${line}` }))
}

/**
 * Sanitizes and colours every line of plain text. Each line is sanitized as a whole, because joining
 * two safe fragments can form a workflow command.
 */
export function renderLines(lines: readonly Line[], { colours }: TextStyle): string[] {
  return lines.map(({ text, colour }) => {
    const safe = sanitize(text).trimEnd()
    return colour && colours ? colours[colour](safe) : safe
  })
}
