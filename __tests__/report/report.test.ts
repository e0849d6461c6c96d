import { readFileSync } from 'node:fs'
import { expect, test } from '@jest/globals'
import { buildReport } from '../../src/report/report.js'
import { ref, rolledBackRun, Run, settings, web, worker } from './runs.js'

const deadlineExceeded = { reason: 'ProgressDeadlineExceeded' } as const
const database = ref('Database', 'orders')
const endWithError = (run: Run, reason: 'Cancelled' | 'ClusterUnreachable') => {
  run.reporter.error({ reason, message: 'stopped' })
  return run
}

test.each<[string, (run: Run) => Run, string, string?]>([
  ['every object is ready', (run) => run.setState(web, 'Ready'), 'Completed'],
  ['the only workload fails', (run) => run.fail(web), 'Failed (1 error)', 'CrashLoop'],
  [
    'a workload fails and only a ConfigMap is ready',
    (run) => run.setState(settings, 'Ready').fail(web),
    'Failed (1 error)',
    'CrashLoop',
  ],
  [
    'a workload fails and another is ready',
    (run) => run.setState(worker, 'Ready').fail(web),
    'PartiallyFailed (1 error)',
    'CrashLoop',
  ],
  [
    'a workload fails and a custom resource is ready',
    (run) => run.setState(database, 'Ready').fail(web),
    'PartiallyFailed (1 error)',
    'CrashLoop',
  ],
  [
    'the cluster becomes unreachable',
    (run) => endWithError(run.setState(web, 'Ready'), 'ClusterUnreachable'),
    'Failed (1 error)',
    'ClusterUnreachable',
  ],
  [
    'a partial failure is rolled back',
    (run) => run.setState(worker, 'Ready').fail(web).rollBack('succeeded'),
    'Failed (1 error), rolled back',
    'CrashLoop',
  ],
  [
    'a rollback is skipped',
    (run) => run.setState(worker, 'Ready').fail(web).rollBack('progress').rollBack('skipped'),
    'PartiallyFailed (1 error, 1 warning)',
    'CrashLoop',
  ],
  [
    'a deadline is exceeded',
    (run) => run.setState(worker, 'Ready').fail(web, deadlineExceeded, 'TimedOut'),
    'TimedOut (1 error)',
    deadlineExceeded.reason,
  ],
  [
    'a failure follows a timeout',
    (run) => run.fail(worker, deadlineExceeded, 'TimedOut').fail(web),
    'Failed (2 errors)',
    'CrashLoop',
  ],
  [
    'the rollback after a timeout fails',
    (run) => run.fail(web, deadlineExceeded, 'TimedOut').rollBack('progress').fail(worker),
    'TimedOut (2 errors), rollback failed',
    deadlineExceeded.reason,
  ],
  [
    'a rollback is cancelled',
    (run) => endWithError(run.fail(web).rollBack('progress'), 'Cancelled'),
    'Cancelled (2 errors), rollback failed',
    'Cancelled',
  ],
])('status, phase and reason when %s', (_, emitEvents, status, reason = undefined) => {
  const { report } = emitEvents(new Run())
  expect(report.status).toBe(status)
  expect(report.phase).toBe(status.split(' ')[0])
  expect(report.failure?.reason).toBe(reason)
})

test('warnings are counted but do not change the phase', () => {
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
] as const)('when the last action is %s, `changed` is %s', (action, changed) => {
  expect(new Run().setAction(web, 'Configured').setAction(web, action).report.changed).toBe(changed)
})

test('objects keep the order of their first event, even if their API version changes', () => {
  const run = new Run().setState(worker, 'Skipped').setState(web, 'Skipped').setState(web, 'Ready')
  run.setState({ ...worker, apiVersion: 'apps/v2' }, 'Progressing')
  expect(run.report.resources.map(({ name, state }) => `${name} ${state}`)).toEqual([
    'worker Progressing',
    'web Ready',
  ])
})

test('a run that could not start still has a report', () => {
  const note = { reason: 'InvalidInput', message: 'no\nmanifests' } as const
  expect(buildReport([{ type: 'error', time: '', elapsed: 0, note }], 0)).toMatchObject({
    phase: 'Failed',
    failure: { reason: 'InvalidInput', message: 'no manifests' },
    resources: [],
  })
})

test('the report matches the stored sample of format version 1', async () => {
  const stored = readFileSync(new URL('samples/report-v1.json', import.meta.url), 'utf8')
  const addedFields = { leftInPlace: [ref('Job', 'migrate')] }
  expect(JSON.parse(JSON.stringify((await rolledBackRun()).report))).toEqual({
    ...JSON.parse(stored),
    ...addedFields,
  })
})
