import { describeObject } from '../model/object.js'
import { isRemoval, type State } from '../model/outcome.js'
import type { Note, Problem } from '../model/problem.js'
import { pluralize } from '../model/text.js'
import { truncate, firstLines, lastLines } from '../model/sanitize.js'
import { renderHistory } from './history.js'
import {
  codeSpan,
  codeBlock,
  renderWithinLimit,
  collapsible,
  escapeInline,
  joinParagraphs,
  tableRow,
  section,
} from './markdown.js'
import {
  excerptOutput,
  formatChain,
  formatEvidence,
  summarizeNote,
  formatLogTitle,
  formatPosition,
  formatTitle,
  type ShortenPath,
} from './note.js'
import type { Report, RollbackReport } from './report.js'
import { isChanged } from '../events/result.js'
import { isSuccessful, sortWorstFirst, type ResourceResult } from './resources.js'
import { renderCheckCharts, renderCheckTable } from './checks.js'
import { formatCandidate, renderStepTable } from './steps.js'
import { renderTimeline } from './timeline.js'
import {
  omitRepeatedDetail,
  formatHeadline,
  formatLeftInPlace,
  formatRollback,
  formatActionCounts,
} from './result-text.js'

// GitHub drops a job summary over 1 MiB, and rejects a comment over 65,536 characters. Each section
// may use a fixed multiple of these budgets, so that a long section cannot displace another.
const SUMMARY_BUDGET_BYTES = 40_000
const COMMENT_BUDGET_BYTES = 5_000
const MAX_EXPANDED_ERRORS = 3
const MAX_DETAIL_LINES = 30

const STATE_ICONS: Record<State, string> = {
  Ready: '✅',
  Progressing: '⏳',
  Failed: '❌',
  TimedOut: '⏰',
  Suspended: '⏸️',
  Unverified: '❔',
  Skipped: '⏭️',
}

/** Renders the job summary as Markdown. */
export function renderJobSummary(report: Report, shortenPath: ShortenPath): string {
  return joinParagraphs(
    renderResult(report, shortenPath, SUMMARY_BUDGET_BYTES),
    section('Evidence', renderEvidence(report.errors, 3 * SUMMARY_BUDGET_BYTES)),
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
  return joinParagraphs(
    renderResult(report, shortenPath, COMMENT_BUDGET_BYTES),
    section('Checks', renderCheckTable(report, COMMENT_BUDGET_BYTES)),
    renderObjects(report, COMMENT_BUDGET_BYTES),
    renderWarningsAndNotices(report, shortenPath, COMMENT_BUDGET_BYTES),
    renderFooter(report),
  )
}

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
    renderErrors(expanded, 2 * budgetBytes),
    collapsible(pluralize(collapsed.length, 'more error'), renderErrors(collapsed, budgetBytes)),
    rollback &&
      renderRollback(omitRepeatedDetail(rollback, expanded, MAX_DETAIL_LINES), budgetBytes),
    escapeInline(formatLeftInPlace(report)),
    ...formatCandidate(report).map(escapeInline),
    report.phase === 'Completed' && escapeInline(formatActionCounts(report)),
    renderHistory(report.history ?? [], budgetBytes),
    errors.length === 0 && url && renderUrl(url),
    section('Steps', renderStepTable(report, budgetBytes)),
  )
}

function renderError(error: Problem, shortenPath: ShortenPath, budgetBytes: number): string {
  const { reason, position, detail = '', next } = error
  const lines = firstLines(truncate(detail, budgetBytes / 4), MAX_DETAIL_LINES)
  return joinParagraphs(
    `### ${escapeInline(formatTitle(error))}`,
    // A code block preserves the layout of several lines, but does not wrap a single long line.
    lines.length > 1 ? codeBlock(lines) : escapeInline(lines[0] ?? ''),
    [
      `- **Reason:** ${codeSpan(reason)}${position ? ` at ${codeSpan(formatPosition(position, shortenPath))}` : ''}`,
      ...(error.chain?.length ? [`- **Seen in:** ${codeSpan(formatChain(error))}`] : []),
      ...(next ? [`- **Next:** ${escapeInline(next)}`] : []),
    ].join('\n'),
  )
}

function renderRollback(rollback: RollbackReport, budgetBytes: number): string {
  const [outcome = '', ...detail] = formatRollback({
    ...rollback,
    detail: truncate(rollback.detail ?? '', budgetBytes / 4),
  })
  const kind = rollback.result === 'Succeeded' ? 'NOTE' : 'CAUTION'
  return joinParagraphs(
    `> [!${kind}]\n> ${escapeInline(outcome)}`,
    detail.length > 0 && codeBlock(detail),
  )
}

function renderUrl(url: string): string {
  return /^https?:\/\/[\w.:/-]{1,300}$/.test(url) ? `<${url}>` : codeSpan(url)
}

function renderEvidence(errors: Problem[], maxBytes: number): string {
  const render = ({ object, evidence }: Problem): string => {
    const evidenceLines = evidence ? formatEvidence(evidence) : []
    const logs = (evidence?.logs ?? []).slice(0, 3).map((log) => ({
      title: formatLogTitle(log),
      lines: lastLines(log.text.slice(-8000), 40),
    }))
    const excerpts = [...(evidence?.output ? [excerptOutput(evidence.output, 20)] : []), ...logs]
      .filter(({ lines }) => lines.length > 0)
      .map(({ title, lines }) => joinParagraphs(`${escapeInline(title)}:`, codeBlock(lines)))
    const body = joinParagraphs(
      evidenceLines.map((line) => `- ${escapeInline(line)}`).join('\n'),
      ...excerpts,
    )
    return body && joinParagraphs(object && `#### ${escapeInline(describeObject(object))}`, body)
  }
  const blocks = errors.map(render).filter(Boolean)
  return renderWithinLimit(blocks, (block) => block, { maxBytes, noun: 'object' })
}

function renderObjects(report: Report, budgetBytes: number): string {
  const { mode, resources } = report
  const isPlan = mode === 'plan'
  const isRoutine = (resource: ResourceResult): boolean =>
    isPlan ? resource.action === 'Unchanged' : isSuccessful(resource)
  const routine = resources.filter(isRoutine)
  const notable = sortWorstFirst(resources.filter((resource) => !isRoutine(resource)))
  const renderObjectTable = isPlan ? renderPlanTable : renderStateTable
  return joinParagraphs(
    section(isPlan ? 'Plan' : 'Objects', renderObjectTable(notable, budgetBytes)),
    isPlan && renderDiffs(resources, 4 * budgetBytes),
    collapsible(
      `${pluralize(routine.length, 'object')} ${isPlan ? 'unchanged' : 'succeeded'}`,
      renderObjectTable(routine, budgetBytes),
    ),
  )
}

function renderStateTable(resources: ResourceResult[], maxBytes: number): string {
  return renderTable(
    ['Object', 'State', 'Action', 'Message'],
    resources,
    maxBytes,
    ({ state, action, message }) => [
      isRemoval(action) && state === 'Skipped' ? '' : `${STATE_ICONS[state]}\u00A0${state}`,
      action,
      escapeInline(truncate(message, 200)),
    ],
  )
}

function renderPlanTable(resources: ResourceResult[], maxBytes: number): string {
  return renderTable(
    ['Object', 'Would be', 'Note'],
    resources,
    maxBytes,
    ({ state, action, rolls, message }) => {
      if (state === 'Failed') return ['❌\u00A0Rejected', escapeInline(truncate(message, 200))]
      return action === 'None'
        ? ['Unknown', escapeInline(truncate(message, 200))]
        : [action, rolls ? 'Its pods would be replaced' : '']
    },
  )
}

function renderTable(
  headings: string[],
  resources: ResourceResult[],
  maxBytes: number,
  cells: (resource: ResourceResult) => string[],
): string {
  if (resources.length === 0) return ''
  const render = (resource: ResourceResult): string =>
    tableRow([escapeInline(describeObject(resource)), ...cells(resource)])
  const rows = renderWithinLimit(resources, render, { maxBytes, noun: 'object', separator: '\n' })
  return [tableRow(headings), tableRow(headings.map(() => '---')), rows].join('\n')
}

/** Changes to existing objects come first, because the diff of a new object only repeats its manifest. */
function renderDiffs(resources: ResourceResult[], maxBytes: number): string {
  const render = (resource: ResourceResult): string =>
    joinParagraphs(
      `#### ${escapeInline(describeObject(resource))}`,
      codeBlock(firstLines(truncate(resource.diff ?? '', maxBytes / 5), 500), 'diff'),
    )
  const withDiff = resources.filter((resource) => resource.diff && isChanged(resource))
  const created = withDiff.filter(({ action }) => action === 'Created')
  const changed = withDiff.filter(({ action }) => action !== 'Created')
  const changes = renderWithinLimit(changed, render, { maxBytes, noun: 'diff' })
  const bytesLeft = maxBytes - Buffer.byteLength(changes)
  return joinParagraphs(
    changes,
    collapsible(
      pluralize(created.length, 'new object'),
      renderWithinLimit(created, render, { maxBytes: bytesLeft, noun: 'diff' }),
    ),
  )
}

function renderWarningsAndNotices(
  { warnings, notices }: Report,
  shortenPath: ShortenPath,
  budgetBytes: number,
): string {
  const render = (note: Note): string => {
    const { object, position, next } = note
    const text = escapeInline((object ? `${describeObject(object)}: ` : '') + summarizeNote(note))
    const location = position ? ` (${codeSpan(formatPosition(position, shortenPath))})` : ''
    return `- ${text}${location}${next ? `<br>**Next:** ${escapeInline(next)}` : ''}`
  }
  return joinParagraphs(
    section(
      'Warnings',
      renderWithinLimit(warnings, render, {
        maxBytes: budgetBytes / 2,
        noun: 'warning',
        separator: '\n',
      }),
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
