// The tables of objects in the job summary and the comment, and a plan's diffs.
import { isChanged } from '../../events/result.js'
import { groupBy } from '../../model/group-by.js'
import { describeObject } from '../../model/object.js'
import { isRemoval, type State } from '../../model/outcome.js'
import { firstLines, truncate } from '../../model/sanitize.js'
import { pluralize } from '../../model/text.js'
import type { Report } from '../report.js'
import { type ResourceResult, sortWorstFirst } from '../resources.js'
import {
  codeBlock,
  collapsible,
  escapeInline,
  joinParagraphs,
  renderTable,
  renderWithinLimit,
  section,
} from './syntax.js'

/** Only the notable objects are shown at once: those that changed, or that are not healthy. */
type Group = 'notable' | 'not applied' | 'unchanged'

const STATE_HEADINGS = ['Object', 'State', 'Action', 'Message']
const PLAN_HEADINGS = ['Object', 'Would be', 'Note']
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
    isPlan ? groupInPlan(resource) : groupInResult(resource),
  ])
  const [headings, toCells] = isPlan ? [PLAN_HEADINGS, toPlanCells] : [STATE_HEADINGS, toStateCells]
  const limit = { maxBytes: budgetBytes, noun: 'object' }
  const table = (group: Group): string =>
    renderTable(headings, sortWorstFirst(groups.get(group) ?? []), toCells, limit)
  const collapsed = (group: Group): string =>
    collapsible(`${pluralize(groups.get(group)?.length ?? 0, 'object')} ${group}`, table(group))
  return joinParagraphs(
    section(isPlan ? 'Plan' : 'Objects', table('notable')),
    isPlan && renderDiffs(resources, 4 * budgetBytes),
    collapsed('not applied'),
    collapsed('unchanged'),
  )
}

function groupInResult(resource: ResourceResult): Group {
  if (isChanged(resource)) return 'notable'
  if (resource.state === 'Skipped') return 'not applied'
  return resource.state === 'Ready' ? 'unchanged' : 'notable'
}

function groupInPlan({ action }: ResourceResult): Group {
  return action === 'Unchanged' ? 'unchanged' : 'notable'
}

function toStateCells(resource: ResourceResult): string[] {
  const { state, action } = resource
  const label =
    isRemoval(action) && state === 'Skipped' ? '' : `${STATE_ICONS[state]}\u00A0${state}`
  return [renderName(resource), label, action, renderMessage(resource)]
}

function toPlanCells(resource: ResourceResult): string[] {
  const { state, action, rolls } = resource
  const name = renderName(resource)
  if (state === 'Failed') return [name, '❌\u00A0Rejected', renderMessage(resource)]
  if (action === 'None') return [name, 'Unknown', renderMessage(resource)]
  return [name, action, rolls ? 'Its pods would be replaced' : '']
}

function renderName(resource: ResourceResult): string {
  return escapeInline(describeObject(resource))
}

function renderMessage({ message }: ResourceResult): string {
  return escapeInline(truncate(message, 200))
}

/** Changes to existing objects come first, because the diff of a new object only repeats its manifest. */
function renderDiffs(resources: ResourceResult[], maxBytes: number): string {
  const render = (resource: ResourceResult): string =>
    joinParagraphs(
      `#### ${renderName(resource)}`,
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
