// The results of the user's checks, as a table and as charts.
import type { CheckResult } from '../../model/check-result.js'
import type { Report } from '../report.js'
import { codeBlock, codeSpan, joinParagraphs, renderTable } from './syntax.js'

const HEADINGS = ['Check', 'Result', 'Passed', 'Failed', 'Unknown', 'Latest']
const RESULT_ICONS: Record<CheckResult['result'], string> = {
  Passed: '✅',
  Failed: '❌',
  Inconclusive: '❔',
  Unfinished: '⏹️',
  Skipped: '⏭️',
}
const VALUE_LABELS: Record<CheckResult['kind'], string> = {
  http: 'status ',
  prometheus: '',
  run: 'exit code ',
}
const MAX_CHARTS = 4
// Mermaid draws up to 15 labels on an axis whatever its length, and its default line is very pale.
const CHART_STYLE = {
  xyChart: { width: 600, height: 260, yAxis: { labelFontSize: 11 } },
  themeVariables: { xyChart: { plotColorPalette: '#0969da' } },
}

export function renderCheckTable({ checks = [] }: Report, maxBytes: number): string {
  const hasSteps = checks.some(({ step }) => step !== undefined)
  const toCells = (check: CheckResult): string[] => {
    const { name, kind, step = 'final', result, passed, failed, unknown, value } = check
    return [
      ...(hasSteps ? [codeSpan(step)] : []),
      codeSpan(name),
      `${RESULT_ICONS[result]}\u00A0${result}`,
      ...[passed, failed, unknown].map(String),
      value === undefined ? '' : VALUE_LABELS[kind] + formatNumber(value),
    ]
  }
  const headings = hasSteps ? ['Step', ...HEADINGS] : HEADINGS
  return renderTable(headings, checks, toCells, { maxBytes, noun: 'result' })
}

/** Renders a Mermaid line chart of each query's last step, those that did not pass first. */
export function renderCheckCharts({ checks = [] }: Report): string {
  const charted = checks.flatMap(({ chart, ...check }) => (chart ? { ...check, ...chart } : []))
  const charts = [...new Map(charted.map((check) => [check.name, check])).values()]
    .sort((a, b) => Number(a.result === 'Passed') - Number(b.result === 'Passed'))
    .slice(0, MAX_CHARTS)
  return joinParagraphs(
    ...charts.flatMap(({ name, step, values, seconds }) => {
      const [min, max] = [Math.min(0, ...values), Math.max(0, ...values)]
      const chart = [
        `%%{init: ${JSON.stringify(CHART_STYLE)}}%%`,
        'xychart-beta',
        `  x-axis "seconds" 0 --> ${formatNumber(seconds)}`,
        `  y-axis ${formatNumber(min)} --> ${formatNumber(max > min ? max : 1)}`,
        `  line [${values.map(formatNumber).join(', ')}]`,
      ]
      return [
        `${codeSpan(name)}${step ? ` at ${codeSpan(step)}` : ''}:`,
        codeBlock(chart, 'mermaid'),
      ]
    }),
  )
}

/** Never uses an exponent, which Mermaid cannot parse. */
function formatNumber(value: number): string {
  return value.toLocaleString('en-US', { useGrouping: false, maximumSignificantDigits: 6 })
}
