import type { State } from '../../model/outcome.js'
import { truncate } from '../../model/sanitize.js'
import type { Report } from '../report.js'
import { formatSeconds } from '../result-text.js'
import { codeBlock, joinParagraphs } from './syntax.js'

/** One bar of the chart. Its times are in seconds since the run started. */
interface Bar {
  label: string
  start: number
  end: number
  state: State
}

const MAX_BARS = 20
const LAYOUT = { fontSize: 14, barHeight: 24, leftPadding: 24, rightPadding: 24 }
// The mark also prevents a line from starting with a Mermaid keyword.
const BAR_STYLES: Partial<Record<State, { mark: string; tag: string }>> = {
  Ready: { mark: '✓', tag: 'done' },
  Failed: { mark: '❌', tag: 'crit, done' },
  TimedOut: { mark: '❌', tag: 'crit, done' },
}
const DEFAULT_BAR_STYLE = { mark: '…', tag: 'active' }

/**
 * Renders a Mermaid Gantt chart with a bar for each rollout that took a second or more, or failed.
 * Returns an empty string for a plan, or if every rollout was quicker.
 */
export function renderTimeline({ resources, rollback, mode }: Report): string {
  const duration = ({ start, end }: Bar): number => end - start
  const tookTime = (bar: Bar): boolean => duration(bar) >= 1
  const rollouts = resources
    .flatMap(({ kind, name, rollout }) => (rollout ? { label: `${kind}/${name}`, ...rollout } : []))
    .filter((bar) => tookTime(bar) || bar.state === 'Failed')
  if (mode === 'plan' || !rollouts.some(tookTime)) return ''

  const bars: Bar[] = rollouts
    .toSorted(
      (a, b) =>
        Number(a.state === 'Ready') - Number(b.state === 'Ready') || duration(b) - duration(a),
    )
    .slice(0, MAX_BARS)
    .sort((a, b) => a.start - b.start)
  if (rollback) {
    const state = rollback.result === 'Succeeded' ? 'Ready' : 'Failed'
    bars.push({
      label: 'Rollback',
      start: rollback.start,
      end: rollback.start + rollback.seconds,
      state,
    })
  }

  const totalSeconds = Math.max(...bars.map(({ end }) => end))
  const chart = [
    `%%{init: ${JSON.stringify({ gantt: LAYOUT })}}%%`,
    'gantt',
    '  dateFormat YYYY-MM-DD HH:mm:ss.SSS',
    `  axisFormat ${totalSeconds < 3600 ? '%M:%S' : '%H:%M'}`,
    ...(totalSeconds < 10 ? ['  tickInterval 1second'] : []),
    '  todayMarker off',
    ...bars.map((bar) => `  ${formatTask(bar, totalSeconds / 200)}`),
  ]
  return joinParagraphs(
    codeBlock(chart, 'mermaid'),
    rollouts.length > MAX_BARS &&
      `Showing ${MAX_BARS} of ${rollouts.length} objects: first those that are not ready, then the slowest.`,
  )
}

function formatTask({ label, start, end, state }: Bar, minSeconds: number): string {
  const { mark, tag } = BAR_STYLES[state] ?? DEFAULT_BAR_STYLE
  const name = truncate(label.replace(/[^A-Za-z0-9./-]/g, '-'), 60)
  const durationText = end > start ? ` (${formatSeconds(end - start)})` : ''
  return `${mark} ${name}${durationText} :${tag}, ${formatTime(start)}, ${formatTime(Math.max(end, start + minSeconds))}`
}

/** Omits the time zone, so that the axis starts at 00:00 in every reader's time zone. */
function formatTime(elapsed: number): string {
  return new Date(Date.UTC(2000, 0, 1) + elapsed * 1000)
    .toISOString()
    .slice(0, -1)
    .replace('T', ' ')
}
