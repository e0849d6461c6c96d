import { mkdirSync } from 'node:fs'
import { join } from 'node:path'
import { expect, test } from '@jest/globals'
import { buildAnnotations } from '../../src/github/annotations.js'
import { toRepositoryPath } from '../../src/github/paths.js'
import { ref, rolledBackRun, Run, web } from '../report/runs.js'
import { createTempFolder } from './runner.js'

const host = { cwd: '/repo', env: {} }

test('a root cause is annotated on its line, without container logs', async () => {
  const [annotation] = buildAnnotations((await rolledBackRun()).report, host)
  expect(annotation.properties).toEqual({ title: 'CrashLoop', file: 'k8s/web.yaml', startLine: 21 })
  expect(annotation.message).toContain('exited with code 3')
  expect(annotation.message).not.toContain('no-42-database')
})

test('a warning that became the error is not annotated twice', () => {
  const run = new Run()
  const message = 'container app keeps crashing'
  for (const object of [web, ref('Deployment', 'other')]) run.reporter.warning({ object, message })
  run.fail(web, { message })
  expect(buildAnnotations(run.report, host)).toMatchObject([
    { level: 'error' },
    { level: 'warning', message: expect.stringContaining('other') },
  ])
})

test('the most severe errors get the ten annotation slots, and the rest are counted', () => {
  const run = new Run()
  for (let index = 0; index < 20; index++) {
    run.fail(ref('Job', `job-${index}`), { reason: 'Timeout' }, 'TimedOut')
  }
  run.fail(web, { detail: `${'x'.repeat(900)}\n`.repeat(9) })
  const annotations = buildAnnotations(run.report, host)
  expect(annotations).toHaveLength(10)
  expect(annotations[0].properties.title).toBe('CrashLoop')
  expect(annotations[0].message.length).toBeLessThanOrEqual(4096)
  expect(annotations[9].message).toBe('… and 12 more errors, in the job summary and the log.')
})

test.each([
  ['no checkout', [], 'app/k8s/web.yaml', 'app/k8s/web.yaml'],
  ['a plain checkout', ['.'], 'app/k8s/web.yaml', 'app/k8s/web.yaml'],
  ['a checkout with a path', ['app'], 'app/k8s/web.yaml', 'k8s/web.yaml'],
  ['a submodule', ['app', 'app/k8s'], 'app/k8s/web.yaml', 'k8s/web.yaml'],
  ['a file outside the workspace', ['.'], '../web.yaml', undefined],
])('the repository path with %s', (_, checkouts, file, path) => {
  const workspace = createTempFolder()
  for (const checkout of checkouts) {
    mkdirSync(join(workspace, checkout, '.git'), { recursive: true })
  }
  expect(
    toRepositoryPath(join(workspace, file), {
      cwd: workspace,
      env: { GITHUB_WORKSPACE: workspace },
    }),
  ).toBe(path)
})
