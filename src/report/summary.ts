import { describeObject } from '../model/object.js'
import type { State } from '../model/outcome.js'
import type { Note, Problem } from '../model/problem.js'
import { pluralize } from '../model/text.js'
import { truncate, firstLines, lastLines } from '../model/sanitize.js'
import { code, fence, fitted, folded, inline, paragraphs, row, section } from './markdown.js'
import {
  chainOf,
  findingsOf,
  gistOf,
  logTitleOf,
  placeOf,
  titleOf,
  type ShortenPath,
} from './note.js'
import type { Report, Rollback } from './report.js'
import { isChanged } from '../events/result.js'
import { wentWell, worstFirst, type ResourceResult } from './resources.js'
import { timelineOf } from './timeline.js'
import { besides, headlineOf, rollbackLines, tallyOf } from './verdict.js'

// Each part of a page has a share of its bytes, so that none can crowd out another.
// GitHub drops a summary over 1 MiB, and refuses a comment over 65,536 characters.
const SUMMARY_SHARE = 40_000
const COMMENT_SHARE = 5_000
const CAUSES_IN_VIEW = 3
const DETAIL_LINES = 30

const STATE_ICONS: Record<State, string> = {
  Ready: '✅',
  Progressing: '⏳',
  Failed: '❌',
  TimedOut: '⏰',
  Suspended: '⏸️',
  Unverified: '❔',
  Skipped: '⏭️',
}

/** The job summary, in Markdown. */
export function summaryOf(report: Report, shorten: ShortenPath): string {
  return paragraphs(
    verdict(report, shorten, SUMMARY_SHARE),
    section('Evidence', evidence(report.errors, 3 * SUMMARY_SHARE)),
    objects(report, SUMMARY_SHARE),
    section('Timeline', timelineOf(report)),
    remarks(report, shorten, SUMMARY_SHARE),
    footer(report),
  )
}

/** The pull request comment. It has no evidence, since it is mailed out and outlives the logs. */
export function commentOf(report: Report, shorten: ShortenPath): string {
  return paragraphs(
    verdict(report, shorten, COMMENT_SHARE),
    objects(report, COMMENT_SHARE),
    remarks(report, shorten, COMMENT_SHARE),
    footer(report),
  )
}

function verdict(report: Report, shorten: ShortenPath, share: number): string {
  const { errors, rollback, url } = report
  const causes = (some: Problem[], bytes: number): string =>
    fitted(some, (error) => cause(error, shorten, share), { bytes, noun: 'error' })
  const inView = errors.slice(0, CAUSES_IN_VIEW)
  const others = errors.slice(CAUSES_IN_VIEW)
  return paragraphs(
    `## ${headlineOf(report)}`,
    causes(inView, 2 * share),
    folded(pluralize(others.length, 'more error'), causes(others, share)),
    rollback && rolledBack(besides(rollback, inView, DETAIL_LINES), share),
    errors.length === 0 && inline(tallyOf(report)),
    errors.length === 0 && url && address(url),
  )
}

function cause(error: Problem, shorten: ShortenPath, share: number): string {
  const { reason, position, detail = '', next } = error
  const lines = firstLines(truncate(detail, share / 4), DETAIL_LINES)
  return paragraphs(
    `### ${inline(titleOf(error))}`,
    // A fence keeps the shape of many lines, but does not wrap a long one.
    lines.length > 1 ? fence(lines) : inline(lines[0] ?? ''),
    [
      `- **Reason:** ${code(reason)}${position ? ` at ${code(placeOf(position, shorten))}` : ''}`,
      ...(error.chain?.length ? [`- **Seen in:** ${code(chainOf(error))}`] : []),
      ...(next ? [`- **Next:** ${inline(next)}`] : []),
    ].join('\n'),
  )
}

function rolledBack(rollback: Rollback, share: number): string {
  const [outcome = '', ...detail] = rollbackLines({
    ...rollback,
    detail: truncate(rollback.detail ?? '', share / 4),
  })
  const kind = rollback.result === 'Succeeded' ? 'NOTE' : 'CAUTION'
  return paragraphs(`> [!${kind}]\n> ${inline(outcome)}`, detail.length > 0 && fence(detail))
}

function address(url: string): string {
  return /^https?:\/\/[\w.:/-]{1,300}$/.test(url) ? `<${url}>` : code(url)
}

function evidence(errors: Problem[], bytes: number): string {
  const render = ({ object, evidence }: Problem): string => {
    const findings = evidence ? findingsOf(evidence) : []
    const logs = (evidence?.logs ?? []).slice(0, 3).map((log) => {
      const lines = lastLines(log.text.slice(-8000), 40)
      return lines.length > 0 && paragraphs(`${inline(logTitleOf(log))}:`, fence(lines))
    })
    const body = paragraphs(findings.map((finding) => `- ${inline(finding)}`).join('\n'), ...logs)
    return body && paragraphs(object && `#### ${inline(describeObject(object))}`, body)
  }
  const blocks = errors.map(render).filter(Boolean)
  return fitted(blocks, (block) => block, { bytes, noun: 'object' })
}

function objects(report: Report, share: number): string {
  const { mode, resources } = report
  const isPlan = mode === 'plan'
  const isQuiet = (resource: ResourceResult): boolean =>
    isPlan ? resource.action === 'Unchanged' : wentWell(resource)
  const quiet = resources.filter(isQuiet)
  const notable = worstFirst(resources.filter((resource) => !isQuiet(resource)))
  const table = isPlan ? planTable : stateTable
  return paragraphs(
    section(isPlan ? 'Plan' : 'Objects', table(notable, share)),
    isPlan && diffs(resources, 4 * share),
    folded(
      `${pluralize(quiet.length, 'object')} ${isPlan ? 'unchanged' : 'went well'}`,
      table(quiet, share),
    ),
  )
}

function stateTable(resources: ResourceResult[], bytes: number): string {
  return tableOf(
    ['Object', 'State', 'Action', 'Message'],
    resources,
    bytes,
    ({ state, action, message }) => [
      action === 'Pruned' && state === 'Skipped' ? '' : `${STATE_ICONS[state]}\u00A0${state}`,
      action,
      inline(truncate(message, 200)),
    ],
  )
}

function planTable(resources: ResourceResult[], bytes: number): string {
  return tableOf(
    ['Object', 'Would be', 'Note'],
    resources,
    bytes,
    ({ state, action, rolls, message }) => {
      if (state === 'Failed') return ['❌\u00A0Refused', inline(truncate(message, 200))]
      return action === 'None'
        ? ['Not known', inline(truncate(message, 200))]
        : [action, rolls ? 'Its pods would be replaced' : '']
    },
  )
}

function tableOf(
  head: string[],
  resources: ResourceResult[],
  bytes: number,
  cells: (resource: ResourceResult) => string[],
): string {
  if (resources.length === 0) return ''
  const render = (resource: ResourceResult): string =>
    row([inline(describeObject(resource)), ...cells(resource)])
  const rows = fitted(resources, render, { bytes, noun: 'object', separator: '\n' })
  return [row(head), row(head.map(() => '---')), rows].join('\n')
}

/** Changes to what is live come first: a new object's diff is only its file again. */
function diffs(resources: ResourceResult[], bytes: number): string {
  const render = (resource: ResourceResult): string =>
    paragraphs(
      `#### ${inline(describeObject(resource))}`,
      fence(firstLines(truncate(resource.diff ?? '', bytes / 5), 500), 'diff'),
    )
  const all = resources.filter((resource) => resource.diff && isChanged(resource))
  const created = all.filter(({ action }) => action === 'Created')
  const changed = all.filter(({ action }) => action !== 'Created')
  const changes = fitted(changed, render, { bytes, noun: 'diff' })
  const room = bytes - Buffer.byteLength(changes)
  return paragraphs(
    changes,
    folded(
      pluralize(created.length, 'new object'),
      fitted(created, render, { bytes: room, noun: 'diff' }),
    ),
  )
}

function remarks({ warnings, notices }: Report, shorten: ShortenPath, share: number): string {
  const render = (note: Note): string => {
    const { object, position, next } = note
    const text = inline((object ? `${describeObject(object)}: ` : '') + gistOf(note))
    const place = position ? ` (${code(placeOf(position, shorten))})` : ''
    return `- ${text}${place}${next ? `<br>**Next:** ${inline(next)}` : ''}`
  }
  return paragraphs(
    section(
      'Warnings',
      fitted(warnings, render, { bytes: share / 2, noun: 'warning', separator: '\n' }),
    ),
    folded(
      pluralize(notices.length, 'note'),
      fitted(notices, render, { bytes: share / 4, noun: 'note', separator: '\n' }),
    ),
  )
}

function footer({ mode, target, revision, counts }: Report): string {
  const facts = [
    mode && `mode ${code(mode)}`,
    target && `context ${code(truncate(target.context, 200))}`,
    target && `namespace ${code(truncate(target.namespace, 200))}`,
    revision !== undefined && `revision ${revision}`,
    counts.retries > 0 && pluralize(counts.retries, 'retry', 'retries'),
  ]
  return `<sub>${['kube-rollout', ...facts].filter(Boolean).join(' · ')}</sub>`
}
