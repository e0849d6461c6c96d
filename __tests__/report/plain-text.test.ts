import { expect, test } from '@jest/globals'
import picocolors from 'picocolors'
import { formatLogEntry, formatResult } from '../../src/report/plain-text.js'
import { planRun, ref, rolledBackRun, Run, shortenPath } from './runs.js'

const style = { shortenPath }
const explanation = [
  '  app exited with code 3, 3 times (3 of 3 new pods)',
  '  Deployment/web → ReplicaSet/web-7f4d → Pod/web-7f4d-x2k9 → container app',
  '  Next: read its log, and try `kubectl -n shop describe pod web-7f4d-x2k9`.',
]
const containerLog = [
  '  Log of web-7f4d-x2k9, container app, previous run:',
  '    | starting',
  '    | fatal: no-42-database',
]

test('an error is printed with all of its evidence', async () => {
  const errors = (await rolledBackRun()).entries.filter(({ level }) => level === 'error')
  expect(formatLogEntry(errors[0], style)).toEqual([
    'Error: Deployment shop/web: container keeps crashing                k8s/web.yaml:21',
    ...explanation,
    '  Exit code: 3',
    '  BackOff (4 times) on Pod/web-7f4d-x2k9: Back-off restarting failed container app',
    ...containerLog,
  ])
})

test('the result of a failed run shows the root cause and then the rollback', async () => {
  expect(formatResult((await rolledBackRun()).report, style)).toEqual([
    '❌ Failed (1 error, 1 warning), rolled back in 4s',
    '',
    'Deployment shop/web: container keeps crashing                       k8s/web.yaml:21',
    ...explanation,
    ...containerLog,
    '',
    'Restored: Deployment/web, ConfigMap/settings. The previous version is serving, 3 of 3 ready.',
    'Left in place: Job/migrate.',
  ])
})

test('the result of a plan shows what would change and which pods would be replaced', () => {
  expect(formatResult(planRun().report, style)).toEqual([
    '✅ Plan: Completed in 0ms',
    '',
    '4 objects: 1 would be created, 2 would be configured, 1 unchanged.',
    'Pods would be replaced in Deployment shop/web.',
  ])
})

test('a diff is coloured when colours are enabled', () => {
  const colours = picocolors.createColors(true)
  expect(formatLogEntry(planRun().entries[2], { shortenPath, colours })).toEqual([
    'ConfigMap shop/settings: configured',
    colours.cyan('  @@ -1,2 +1,2 @@'),
    '   data:',
    colours.red('  -  colour: blue'),
    colours.green('  +  colour: green'),
  ])
})

test('the result counts the errors that it omits', () => {
  const run = new Run()
  for (let index = 0; index < 100; index++) {
    run.fail(ref('Job', `job-${index}`), { detail: 'line\n'.repeat(500) })
  }
  const lines = formatResult(run.report, style)
  expect(lines.length).toBeLessThan(60)
  expect(lines.at(-1)).toBe('… and 95 more errors, shown above.')
})
