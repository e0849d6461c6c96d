import { formatDuration } from '../model/duration.js'
import type { Action, Phase } from '../model/outcome.js'
import type { Note } from '../model/problem.js'
import { pluralize, formatList } from '../model/text.js'
import { firstLines, oneLine } from '../model/sanitize.js'
import type { Report, Rollback } from './report.js'

const PHASE_ICONS: Record<Phase, string> = {
  InProgress: '⏳',
  Completed: '✅',
  PartiallyFailed: '❌',
  Failed: '❌',
  TimedOut: '⏰',
  Cancelled: '🛑',
}

/** `❌ Failed (1 error), rolled back in 4s`. */
export function headlineOf({ mode, phase, status, rollback, duration }: Report): string {
  const headline = `${PHASE_ICONS[phase]} ${mode === 'plan' ? 'Plan: ' : ''}${status}`
  if (rollback?.result === 'Succeeded') return `${headline} in ${seconds(rollback.seconds)}`
  return `${headline} ${phase === 'Completed' ? 'in' : 'after'} ${seconds(duration)}`
}

export function seconds(amount: number): string {
  return formatDuration(amount * 1000)
}

const ACTIONS: Action[] = [
  'Created',
  'Configured',
  'Recreated',
  'Restarted',
  'Restored',
  'Pruned',
  'Unchanged',
]

/** `3 objects: 1 created, 2 unchanged.` Empty where the run got to none. */
export function tallyOf({ mode, resources }: Report): string {
  const parts = ACTIONS.flatMap((action) => {
    const { length } = resources.filter((resource) => resource.action === action)
    const tense = mode === 'plan' && action !== 'Unchanged' ? 'would be ' : ''
    return length > 0 ? `${length} ${tense}${action.toLowerCase()}` : []
  })
  if (parts.length === 0) return ''
  const { length: others } = resources.filter(({ action }) => action === 'None')
  if (others > 0) parts.push(`${others} ${mode === 'plan' ? 'not known' : 'left alone'}`)
  return `${pluralize(resources.length, 'object')}: ${parts.join(', ')}.`
}

/** A failed rollback is an error too, so its detail need not be repeated where that is shown whole. */
export function besides(rollback: Rollback, shown: readonly Note[], mostLines: number): Rollback {
  const { detail = '' } = rollback
  const told =
    shown.some((note) => note.detail === detail) && detail.split('\n').length <= mostLines
  return told ? { ...rollback, detail: undefined } : rollback
}

/** `Restored: Deployment/web. The previous version is serving, 3 of 3 ready.` */
export function rollbackLines({ restored, message, detail = '' }: Rollback): string[] {
  const names = formatList(restored.map(({ kind, name }) => `${kind}/${name}`))
  return [
    oneLine(names ? `Restored: ${names}. ${message}` : message, 1000),
    ...firstLines(detail, 20),
  ]
}
