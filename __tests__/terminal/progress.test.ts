import { stripVTControlCharacters } from 'node:util'
import { expect, test } from '@jest/globals'
import type { State } from '../../src/model/outcome.js'
import { EventStream } from '../../src/events/event-stream.js'
import { toLogEntries } from '../../src/report/log.js'
import { ProgressPrinter } from '../../src/terminal/progress.js'
import { OutputStream } from '../../src/terminal/output-stream.js'
import { FakeClock } from '../support/fake-clock.js'
import { CapturedStream } from './captured-stream.js'

function startProgress(streamOptions = {}, verbose = false) {
  const clock = new FakeClock()
  const stream = new CapturedStream(streamOptions)
  const progress = new ProgressPrinter(new OutputStream(stream, {}), {
    style: { shortenPath: String },
    verbose,
    clock,
  })
  const events = new EventStream(clock)
  const { reporter } = events
  events.subscribe((event) => toLogEntries(event).forEach((entry) => progress.print(entry)))
  reporter.section('Watching')
  const reportState = (name: string, state: State, message: string) =>
    reporter.emit({
      type: 'state',
      note: { object: { apiVersion: 'v1', kind: 'Pod', namespace: '', name }, message },
      state,
    })
  return { clock, stream, progress, reporter, reportState }
}

/** Returns the rows that a terminal would show after it has processed each "cursor up and erase" sequence. */
function visibleRows({ text }: CapturedStream) {
  const rows: string[] = []
  for (const frame of text.split('\r')) {
    rows.length -= Number(/^.\[(\d+)A/.exec(frame)?.[1] ?? 0)
    rows.push(...stripVTControlCharacters(frame).split('\n').slice(0, -1))
  }
  return rows
}

test('a pipe gets one plain line for each change', async () => {
  const { clock, stream, reporter, reportState } = startProgress()
  reportState('a', 'Progressing', 'starting')
  reporter.debug('a detail')
  await clock.advance(1000)
  reportState('a', 'Ready', 'running')
  expect(stream.text).toBe('Watching\nPod a: starting\nPod a: running\n')
})

test('verbose prints debug entries', () => {
  const { stream, reporter } = startProgress({}, true)
  reporter.debug('a detail')
  expect(stream.text).toBe('Watching\na detail\n')
})

test('a terminal redraws progressing objects in place, and keeps only final states', async () => {
  const { clock, stream, progress, reporter, reportState } = startProgress({ isTTY: true })
  reportState('a', 'Progressing', 'starting')
  reportState('b', 'Progressing', 'pulling')
  await clock.advance(100)
  reportState('a', 'Ready', 'running')
  reportState('b', 'Progressing', 'starting')
  await clock.advance(1900)
  expect(visibleRows(stream)).toEqual([
    'Watching',
    'Pod a: running',
    '⠋ Watching (2s)',
    '  Pod b: starting',
  ])

  progress.stop()
  reporter.info('too late')
  await clock.advance(1000)
  expect(visibleRows(stream)).toEqual(['Watching', 'Pod a: running'])
})

test('the status lines fit a small window, and untrusted text cannot move the cursor', async () => {
  const { clock, stream, reportState } = startProgress({ isTTY: true, columns: 24, rows: 4 })
  for (const name of 'abc') reportState(name, 'Progressing', '\x1b[2Jone\rtwo\nthree and much more')
  await clock.advance(100)
  expect(stream.text).not.toContain('[2J')
  expect(visibleRows(stream).slice(2)).toEqual([
    '  Pod a: one two three…',
    '  … and 2 more objects',
  ])
})
