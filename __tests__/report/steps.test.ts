import { expect, test } from '@jest/globals'
import type { CandidateResult } from '../../src/model/candidate-result.js'
import type { CheckResult } from '../../src/model/check-result.js'
import { formatResult } from '../../src/report/text/closing-result.js'
import { buildReport } from '../../src/report/report.js'
import { renderStepTable } from '../../src/report/markdown/steps.js'
import { renderComment } from '../../src/report/markdown/summary.js'
import { Run, shortenPath, web, worker } from './runs.js'

class CanaryRun extends Run {
  candidate(state: CandidateResult['state'], next?: string) {
    const candidate = { id: '5d41402a', strategy: 'canary', state } as const
    this.reporter.emit({ type: 'candidate', candidate, note: { message: `It is ${state}.`, next } })
  }

  shift(requested: number, ...percents: number[]) {
    const shares = percents.map((percent, index) => {
      return { object: [web, worker][index], percent, pods: 1, stablePods: 1 }
    })
    const note = { message: '' }
    this.reporter.emit({ type: 'traffic-shifted', note, step: 1, stepCount: 1, requested, shares })
  }

  check(name: string, result: CheckResult['result']) {
    const check = { name, kind: 'http', result, passed: 0, failed: 0, unknown: 0 } as const
    this.reporter.emit({ type: 'check', note: { message: '' }, check })
  }

  build() {
    return buildReport(this.stream.events, this.stream.elapsed)
  }

  rows() {
    return renderStepTable(this.build(), 10_000).replaceAll('\u00A0', ' ').split('\n').slice(2)
  }
}

test('each step has its real share, its duration and its check results', async () => {
  const run = new CanaryRun()
  run.candidate('Running')
  await run.clock.advance(12_000)
  run.check('cart', 'Passed')
  run.shift(10, 11, 33)
  await run.clock.advance(60_000)
  run.shift(50, 50, 50)
  await run.clock.advance(15_000)
  run.fail(web, { reason: 'CheckFailed' })
  run.check('a | <b>', 'Failed')
  run.check('cart', 'Unfinished')
  await run.clock.advance(5000)
  run.candidate('Withdrawn')

  expect(run.rows()).toEqual([
    '| Before traffic | 0% | 12s | 1 passed | ✅ Passed |',
    '| 10% | 11% (web), 33% (worker) | 1m |  | ✅ Passed |',
    '| 50% | 50% | 15s | 1 failed (a `\\|` `<b>`), 1 unfinished | ❌ Stopped |',
  ])
})

test('a promotion by a later run has that one step', async () => {
  const run = new CanaryRun('promote')
  run.reporter.emit({ type: 'promotion-started' })
  run.candidate('Running')
  await run.clock.advance(20_000)
  run.candidate('Promoted')

  expect(run.rows()).toEqual(['| Promotion | up to 100% | 20s |  | ✅ Passed |'])
  expect(run.build().phase).toBe('Completed')
})

test('a paused run ends with what is live, and what to do next', () => {
  const run = new CanaryRun()
  run.candidate('Running')
  run.candidate('Paused', 'promote it.')

  expect(formatResult(run.build(), { shortenPath })).toEqual([
    expect.stringContaining('Paused after'),
    '',
    'It is Paused.',
    'Next: promote it.',
  ])
  expect(renderComment(run.build(), shortenPath)).toContain('It is Paused.<br>Next: promote it.')
})

test('an error after the pause decides the phase', () => {
  const run = new CanaryRun()
  run.candidate('Paused')
  run.reporter.error({ reason: 'Cancelled', message: 'interrupted' })

  expect(run.build().phase).toBe('Cancelled')
})

test('a rolling deploy has no steps', () => {
  const run = new CanaryRun()
  run.check('cart', 'Passed')

  expect(run.build().steps).toBeUndefined()
})
