import { readFileSync } from 'node:fs'
import { expect, test } from '@jest/globals'
import { buildReport } from '../../src/report/report.js'
import { ref, rolledBackRun, Run, settings, web, worker } from './runs.js'

const late = { reason: 'ProgressDeadlineExceeded' } as const
const database = ref('Database', 'orders')
const stop = (run: Run, reason: 'Cancelled' | 'ClusterUnreachable') => {
  run.reporter.error({ reason, message: 'stopped' })
  return run
}

test.each<[string, (run: Run) => Run, string, string?]>([
  ['all is ready', (run) => run.reach(web, 'Ready'), 'Completed'],
  ['one fails', (run) => run.fail(web), 'Failed (1 error)', 'CrashLoop'],
  [
    'only config is ready',
    (run) => run.reach(settings, 'Ready').fail(web),
    'Failed (1 error)',
    'CrashLoop',
  ],
  [
    'another workload is ready',
    (run) => run.reach(worker, 'Ready').fail(web),
    'PartiallyFailed (1 error)',
    'CrashLoop',
  ],
  [
    'a custom resource is ready',
    (run) => run.reach(database, 'Ready').fail(web),
    'PartiallyFailed (1 error)',
    'CrashLoop',
  ],
  [
    'the cluster is lost',
    (run) => stop(run.reach(web, 'Ready'), 'ClusterUnreachable'),
    'Failed (1 error)',
    'ClusterUnreachable',
  ],
  [
    'a mix is rolled back',
    (run) => run.reach(worker, 'Ready').fail(web).rollBack('succeeded'),
    'Failed (1 error), rolled back',
    'CrashLoop',
  ],
  [
    'a rollback is called off',
    (run) => run.reach(worker, 'Ready').fail(web).rollBack('progress').rollBack('skipped'),
    'PartiallyFailed (1 error, 1 warning)',
    'CrashLoop',
  ],
  [
    'a deadline passes',
    (run) => run.reach(worker, 'Ready').fail(web, late, 'TimedOut'),
    'TimedOut (1 error)',
    late.reason,
  ],
  [
    'a failure follows a timeout',
    (run) => run.fail(worker, late, 'TimedOut').fail(web),
    'Failed (2 errors)',
    'CrashLoop',
  ],
  [
    'the rollback of a timeout fails',
    (run) => run.fail(web, late, 'TimedOut').rollBack('progress').fail(worker),
    'TimedOut (2 errors), rollback failed',
    late.reason,
  ],
  [
    'a rollback is cancelled',
    (run) => stop(run.fail(web).rollBack('progress'), 'Cancelled'),
    'Cancelled (2 errors), rollback failed',
    'Cancelled',
  ],
])('when %s', (_, play, status, reason = undefined) => {
  const { report } = play(new Run())
  expect(report.status).toBe(status)
  expect(report.phase).toBe(status.split(' ')[0])
  expect(report.failure?.reason).toBe(reason)
})

test('warnings are counted, and leave the phase alone', () => {
  const run = new Run()
  run.reporter.warning('one')
  run.reporter.warning('two')
  expect(run.report.status).toBe('Completed (2 warnings)')
})

test.each([
  ['Unchanged', false],
  ['None', false],
  ['Created', true],
  ['Restored', true],
  ['Pruned', true],
] as const)('the last action, %s, makes changed %s', (action, changed) => {
  expect(new Run().act(web, 'Configured').act(web, action).report.changed).toBe(changed)
})

test('objects keep the order in which they were first named, whatever their API version', () => {
  const run = new Run().reach(worker, 'Skipped').reach(web, 'Skipped').reach(web, 'Ready')
  run.reach({ ...worker, apiVersion: 'apps/v2' }, 'Progressing')
  expect(run.report.resources.map(({ name, state }) => `${name} ${state}`)).toEqual([
    'worker Progressing',
    'web Ready',
  ])
})

test('a run that could not start has a report too', () => {
  const note = { reason: 'InvalidInput', message: 'no\nmanifests' } as const
  expect(buildReport([{ type: 'error', time: '', elapsed: 0, note }], 0)).toMatchObject({
    phase: 'Failed',
    failure: { reason: 'InvalidInput', message: 'no manifests' },
    resources: [],
  })
})

test('version 1 of the format stays as stored', async () => {
  const stored = readFileSync(new URL('samples/report-v1.json', import.meta.url), 'utf8')
  expect(JSON.parse(JSON.stringify((await rolledBackRun()).report))).toEqual(JSON.parse(stored))
})
