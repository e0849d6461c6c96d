// The steps of a canary or blue-green deploy, and what became of its candidates.
import type { StepResult } from '../model/candidate-result.js'
import { groupBy } from '../model/group-by.js'
import { oneLine } from '../model/sanitize.js'
import { formatList } from '../model/text.js'
import { escapeInline, renderWithinLimit, tableRow } from './markdown.js'
import type { Report } from './report.js'
import { formatSeconds } from './result-text.js'

const HEADINGS = ['Step', 'Share of traffic', 'Duration', 'Checks', 'Result']
const RESULTS: Record<StepResult['result'], string> = {
  Passed: '✅\u00A0Passed',
  Stopped: '❌\u00A0Stopped',
}

/** Formats the closing lines about the candidates: what is live now, and what to do next. */
export function formatCandidate({ candidate }: Report): string[] {
  if (!candidate) return []
  const { message, next } = candidate
  return [message, ...(next ? [`Next: ${next}`] : [])].map((line) => oneLine(line, 1000))
}

export function renderStepTable({ steps = [], duration }: Report, maxBytes: number): string {
  if (steps.length === 0) return ''
  const render = (step: StepResult): string =>
    tableRow([
      formatTitle(step),
      escapeInline(formatShares(step)),
      formatSeconds((step.end ?? duration) - step.start),
      escapeInline(formatChecks(step)),
      RESULTS[step.result],
    ])
  return [
    tableRow(HEADINGS),
    tableRow(HEADINGS.map(() => '---')),
    renderWithinLimit(steps, render, { maxBytes, noun: 'step', separator: '\n' }),
  ].join('\n')
}

function formatTitle({ kind, requested = 0 }: StepResult): string {
  return { 'before-traffic': 'Before traffic', traffic: `${requested}%`, promotion: 'Promotion' }[
    kind
  ]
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
function formatChecks({ checks }: StepResult): string {
  return [...groupBy(checks, ({ result }) => [result])]
    .map(([result, group]) => {
      const isCause = result === 'Failed' || result === 'Inconclusive'
      const names = isCause ? ` (${formatList(group.map(({ name }) => name))})` : ''
      return `${group.length} ${result.toLowerCase()}${names}`
    })
    .join(', ')
}
