import { formatDuration } from '../model/duration.js'
import type { ObjectRef } from '../model/object.js'
import type { Action, Mode, Phase } from '../model/outcome.js'
import type { Note } from '../model/problem.js'
import { firstLines, oneLine } from '../model/sanitize.js'
import { formatList, pluralize } from '../model/text.js'
import { formatDownWorkloads } from './outage.js'
import type { Report, RollbackReport } from './report.js'

const PHASE_ICONS: Record<Phase, string> = {
  InProgress: '⏳',
  Completed: '✅',
  Paused: '⏸️',
  PartiallyFailed: '❌',
  Failed: '❌',
  TimedOut: '⏰',
  Cancelled: '🛑',
}

/** Without a label, the result of these modes would read like that of a deploy. */
const MODE_LABELS: Partial<Record<Mode, string>> = {
  plan: 'Plan: ',
  delete: 'Delete: ',
  rollback: 'Rollback: ',
  history: 'History: ',
}

/** Formats the first line of a result: `❌ Failed (1 error), rolled back in 4s`. */
export function formatHeadline(report: Report): string {
  const { phase, status, rollback, duration } = report
  const time =
    rollback?.result === 'Succeeded'
      ? `in ${formatSeconds(rollback.seconds)}`
      : `${phase === 'Completed' ? 'in' : 'after'} ${formatSeconds(duration)}`
  const headline = `${formatLabel(report)}${status} ${time}`
  return formatDownWorkloads(report)
    ? `🚨 ${headline}: no pods are available`
    : `${PHASE_ICONS[phase]} ${headline}`
}

function formatLabel({ mode, manualRollback }: Report): string {
  if (!manualRollback) return (mode && MODE_LABELS[mode]) ?? ''
  const { from, to } = manualRollback
  const range =
    from === undefined || from === to ? `to revision ${to}` : `from revision ${from} to ${to}`
  return `${mode === 'plan' ? 'Plan of a rollback' : 'Rollback'} ${range}: `
}

export function formatSeconds(seconds: number): string {
  return formatDuration(seconds * 1000)
}

const ACTIONS: Action[] = [
  'Created',
  'Configured',
  'Recreated',
  'Restarted',
  'Restored',
  'Pruned',
  'Deleted',
  'Unchanged',
]

/** Formats `3 objects: 1 created, 2 unchanged.` Returns an empty string if no object has an action. */
export function formatActionCounts({ mode, resources }: Report): string {
  const parts = ACTIONS.flatMap((action) => {
    const { length } = resources.filter((resource) => resource.action === action)
    const tense = mode === 'plan' && action !== 'Unchanged' ? 'would be ' : ''
    return length > 0 ? `${length} ${tense}${action.toLowerCase()}` : []
  })
  if (parts.length === 0) return ''
  const { length: withoutAction } = resources.filter(({ action }) => action === 'None')
  if (withoutAction > 0) {
    parts.push(`${withoutAction} ${mode === 'plan' ? 'unknown' : 'not modified'}`)
  }
  return `${pluralize(resources.length, 'object')}: ${parts.join(', ')}.`
}

/**
 * Removes the rollback's detail if one of the `shown` errors already displays all of it. That can
 * happen because a failed rollback is also reported as an error.
 */
export function omitRepeatedDetail(
  rollback: RollbackReport,
  shown: readonly Note[],
  maxLines: number,
): RollbackReport {
  const { detail = '' } = rollback
  const isRepeated =
    shown.some((note) => note.detail === detail) && detail.split('\n').length <= maxLines
  return isRepeated ? { ...rollback, detail: undefined } : rollback
}

/** Formats a rollback's result: `Restored: Deployment/web. The previous version is serving, 3 of 3 ready.` */
export function formatRollback({
  restored,
  deleted = [],
  message,
  detail = '',
}: RollbackReport): string[] {
  const sentence = (label: string, objects: readonly ObjectRef[]): string =>
    objects.length > 0
      ? `${label}: ${formatList(objects.map(({ kind, name }) => `${kind}/${name}`))}. `
      : ''
  return [
    oneLine(sentence('Restored', restored) + sentence('Deleted', deleted) + message, 1000),
    ...firstLines(detail, 20),
  ]
}

/** Formats `Left in place: Job/migrate (not stopped), Service/web.` Empty if the run leaves nothing behind. */
export function formatLeftInPlace({ leftInPlace }: Report): string {
  if (!leftInPlace) return ''
  const names = leftInPlace.map(
    ({ kind, name, remark }) => `${kind}/${name}${remark ? ` (${remark})` : ''}`,
  )
  return oneLine(`Left in place: ${formatList(names, 20)}.`, 2000)
}

/** Formats the closing lines about the candidates: what is live now, and what to do next. */
export function formatCandidate({ candidate }: Report): string[] {
  if (!candidate) return []
  const { message, next } = candidate
  return [message, ...(next ? [`Next: ${next}`] : [])].map((line) => oneLine(line, 1000))
}
