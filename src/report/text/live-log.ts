import { firstLines, oneLine, stripInvisible } from '../../model/sanitize.js'
import { divideEvidence } from '../evidence.js'
import type { LogEntry, LogLevel } from '../log.js'
import { formatExplanation, formatTitle, formatTitleWithDetail } from '../note.js'
import {
  type Colour,
  formatQuote,
  formatTitleLines,
  indent,
  type Line,
  renderLines,
  type TextStyle,
} from './lines.js'

const LEVEL_STYLES: Record<LogLevel, { label: string; colour?: Colour }> = {
  debug: { label: '', colour: 'dim' },
  info: { label: '' },
  notice: { label: 'Note: ', colour: 'cyan' },
  warning: { label: 'Warning: ', colour: 'yellow' },
  error: { label: 'Error: ', colour: 'red' },
}
const DIFF_COLOURS: Record<string, Colour> = { '+': 'green', '-': 'red', '@': 'cyan' }
const MAX_SOURCE_LENGTH = 70
const MAX_DETAIL_LINES = 40
const MAX_LINES_PER_DIFF = 500
const DIFFS_OMITTED = 'More diffs like this are left out of the log. The report has them all.'

/**
 * Formats entries as they occur. The closing result explains every error, so here an error gets only
 * what is worth knowing at once, and the evidence that the result has no room for.
 */
export class LiveLog {
  readonly #style: TextStyle
  readonly #warnedTitles = new Set<string>()
  /** The diff of a new or pruned object only repeats its manifest, so those get little room. */
  readonly #diffLinesLeft = { whole: 200, changed: 3000 }
  #explainsErrors: boolean
  #hasRollouts = false

  /** With `explainsEarlyErrors`, no closing result follows unless a run starts. */
  constructor(style: TextStyle, { explainsEarlyErrors = false } = {}) {
    this.#style = style
    this.#explainsErrors = explainsEarlyErrors
  }

  /** Pass every entry, in order, even a hidden one. An entry that is shown may have no line either. */
  format(entry: LogEntry, isShown = true): string[] {
    const { fact } = entry
    if (fact?.type === 'start') this.#explainsErrors = false
    this.#hasRollouts ||= fact?.type === 'state' && fact.state === 'Progressing'
    return isShown ? renderLines(this.#toLines(entry), this.#style) : []
  }

  #toLines(entry: LogEntry): Line[] {
    const { level, fact } = entry
    if (fact?.type === 'section') return [{ text: formatTitle(entry), colour: 'bold' }]
    if (fact?.type === 'output') {
      const source = oneLine(fact.source, MAX_SOURCE_LENGTH)
      const lines = stripInvisible(entry.message).split('\n')
      return indent(lines.map((line) => `${source} | ${line}`))
    }
    if (level === 'error' && !this.#explainsErrors) return this.#announceError(entry)

    const { label, colour } = LEVEL_STYLES[level]
    if (level === 'warning') this.#warnedTitles.add(formatTitle(entry))
    const position = level === 'info' ? undefined : entry.position
    const { excerpts, facts } = divideEvidence(entry.evidence)
    // A pod's problem either clears, or becomes an error that is explained in full.
    const isBrief = level === 'warning' && entry.chain !== undefined
    const title = isBrief ? formatTitleWithDetail(entry) : formatTitle(entry)
    return [
      ...formatTitleLines({ text: label + title, colour }, { position }, this.#style),
      ...indent([...(isBrief ? [] : formatExplanation(entry, MAX_DETAIL_LINES)), ...facts]),
      ...excerpts.flatMap(formatQuote),
      ...this.#formatDiff(entry),
    ]
  }

  #announceError(entry: LogEntry): Line[] {
    // Without a rollout there is nothing to wait for or to roll back, so the result follows at once.
    if (!this.#hasRollouts) return []
    const title = this.#warnedTitles.has(formatTitle(entry))
      ? formatTitle({
          ...entry,
          message: `this is now a permanent failure (${entry.reason ?? ''})`,
        })
      : formatTitle(entry)
    const { facts, fullLogs } = divideEvidence(entry.evidence)
    const { label, colour } = LEVEL_STYLES.error
    return [{ text: label + title, colour }, ...indent(facts), ...fullLogs.flatMap(formatQuote)]
  }

  #formatDiff({ fact }: LogEntry): Line[] {
    if (fact?.type !== 'action' || !fact.diff) return []
    const budget = fact.action === 'Created' || fact.action === 'Pruned' ? 'whole' : 'changed'
    const linesLeft = this.#diffLinesLeft[budget]
    if (linesLeft <= 0) return []
    const lines = firstLines(fact.diff, Math.min(linesLeft, MAX_LINES_PER_DIFF))
    this.#diffLinesLeft[budget] -= lines.length
    return [
      ...lines.map((line) => ({ text: `  ${line}`, colour: DIFF_COLOURS[line.charAt(0)] })),
      ...(lines.length >= linesLeft ? [{ text: DIFFS_OMITTED, colour: 'dim' as const }] : []),
    ]
  }
}
