import { describeObject } from '../model/object.js'
import type { Evidence, Note } from '../model/problem.js'
import { pluralize, formatList } from '../model/text.js'
import type { LogEntry, Level } from './log.js'
import { firstLines, sanitize, lastLines, oneLine } from '../model/sanitize.js'
import {
  explanationOf,
  findingsOf,
  logTitleOf,
  placeOf,
  titleOf,
  type ShortenPath,
} from './note.js'
import type { Report } from './report.js'
import { besides, headlineOf, rollbackLines, tallyOf } from './verdict.js'

type Colour = 'red' | 'yellow' | 'green' | 'cyan' | 'dim' | 'bold'

export interface Style {
  shorten: ShortenPath
  /** picocolors fits. */
  colours?: Record<Colour, (text: string) => string>
}

interface Line {
  text: string
  colour?: Colour
}

const LEVELS: Record<Level, { label: string; colour?: Colour }> = {
  debug: { label: '', colour: 'dim' },
  info: { label: '' },
  notice: { label: 'Note: ', colour: 'cyan' },
  warning: { label: 'Warning: ', colour: 'yellow' },
  error: { label: 'Error: ', colour: 'red' },
}
const DIFF_COLOURS: Record<string, Colour> = { '+': 'green', '-': 'red', '@': 'cyan' }
const POSITION_COLUMN = 66
const DETAIL_LINES = 8
const MOST_CAUSES = 5

/** An entry as it happens. Whether to print `debug` is for the caller to decide. */
export function entryLines(entry: LogEntry, style: Style): string[] {
  const { level, fact, evidence } = entry
  if (fact?.type === 'section') return print([{ text: titleOf(entry), colour: 'bold' }], style)
  const { label, colour } = LEVELS[level]
  const note = level === 'info' ? { ...entry, position: undefined } : entry
  const lines = [
    { text: titleLine(label, note, style), colour },
    ...indented(explanationOf(entry, 40)),
    ...(evidence ? indented(findingsOf(evidence)) : []),
    ...(evidence?.logs.flatMap((log) => logLines(log, 50)) ?? []),
    ...(fact?.type === 'action' ? diffLines(fact.diff ?? '') : []),
  ]
  return print(lines, style)
}

/** The last thing that a run prints. It fits a screen or two, however much went wrong. */
export function verdictLines(report: Report, style: Style): string[] {
  const { phase, errors, rollback } = report
  const causes = errors.slice(0, MOST_CAUSES)
  const unlisted = errors.length - MOST_CAUSES
  const paragraphs: Line[][] = [
    [{ text: headlineOf(report), colour: phase === 'Completed' ? 'green' : 'red' }],
    ...causes.map((error) => causeLines(error, style)),
    unlisted > 0 ? [{ text: `… and ${pluralize(unlisted, 'more error')}, shown above.` }] : [],
    rollback
      ? rollbackLines(besides(rollback, causes, DETAIL_LINES)).map((text) => ({ text }))
      : [],
    phase === 'Completed' ? outcomeLines(report) : [],
  ]
  const lines = paragraphs.flatMap((each) => (each.length > 0 ? [{ text: '' }, ...each] : []))
  return print(lines.slice(1), style)
}

function causeLines(error: Note, style: Style): Line[] {
  const log = error.evidence?.logs.find(({ text }) => text.trim())
  return [
    { text: titleLine('', error, style), colour: 'bold' },
    ...indented(explanationOf(error, DETAIL_LINES)),
    ...(log ? logLines(log, 5) : []),
  ]
}

function outcomeLines(report: Report): Line[] {
  const { mode, resources, revision, url } = report
  const rolling = resources.filter(({ rolls }) => rolls && mode === 'plan').map(describeObject)
  return [
    tallyOf(report),
    rolling.length > 0 ? `Pods would be replaced in ${formatList(rolling)}.` : '',
    revision === undefined ? '' : `Revision ${revision} is live.`,
    url ?? '',
  ].flatMap((text) => (text ? { text: oneLine(text) } : []))
}

function titleLine(label: string, note: Note, { shorten }: Style): string {
  const title = label + titleOf(note)
  return note.position
    ? `${title.padEnd(POSITION_COLUMN)}  ${placeOf(note.position, shorten)}`
    : title
}

function logLines(log: Evidence['logs'][number], most: number): Line[] {
  const lines = lastLines(log.text, most).map((line) => `  | ${line}`)
  return lines.length > 0 ? indented([`${logTitleOf(log)}:`, ...lines]) : []
}

function diffLines(diff: string): Line[] {
  return firstLines(diff, 500).map((line) => ({
    text: `  ${line}`,
    colour: DIFF_COLOURS[line.charAt(0)],
  }))
}

function indented(lines: string[]): Line[] {
  return lines.map((line) => ({ text: `  ${line}` }))
}

/** Every line leaves through here, and is made harmless whole: two harmless halves may not be. */
function print(lines: Line[], { colours }: Style): string[] {
  return lines.map(({ text, colour }) => {
    const safe = sanitize(text).trimEnd()
    return colour && colours ? colours[colour](safe) : safe
  })
}
