// The tables of objects in the job summary and the comment, and a plan's diffs.
import { isChanged } from '../events/result.js'
import { groupBy } from '../model/group-by.js'
import { describeObject } from '../model/object.js'
import { isRemoval, type State } from '../model/outcome.js'
import { firstLines, truncate } from '../model/sanitize.js'
import { pluralize } from '../model/text.js'
import {
  codeBlock,
  collapsible,
  escapeInline,
  joinParagraphs,
  renderWithinLimit,
  section,
  tableRow,
} from './markdown.js'
import type { Report } from './report.js'
import { type ResourceResult, sortWorstFirst } from './resources.js'

/** Only the notable objects are shown at once: those that changed, or that are not healthy. */
type Group = 'notable' | 'not applied' | 'unchanged'

const DIFFS = { noun: 'diff', where: 'report file' }

const STATE_ICONS: Record<State, string> = {
  Ready: '✅',
  Progressing: '⏳',
  Failed: '❌',
  TimedOut: '⏰',
  Suspended: '⏸️',
  Unverified: '❔',
  Skipped: '⏭️',
}

export function renderObjects(report: Report, budgetBytes: number): string {
  const { mode, resources } = report
  const isPlan = mode === 'plan'
  const groups = groupBy(resources, (resource) => [
    isPlan ? groupInPlan(resource) : groupOf(resource),
  ])
  const table = (group: Group): string =>
    (isPlan ? renderPlanTable : renderStateTable)(
      sortWorstFirst(groups.get(group) ?? []),
      budgetBytes,
    )
  const collapsed = (group: Group): string =>
    collapsible(`${pluralize(groups.get(group)?.length ?? 0, 'object')} ${group}`, table(group))
  return joinParagraphs(
    section(isPlan ? 'Plan' : 'Objects', table('notable')),
    isPlan && renderDiffs(resources, 4 * budgetBytes),
    collapsed('not applied'),
    collapsed('unchanged'),
  )
}

function groupOf(resource: ResourceResult): Group {
  if (isChanged(resource)) return 'notable'
  if (resource.state === 'Skipped') return 'not applied'
  return resource.state === 'Ready' ? 'unchanged' : 'notable'
}

function groupInPlan({ action }: ResourceResult): Group {
  return action === 'Unchanged' ? 'unchanged' : 'notable'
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
  const changes = renderWithinLimit(changed, render, { maxBytes, ...DIFFS })
  const bytesLeft = maxBytes - Buffer.byteLength(changes)
  return joinParagraphs(
    changes,
    collapsible(
      pluralize(created.length, 'new object'),
      renderWithinLimit(created, render, { maxBytes: bytesLeft, ...DIFFS }),
    ),
  )
}
