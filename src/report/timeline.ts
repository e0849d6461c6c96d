import type { State } from '../model/outcome.js'
import { truncate } from '../model/sanitize.js'
import { fence, paragraphs } from './markdown.js'
import type { Report } from './report.js'
import { seconds } from './verdict.js'

interface Bar {
  label: string
  start: number
  end: number
  state: State
}

const MOST_BARS = 20
const LAYOUT = { fontSize: 14, barHeight: 24, leftPadding: 24, rightPadding: 24 }
// The mark also keeps a line from starting with one of Mermaid's keywords.
const LOOKS: Partial<Record<State, { mark: string; tag: string }>> = {
  Ready: { mark: '✓', tag: 'done' },
  Failed: { mark: '❌', tag: 'crit, done' },
  TimedOut: { mark: '❌', tag: 'crit, done' },
}
const UNDECIDED = { mark: '…', tag: 'active' }

/** A Mermaid chart of each object from its apply to its verdict. Empty where nothing took time. */
export function timelineOf({ resources, rollback, mode }: Report): string {
  const all = resources.flatMap(({ kind, name, rollout }) =>
    rollout ? { label: `${kind}/${name}`, ...rollout } : [],
  )
  const span = ({ start, end }: Bar): number => end - start
  if (mode === 'plan' || !all.some((bar) => span(bar) >= 1)) return ''

  const bars: Bar[] = all
    .toSorted(
      (a, b) => Number(a.state === 'Ready') - Number(b.state === 'Ready') || span(b) - span(a),
    )
    .slice(0, MOST_BARS)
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

  const total = Math.max(...bars.map(({ end }) => end))
  const chart = [
    `%%{init: ${JSON.stringify({ gantt: LAYOUT })}}%%`,
    'gantt',
    '  dateFormat YYYY-MM-DD HH:mm:ss.SSS',
    `  axisFormat ${total < 3600 ? '%M:%S' : '%H:%M'}`,
    ...(total < 10 ? ['  tickInterval 1second'] : []),
    '  todayMarker off',
    ...bars.map((bar) => `  ${taskOf(bar, total / 200)}`),
  ]
  return paragraphs(
    fence(chart, 'mermaid'),
    all.length > MOST_BARS &&
      `Showing ${MOST_BARS} of ${all.length} objects: those not ready, then the slowest.`,
  )
}

function taskOf({ label, start, end, state }: Bar, thinnest: number): string {
  const { mark, tag } = LOOKS[state] ?? UNDECIDED
  const name = truncate(label.replace(/[^A-Za-z0-9./-]/g, '-'), 60)
  const took = end > start ? ` (${seconds(end - start)})` : ''
  return `${mark} ${name}${took} :${tag}, ${timeOf(start)}, ${timeOf(Math.max(end, start + thinnest))}`
}

/** With no zone, so that the axis starts at 00:00 wherever it is read. */
function timeOf(elapsed: number): string {
  return new Date(Date.UTC(2000, 0, 1) + elapsed * 1000)
    .toISOString()
    .slice(0, -1)
    .replace('T', ' ')
}
