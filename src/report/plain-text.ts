import { describeObject } from '../model/object.js'
import { isSuccessfulPhase } from '../model/outcome.js'
import type { Evidence, Note } from '../model/problem.js'
import { pluralize, formatList } from '../model/text.js'
import { formatHistory } from './history.js'
import type { LogEntry, LogLevel } from './log.js'
import { firstLines, sanitize, lastLines, oneLine, stripInvisible } from '../model/sanitize.js'
import {
  excerptOutput,
  formatExplanation,
  formatEvidence,
  formatLogTitle,
  formatPosition,
  formatTitle,
  type ShortenPath,
} from './note.js'
import type { Report } from './report.js'
import {
  omitRepeatedDetail,
  formatHeadline,
  formatLeftInPlace,
  formatRollback,
  formatActionCounts,
} from './result-text.js'
import { formatCandidate } from './steps.js'

type Colour = 'red' | 'yellow' | 'green' | 'cyan' | 'dim' | 'bold'

/** How a front end displays paths and colours in plain text. */
export interface TextStyle {
  shortenPath: ShortenPath
  /** A picocolors instance has this shape. Without it, the text is not coloured. */
  colours?: Record<Colour, (text: string) => string>
}

interface Line {
  text: string
  colour?: Colour
}

const LEVEL_STYLES: Record<LogLevel, { label: string; colour?: Colour }> = {
  debug: { label: '', colour: 'dim' },
  info: { label: '' },
  notice: { label: 'Note: ', colour: 'cyan' },
  warning: { label: 'Warning: ', colour: 'yellow' },
  error: { label: 'Error: ', colour: 'red' },
}
const DIFF_COLOURS: Record<string, Colour> = { '+': 'green', '-': 'red', '@': 'cyan' }
const POSITION_COLUMN = 66
const MAX_DETAIL_LINES = 8
const MAX_ERRORS_SHOWN = 5
const MAX_SOURCE_LENGTH = 30

/** Formats an entry for the live log. The caller decides whether to print `debug` entries. */
export function formatLogEntry(entry: LogEntry, style: TextStyle): string[] {
  const { level, fact, evidence } = entry
  if (fact?.type === 'section') {
    return renderLines([{ text: formatTitle(entry), colour: 'bold' }], style)
  }
  if (fact?.type === 'output') {
    const source = oneLine(fact.source, MAX_SOURCE_LENGTH)
    const lines = stripInvisible(entry.message).split('\n')
    return renderLines(indent(lines.map((line) => `${source} | ${line}`)), style)
  }
  const { label, colour } = LEVEL_STYLES[level]
  const note = level === 'info' ? { ...entry, position: undefined } : entry
  const lines = [
    { text: formatTitleLine(label, note, style), colour },
    ...indent(formatExplanation(entry, 40)),
    ...(evidence ? indent(formatEvidence(evidence)) : []),
    ...(evidence?.output?.kind === 'body' ? formatOutput(evidence.output, 20) : []),
    ...(evidence?.logs.flatMap((log) => formatContainerLog(log, 50)) ?? []),
    ...(fact?.type === 'action' ? formatDiff(fact.diff ?? '') : []),
  ]
  return renderLines(lines, style)
}

/** Formats the result that a run prints last. It fits on one or two screens, even with many errors. */
export function formatResult(report: Report, style: TextStyle): string[] {
  const { phase, errors, rollback } = report
  const shownErrors = errors.slice(0, MAX_ERRORS_SHOWN)
  const omitted = errors.length - MAX_ERRORS_SHOWN
  const rollbackLines = rollback
    ? formatRollback(omitRepeatedDetail(rollback, shownErrors, MAX_DETAIL_LINES))
    : []
  const paragraphs: Line[][] = [
    [{ text: formatHeadline(report), colour: isSuccessfulPhase(phase) ? 'green' : 'red' }],
    ...shownErrors.map((error) => formatError(error, style)),
    omitted > 0 ? [{ text: `… and ${pluralize(omitted, 'more error')}, shown above.` }] : [],
    [...rollbackLines, formatLeftInPlace(report), ...formatCandidate(report)].flatMap((text) =>
      text ? { text } : [],
    ),
    formatHistory(report.history ?? []).map((text) => ({ text })),
    phase === 'Completed' ? formatSuccess(report) : [],
  ]
  const lines = paragraphs.flatMap((paragraph) =>
    paragraph.length > 0 ? [{ text: '' }, ...paragraph] : [],
  )
  return renderLines(lines.slice(1), style)
}

function formatError(error: Note, style: TextStyle): Line[] {
  const { logs, output } = error.evidence ?? {}
  const log = logs?.find(({ text }) => text.trim())
  return [
    { text: formatTitleLine('', error, style), colour: 'bold' },
    ...indent(formatExplanation(error, MAX_DETAIL_LINES)),
    ...(output ? formatOutput(output, 5) : []),
    ...(log ? formatContainerLog(log, 5) : []),
  ]
}

function formatSuccess(report: Report): Line[] {
  const { mode, resources, revision, url } = report
  const rolling = resources.filter(({ rolls }) => rolls && mode === 'plan').map(describeObject)
  return [
    formatActionCounts(report),
    rolling.length > 0 ? `Pods would be replaced in ${formatList(rolling)}.` : '',
    revision === undefined ? '' : `Revision ${revision} is live.`,
    url ?? '',
  ].flatMap((text) => (text ? { text: oneLine(text) } : []))
}

function formatTitleLine(label: string, note: Note, { shortenPath }: TextStyle): string {
  const title = label + formatTitle(note)
  return note.position
    ? `${title.padEnd(POSITION_COLUMN)}  ${formatPosition(note.position, shortenPath)}`
    : title
}

function formatContainerLog(log: Evidence['logs'][number], maxLines: number): Line[] {
  return quote(formatLogTitle(log), lastLines(log.text, maxLines))
}

function formatOutput(output: NonNullable<Evidence['output']>, maxLines: number): Line[] {
  const { title, lines } = excerptOutput(output, maxLines)
  return quote(title, lines)
}

function quote(title: string, lines: readonly string[]): Line[] {
  return lines.length > 0 ? indent([`${title}:`, ...lines.map((line) => `  | ${line}`)]) : []
}

function formatDiff(diff: string): Line[] {
  return firstLines(diff, 500).map((line) => ({
    text: `  ${line}`,
    colour: DIFF_COLOURS[line.charAt(0)],
  }))
}

function indent(lines: string[]): Line[] {
  return lines.map((line) => ({ text: `  ${line}` }))
}

/**
 * Sanitizes and colours every line that this file produces. Each line is sanitized as a whole,
 * because joining two safe fragments can form a workflow command.
 */
function renderLines(lines: Line[], { colours }: TextStyle): string[] {
  return lines.map(({ text, colour }) => {
    const safe = sanitize(text).trimEnd()
    return colour && colours ? colours[colour](safe) : safe
  })
}
