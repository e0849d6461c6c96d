import type { Note, Problem } from '../../model/problem.js'
import { truncate } from '../../model/sanitize.js'
import { pluralize } from '../../model/text.js'
import { formatImageChange, formatNowLive, formatOutageLines, imageRowsOf } from '../live-state.js'
import {
  formatPosition,
  formatTitleWithDetail,
  omitWarningsThatBecameErrors,
  type ShortenPath,
} from '../note.js'
import type { Report, RollbackReport } from '../report.js'
import {
  formatActionCounts,
  formatCandidate,
  formatHeadline,
  formatLeftInPlace,
  formatRollback,
  omitRepeatedDetail,
} from '../result-text.js'
import { renderCheckCharts, renderCheckTable } from './checks.js'
import { MAX_ERROR_DETAIL_LINES, renderError, renderEvidence } from './errors.js'
import { renderHistory } from './history.js'
import { renderObjects } from './objects.js'
import { renderStepTable } from './steps.js'
import {
  codeBlock,
  codeSpan,
  collapsible,
  escapeInline,
  joinParagraphs,
  renderWithinLimit,
  section,
} from './syntax.js'
import { renderTimeline } from './timeline.js'

// GitHub drops a job summary over 1 MiB, and rejects a comment over 65,536 characters. Each section
// may use a fixed multiple of these budgets, so that a long section cannot displace another.
const SUMMARY_BUDGET_BYTES = 40_000
const COMMENT_BUDGET_BYTES = 5_000
const MAX_EXPANDED_ERRORS = 3
const MAX_IMAGES_BYTES = 3000

/** Renders the job summary as Markdown. */
export function renderJobSummary(report: Report, shortenPath: ShortenPath): string {
  return joinParagraphs(
    renderResult(report, shortenPath, SUMMARY_BUDGET_BYTES),
    collapsible('Events and full logs', renderEvidence(report.errors, 3 * SUMMARY_BUDGET_BYTES)),
    section('Checks', renderCheckTable(report, SUMMARY_BUDGET_BYTES)),
    renderCheckCharts(report),
    renderObjects(report, SUMMARY_BUDGET_BYTES),
    section('Timeline', renderTimeline(report)),
    renderWarningsAndNotices(report, shortenPath, SUMMARY_BUDGET_BYTES),
    renderFooter(report),
  )
}

/**
 * Renders the pull request comment as Markdown. It omits the evidence, such as container logs,
 * because GitHub sends comments by email and keeps them longer than workflow logs.
 */
export function renderComment(report: Report, shortenPath: ShortenPath): string {
  const errors = report.errors.map((error) => ({ ...error, evidence: undefined }))
  return joinParagraphs(
    renderResult({ ...report, errors }, shortenPath, COMMENT_BUDGET_BYTES),
    section('Checks', renderCheckTable(report, COMMENT_BUDGET_BYTES)),
    renderObjects(report, COMMENT_BUDGET_BYTES),
    renderWarningsAndNotices(report, shortenPath, COMMENT_BUDGET_BYTES),
    renderFooter(report),
  )
}

/** The first screen: the outcome, an outage, the root cause, and what is live. Other errors follow. */
function renderResult(report: Report, shortenPath: ShortenPath, budgetBytes: number): string {
  const { errors, rollback, url } = report
  const renderErrors = (problems: Problem[], maxBytes: number): string =>
    renderWithinLimit(problems, (error) => renderError(error, shortenPath, budgetBytes), {
      maxBytes,
      noun: 'error',
    })
  const expanded = errors.slice(0, MAX_EXPANDED_ERRORS)
  const collapsed = errors.slice(MAX_EXPANDED_ERRORS)
  return joinParagraphs(
    `## ${formatHeadline(report)}`,
    renderAlert('CAUTION', formatOutageLines(report)),
    renderErrors(expanded.slice(0, 1), 2 * budgetBytes),
    renderLiveState(
      report,
      rollback && omitRepeatedDetail(rollback, expanded, MAX_ERROR_DETAIL_LINES),
      budgetBytes,
    ),
    renderErrors(expanded.slice(1), 2 * budgetBytes),
    collapsible(pluralize(collapsed.length, 'more error'), renderErrors(collapsed, budgetBytes)),
    renderImages(report),
    report.phase === 'Completed' && escapeInline(formatActionCounts(report)),
    section('Revisions', renderHistory(report.history ?? [], budgetBytes)),
    errors.length === 0 && url && renderUrl(url),
    section('Steps', renderStepTable(report, budgetBytes)),
  )
}

function renderLiveState(
  report: Report,
  rollback: RollbackReport | undefined,
  budgetBytes: number,
): string {
  const [outcome = '', ...detail] = rollback
    ? formatRollback({ ...rollback, detail: truncate(rollback.detail ?? '', budgetBytes / 4) })
    : []
  const lines = [
    ...formatNowLive(report),
    outcome,
    formatLeftInPlace(report),
    ...formatCandidate(report),
  ]
  return joinParagraphs(
    renderAlert(rollback?.result === 'Failed' ? 'CAUTION' : 'NOTE', lines.filter(Boolean)),
    detail.length > 0 && codeBlock(detail),
  )
}

function renderAlert(kind: 'NOTE' | 'CAUTION', lines: readonly string[]): string {
  return lines.length > 0 ? `> [!${kind}]\n> ${lines.map(escapeInline).join('<br>')}` : ''
}

function renderImages(report: Report): string {
  return renderWithinLimit(
    imageRowsOf(report),
    (row) => `- ${codeSpan(row.object)}: ${formatImageChange(row, codeSpan)}`,
    { maxBytes: MAX_IMAGES_BYTES, noun: 'image', separator: '\n', where: 'report file' },
  )
}

function renderUrl(url: string): string {
  return /^https?:\/\/[\w.:/-]{1,300}$/.test(url) ? `<${url}>` : codeSpan(url)
}

function renderWarningsAndNotices(
  { errors, warnings, notices }: Report,
  shortenPath: ShortenPath,
  budgetBytes: number,
): string {
  const render = (note: Note): string => {
    const { position, next } = note
    const text = escapeInline(formatTitleWithDetail(note))
    const location = position ? ` (${codeSpan(formatPosition(position, shortenPath))})` : ''
    return `- ${text}${location}${next ? `<br>**Next:** ${escapeInline(next)}` : ''}`
  }
  const others = omitWarningsThatBecameErrors(warnings, errors)
  const repeated = warnings.length - others.length
  return joinParagraphs(
    section(
      'Warnings',
      joinParagraphs(
        renderWithinLimit(others, render, {
          maxBytes: budgetBytes / 2,
          noun: 'warning',
          separator: '\n',
        }),
        repeated > 0 && `${pluralize(repeated, 'warning')} later became an error above.`,
      ),
    ),
    collapsible(
      pluralize(notices.length, 'note'),
      renderWithinLimit(notices, render, {
        maxBytes: budgetBytes / 4,
        noun: 'note',
        separator: '\n',
      }),
    ),
  )
}

function renderFooter({ mode, target, revision, counts }: Report): string {
  const details = [
    mode && `mode ${codeSpan(mode)}`,
    target && `context ${codeSpan(truncate(target.context, 200))}`,
    target && `namespace ${codeSpan(truncate(target.namespace, 200))}`,
    revision !== undefined && `revision ${revision}`,
    counts.retries > 0 && pluralize(counts.retries, 'retry', 'retries'),
  ]
  return `<sub>${['kube-rollout', ...details].filter(Boolean).join(' · ')}</sub>`
}
