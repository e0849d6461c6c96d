// The steps of a canary or blue-green deploy, as a table.
import type { StepResult } from '../../model/candidate-result.js'
import { groupBy } from '../../model/group-by.js'
import { formatList } from '../../model/text.js'
import type { Report } from '../report.js'
import { formatSeconds } from '../result-text.js'
import { escapeInline, renderTable } from './syntax.js'

const HEADINGS = ['Step', 'Share of traffic', 'Duration', 'Checks', 'Result']
const RESULTS: Record<StepResult['result'], string> = {
  Passed: '✅\u00A0Passed',
  Stopped: '❌\u00A0Stopped',
}

export function renderStepTable({ steps = [], duration }: Report, maxBytes: number): string {
  const toCells = (step: StepResult): string[] => [
    formatStepName(step),
    escapeInline(formatShares(step)),
    formatSeconds((step.end ?? duration) - step.start),
    escapeInline(formatCheckCounts(step)),
    RESULTS[step.result],
  ]
  return renderTable(HEADINGS, steps, toCells, { maxBytes, noun: 'step' })
}

function formatStepName({ kind, requested = 0 }: StepResult): string {
  if (kind === 'traffic') return `${requested}%`
  return kind === 'promotion' ? 'Promotion' : 'Before traffic'
}

/** `25%`, or `25% (web), 50% (api)` if the Deployments' shares differ. */
function formatShares({ kind, shares }: StepResult): string {
  if (kind !== 'traffic') return kind === 'promotion' ? 'up to 100%' : '0%'
  const groups = [...groupBy(shares, ({ percent }) => [Math.round(percent)])]
  return groups
    .map(([percent, group]) => {
      const names = formatList(group.map(({ object }) => object.name))
      return groups.length > 1 ? `${percent}% (${names})` : `${percent}%`
    })
    .join(', ')
}

/** `1 failed (the cart loads), 2 passed`. */
function formatCheckCounts({ checks }: StepResult): string {
  return [...groupBy(checks, ({ result }) => [result])]
    .map(([result, group]) => {
      const isCause = result === 'Failed' || result === 'Inconclusive'
      const names = isCause ? ` (${formatList(group.map(({ name }) => name))})` : ''
      return `${group.length} ${result.toLowerCase()}${names}`
    })
    .join(', ')
}
