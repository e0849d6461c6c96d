import { pluralize } from '../model/text.js'
import { oneLine, stripInvisible } from '../model/sanitize.js'

// Words between backticks count as one.
const WORD = /[^ `]*(?:`[^`]*`[^ `]*)+|[^ ]+/g
const PUNCTUATED = /^([("]*)(.*?)([)".,:;]*)$/
const PLAIN = /^(?:[\p{L}\p{N}]+(?:(?:[-'’]|\.(?=\d))[\p{L}\p{N}]+)*[%…]?|[→…]?)$/u

/**
 * One line of foreign text. Any word that is more than letters and digits goes in a code span,
 * where GitHub sees no markup, link, mention or emoji, and which still reads well unrendered.
 */
export function inline(text: string): string {
  const words = oneLine(text, 1000).match(WORD) ?? []
  return words
    .map((word) => {
      const [, before, core = '', after] = PUNCTUATED.exec(word) ?? []
      return `${before ?? ''}${PLAIN.test(core) ? core : code(core)}${after ?? ''}`
    })
    .join(' ')
    .trim()
    .replace(/^(\d+)(?=[.)]( |$))/, '`$1`') // It would start a list.
}

export function code(text: string): string {
  const content = oneLine(text.replaceAll('`', ''), 1000)
  return content && `\`${content}\``
}

/** Lines of foreign text, in a fence that they cannot close. */
export function fence(lines: readonly string[], language = 'text'): string {
  // GitHub's parser counts a fence's backticks only so far.
  const body = stripInvisible(lines.join('\n')).replace(/(`{20})`+/g, '$1…')
  const longest = (body.match(/`+/g) ?? []).reduce((most, run) => Math.max(most, run.length), 2)
  const edge = '`'.repeat(longest + 1)
  return `${edge}${language}\n${body}\n${edge}`
}

/** Takes cells that are Markdown already. */
export function row(cells: readonly string[]): string {
  return `| ${cells.map((cell) => cell.replaceAll('|', '\\|')).join(' | ')} |`
}

/** The title is HTML, so it must be our own words. */
export function folded(title: string, body: string): string {
  return body && `<details><summary>${title}</summary>\n\n${body}\n\n</details>`
}

export function section(title: string, body: string): string {
  return body && `### ${title}\n\n${body}`
}

export function paragraphs(...parts: (string | false | undefined)[]): string {
  return parts.filter(Boolean).join('\n\n')
}

interface Room {
  bytes: number
  /** What to call an item that is left out. */
  noun: string
  separator?: string
}

/** As many whole items as there is room for, and a count of the rest. */
export function fitted<Item>(
  items: readonly Item[],
  render: (item: Item) => string,
  { bytes, noun, separator = '\n\n' }: Room,
): string {
  const shown: string[] = []
  let room = bytes
  for (const item of items) {
    const text = render(item)
    room -= Buffer.byteLength(text + separator)
    if (room < 0) break
    shown.push(text)
  }
  const rest = items.length - shown.length
  return paragraphs(
    shown.join(separator),
    rest > 0 && `… and ${pluralize(rest, `more ${noun}`)}, in the log.`,
  )
}
