import { oneLine, stripInvisible } from '../../model/sanitize.js'
import { pluralize } from '../../model/text.js'

// Text between backticks counts as one word, even if it contains spaces.
const WORD = /[^ `]*(?:`[^`]*`[^ `]*)+|[^ ]+/g
const SURROUNDING_PUNCTUATION = /^([("]*)(.*?)([)".,:;]*)$/
const PLAIN_WORD = /^(?:[\p{L}\p{N}]+(?:(?:[-'’]|\.(?=\d))[\p{L}\p{N}]+)*[%…]?|[→…]?)$/u

/**
 * Escapes untrusted text as one line of Markdown. Any word with more than letters and digits is put
 * in a code span. GitHub ignores markup, links, mentions and emoji there, and the Markdown source
 * stays readable.
 */
export function escapeInline(text: string): string {
  const words = oneLine(text, 1000).match(WORD) ?? []
  return words
    .map((word) => {
      const [, before, bareWord = '', after] = SURROUNDING_PUNCTUATION.exec(word) ?? []
      return `${before ?? ''}${PLAIN_WORD.test(bareWord) ? bareWord : codeSpan(bareWord)}${after ?? ''}`
    })
    .join(' ')
    .trim()
    .replace(/^(\d+)(?=[.)]( |$))/, '`$1`') // A leading "1." would start a numbered list.
}

/** Puts untrusted text in a code span. Backticks are removed, because they would end the span. */
export function codeSpan(text: string): string {
  const content = oneLine(text.replaceAll('`', ''), 1000)
  return content && `\`${content}\``
}

/** Puts untrusted lines in a code block, with a fence that is too long for them to close. */
export function codeBlock(lines: readonly string[], language = 'text'): string {
  // GitHub's parser limits the length of a fence, so very long runs of backticks are shortened.
  const body = stripInvisible(lines.join('\n')).replace(/(`{20})`+/g, '$1…')
  const longest = (body.match(/`+/g) ?? []).reduce((max, run) => Math.max(max, run.length), 2)
  const fence = '`'.repeat(longest + 1)
  return `${fence}${language}\n${body}\n${fence}`
}

/** Renders a collapsed `<details>` block. The title is raw HTML, so it must never be untrusted text. */
export function collapsible(title: string, body: string): string {
  return body && `<details><summary>${title}</summary>\n\n${body}\n\n</details>`
}

export function section(title: string, body: string): string {
  return body && `### ${title}\n\n${body}`
}

export function joinParagraphs(...parts: (string | false | undefined)[]): string {
  return parts.filter(Boolean).join('\n\n')
}

interface SizeLimit {
  maxBytes: number
  /** The word for one item in the count of omitted items. */
  noun: string
  separator?: string
  /** Where the omitted items can be found. */
  where?: string
}

/** Renders as many whole items as fit in `maxBytes`, followed by a count of the omitted items. */
export function renderWithinLimit<Item>(
  items: readonly Item[],
  render: (item: Item) => string,
  { maxBytes, noun, separator = '\n\n', where = 'log' }: SizeLimit,
): string {
  const shown: string[] = []
  let bytesLeft = maxBytes
  for (const item of items) {
    const text = render(item)
    bytesLeft -= Buffer.byteLength(text + separator)
    if (bytesLeft < 0) break
    shown.push(text)
  }
  const omitted = items.length - shown.length
  return joinParagraphs(
    shown.join(separator),
    omitted > 0 && `… and ${pluralize(omitted, `more ${noun}`)}, in the ${where}.`,
  )
}

/** Renders as many rows as fit, or nothing if there are no items. The cells must already be escaped. */
export function renderTable<Item>(
  headings: readonly string[],
  items: readonly Item[],
  toCells: (item: Item) => string[],
  limit: Pick<SizeLimit, 'maxBytes' | 'noun'>,
): string {
  if (items.length === 0) return ''
  return [
    tableRow(headings),
    tableRow(headings.map(() => '---')),
    renderWithinLimit(items, (item) => tableRow(toCells(item)), { ...limit, separator: '\n' }),
  ].join('\n')
}

function tableRow(cells: readonly string[]): string {
  return `| ${cells.map((cell) => cell.replaceAll('|', '\\|')).join(' | ')} |`
}
