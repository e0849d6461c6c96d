import { expect, test } from '@jest/globals'
import { formatOtherErrors, formatResult } from '../../src/report/text/closing-result.js'
import { outageRun, planRun, ref, rolledBackRun, Run, shortenPath, web } from './runs.js'

const style = { shortenPath }

test('the result of a failed run shows the root cause, its log, and then what is live', async () => {
  const run = await rolledBackRun()
  const pods = { desired: 3, total: 3, updated: 3, available: 3 }
  const workloads = [{ ...web, images: ['web:1'], pods, isDown: false }]
  run.reporter.emit({ type: 'revision', revision: 12 })
  run.reporter.emit({ type: 'live', state: { workloads } })

  expect(formatResult(run.report, style)).toEqual([
    '❌ Failed (1 error, 1 warning), rolled back in 4s',
    '',
    'Deployment shop/web: container keeps crashing                    k8s/web.yaml:21',
    '  app exited with code 3, 3 times (3 of 3 new pods)',
    '  Deployment/web → ReplicaSet/web-7f4d → Pod/web-7f4d-x2k9 → container app',
    '  Log of web-7f4d-x2k9, container app, previous run:',
    '    | starting',
    '    | fatal: no-42-database',
    '  Next: read its log, and try `kubectl -n shop describe pod web-7f4d-x2k9`.',
    '',
    'Now live: Deployment/web has web:1 (revision 12), with 3 of 3 pods available.',
    'Restored: Deployment/web, ConfigMap/settings. The previous version is serving, 3 of 3 ready.',
    'Left in place: Job/migrate.',
  ])
})

test('an outage is called one, in the headline, the last lines and the failure message', () => {
  const { report } = outageRun()
  expect(formatResult(report, style)).toEqual([
    '🚨 TimedOut (1 error) after 0ms: no pods are available',
    '',
    'Deployment shop/web: no progress for 10m',
    '',
    'Now live: Deployment/web has web:2, with 0 of 3 pods available.',
    'Left in place: Deployment/web.',
    '',
    'No pods are available in Deployment shop/web.',
    'Next: to roll back, use `mode: rollback`.',
  ])
  expect(report.failure?.message).toBe(
    'Deployment shop/web: no progress for 10m; no pods are available in Deployment shop/web',
  )
})

test('a rollout that stopped halfway names both versions, and no revision', () => {
  const run = new Run().fail(web)
  const pods = { desired: 3, total: 4, updated: 1, available: 3 }
  run.reporter.emit({ type: 'revision', revision: 12 })
  run.reporter.emit({
    type: 'live',
    state: { workloads: [{ ...web, images: ['web:2'], pods, isDown: false }] },
  })
  expect(formatResult(run.report, style).at(-1)).toBe(
    'Now live: Deployment/web has web:2 on 1 of 4 pods, and an older version on the rest, with 3 of 3 pods available.',
  )
})

test.each([
  [{ from: 'web:1', to: 'web:2' }, 'Deployment/web: web:1 → web:2'],
  [{ to: 'web:1' }, 'Deployment/web: web:1 (new)'],
  [{ from: 'web:1', to: 'web:1' }, 'Deployment/web: web:1 (unchanged)'],
])('a success names the image %j', (image, line) => {
  const run = new Run()
  run.reporter.emit({ type: 'applied', object: web, action: 'Configured', images: [image] })
  expect(formatResult(run.report, style)).toEqual([
    '✅ Completed in 0ms',
    '',
    line,
    '1 object: 1 configured.',
  ])
})

test.each([0, 30, 50, 200])(
  'a position stays within 80 columns after a message of %i',
  (length) => {
    const position = { file: '/repo/deploy/overlays/production/web.yaml', line: 121 }
    const lines = formatResult(
      new Run().fail(web, { message: 'x'.repeat(length), position }).report,
      style,
    )
    const line = lines.find((each) => each.endsWith(' deploy/overlays/production/web.yaml:121'))
    expect(line?.length).toBeLessThanOrEqual(80)
  },
)

test('the result of a plan shows what would change and which pods would be replaced', () => {
  expect(formatResult(planRun().report, style)).toEqual([
    '✅ Plan: Completed in 0ms',
    '',
    '4 objects: 1 would be created, 2 would be configured, 1 unchanged.',
    'Pods would be replaced in Deployment shop/web.',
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
  const titles = formatOtherErrors(run.report, style).filter((line) => line.startsWith('Job'))
  expect(titles).toHaveLength(95)
})
