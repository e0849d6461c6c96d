// The result that a run prints last: each cause, and then what is true of the cluster now.
import { describeObject } from '../../model/object.js'
import { isSuccessfulPhase } from '../../model/outcome.js'
import type { Note } from '../../model/problem.js'
import { oneLine } from '../../model/sanitize.js'
import { formatList, pluralize } from '../../model/text.js'
import { divideEvidence } from '../evidence.js'
import { formatImageChange, formatNowLive, formatOutageLines, imageRowsOf } from '../live-state.js'
import { formatExplanation, formatTitle } from '../note.js'
import type { Report } from '../report.js'
import {
  formatActionCounts,
  formatCandidate,
  formatHeadline,
  formatLeftInPlace,
  formatRollback,
  omitRepeatedDetail,
} from '../result-text.js'
import { formatHistory } from './history.js'
import {
  formatQuote,
  formatTitleLines,
  indent,
  type Line,
  renderLines,
  type TextStyle,
} from './lines.js'

const MAX_ERRORS_SHOWN = 5
/** The errors that are shown share these. */
const MAX_DETAIL_LINES = 40
const MAX_IMAGES = 10

/** It fits on one or two screens, even with many errors. Print `formatOtherErrors` before it. */
export function formatResult(report: Report, style: TextStyle): string[] {
  const { phase, errors, rollback } = report
  const shown = errors.slice(0, MAX_ERRORS_SHOWN)
  const omitted = errors.length - MAX_ERRORS_SHOWN
  const detailLines = Math.floor(MAX_DETAIL_LINES / Math.max(1, shown.length))
  const paragraphs: Line[][] = [
    [{ text: formatHeadline(report), colour: isSuccessfulPhase(phase) ? 'green' : 'red' }],
    ...shown.map((error) => formatError(error, detailLines, style)),
    toLines(omitted > 0 ? `… and ${pluralize(omitted, 'more error')}, shown above.` : ''),
    toLines(
      ...formatNowLive(report),
      ...(rollback ? formatRollback(omitRepeatedDetail(rollback, shown, detailLines)) : []),
      formatLeftInPlace(report),
      ...formatCandidate(report),
    ),
    formatOutageLines(report).map((text) => ({ text, colour: 'red' })),
    formatHistory(report.history ?? []).map((text) => ({ text })),
    phase === 'Completed' ? toLines(...formatSuccess(report).map((text) => oneLine(text))) : [],
  ]
  return renderParagraphs(paragraphs, style)
}

/** The errors that the result has no room for. */
export function formatOtherErrors({ errors }: Report, style: TextStyle): string[] {
  const others = errors.slice(MAX_ERRORS_SHOWN)
  return renderParagraphs(
    others.map((error) => formatError(error, MAX_DETAIL_LINES, style)),
    style,
  )
}

function formatError(error: Note, detailLines: number, style: TextStyle): Line[] {
  const { next, ...cause } = error
  return [
    ...formatTitleLines({ text: formatTitle(error), colour: 'bold' }, error, style),
    ...indent(formatExplanation(cause, detailLines)),
    ...divideEvidence(error.evidence).excerpts.flatMap(formatQuote),
    ...indent(formatExplanation({ message: '', next }, detailLines)),
  ]
}

function formatSuccess(report: Report): string[] {
  const { mode, resources, revision, url } = report
  const rolling = resources.filter(({ rolls }) => rolls && mode === 'plan').map(describeObject)
  const images = imageRowsOf(report)
  const omitted = images.length - MAX_IMAGES
  return [
    ...images.slice(0, MAX_IMAGES).map((row) => `${row.object}: ${formatImageChange(row)}`),
    omitted > 0 ? `… and ${pluralize(omitted, 'more image')}.` : '',
    formatActionCounts(report),
    rolling.length > 0 ? `Pods would be replaced in ${formatList(rolling)}.` : '',
    revision === undefined ? '' : `Revision ${revision} is live.`,
    url ?? '',
  ]
}

function toLines(...texts: string[]): Line[] {
  return texts.filter(Boolean).map((text) => ({ text }))
}

function renderParagraphs(paragraphs: readonly Line[][], style: TextStyle): string[] {
  const lines = paragraphs.flatMap((each) => (each.length > 0 ? [{ text: '' }, ...each] : []))
  return renderLines(lines.slice(1), style)
}
