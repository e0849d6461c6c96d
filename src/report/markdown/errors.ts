// Errors and their evidence, as Markdown.
import { describeObject } from '../../model/object.js'
import type { Problem } from '../../model/problem.js'
import { firstLines, truncate } from '../../model/sanitize.js'
import { divideEvidence, type Quote } from '../evidence.js'
import { formatChain, formatPosition, formatTitle, type ShortenPath } from '../note.js'
import { codeBlock, codeSpan, escapeInline, joinParagraphs, renderWithinLimit } from './syntax.js'

export const MAX_ERROR_DETAIL_LINES = 30

export function renderError(error: Problem, shortenPath: ShortenPath, budgetBytes: number): string {
  const { reason, position, detail = '', next, evidence } = error
  const lines = firstLines(truncate(detail, budgetBytes / 4), MAX_ERROR_DETAIL_LINES)
  return joinParagraphs(
    `### ${escapeInline(formatTitle(error))}`,
    // A code block preserves the layout of several lines, but does not wrap a single long line.
    lines.length > 1 ? codeBlock(lines) : escapeInline(lines[0] ?? ''),
    ...divideEvidence(evidence).excerpts.map(renderQuote),
    [
      `- **Reason:** ${codeSpan(reason)}${position ? ` at ${codeSpan(formatPosition(position, shortenPath))}` : ''}`,
      ...(error.chain?.length ? [`- **Seen in:** ${codeSpan(formatChain(error))}`] : []),
      ...(next ? [`- **Next:** ${escapeInline(next)}`] : []),
    ].join('\n'),
  )
}

/** Renders the evidence that `renderError` leaves out: exit codes, events and full logs. */
export function renderEvidence(errors: readonly Problem[], maxBytes: number): string {
  const render = ({ object, evidence }: Problem): string => {
    const { facts, fullLogs } = divideEvidence(evidence)
    const body = joinParagraphs(
      facts.map((line) => `- ${escapeInline(line)}`).join('\n'),
      ...fullLogs.map(renderQuote),
    )
    return body && joinParagraphs(object && `#### ${escapeInline(describeObject(object))}`, body)
  }
  const blocks = errors.map(render).filter(Boolean)
  return renderWithinLimit(blocks, (block) => block, { maxBytes, noun: 'object' })
}

function renderQuote({ title, lines }: Quote): string {
  return joinParagraphs(`${escapeInline(title)}:`, codeBlock(lines))
}
