import { readFileSync, writeFileSync } from 'node:fs'
import { join } from 'node:path'
import { expect, test } from '@jest/globals'
import type { Runtime } from '../../src/engine/runtime.js'
import { OUTPUTS } from '../../src/settings/outputs.js'
import { ref, web } from '../report/runs.js'
import { createTempFolder, Runner } from './runner.js'

const hang = () => new Promise<void>(() => undefined)
const problem = { object: web, reason: 'CrashLoop', message: 'keeps crashing' } as const
const failed = { state: 'Failed' } as const

test('the phase is InProgress while the engine runs, and every output is set at the end', async () => {
  const runner = new Runner()
  let seenByEngine
  const phase = await runner.run(async ({ manifests }, { reporter }) => {
    seenByEngine = { manifests, phase: runner.outputs.phase }
    reporter.emit({ type: 'applied', object: web, action: 'Created' })
    reporter.emit({ type: 'state', note: { object: web, message: '1 of 1 ready' }, state: 'Ready' })
  })
  const { outputs } = runner
  expect(seenByEngine).toEqual({ manifests: ['k8s'], phase: 'InProgress' })
  expect(phase).toBe('Completed')
  expect(Object.keys(outputs).sort()).toEqual(Object.keys(OUTPUTS).sort())
  expect(outputs).toMatchObject({
    phase,
    changed: 'true',
    rollback: 'None',
    'failure-reason': '',
    revision: '',
  })
  expect(JSON.parse(outputs.resources)).toEqual([
    { ...web, action: 'Created', state: 'Ready', message: '1 of 1 ready' },
  ])
  expect(JSON.parse(readFileSync(outputs['report-file'], 'utf8'))).toMatchObject({
    version: 1,
    phase,
  })
  const lines = readFileSync(outputs['log-file'], 'utf8').trimEnd().split('\n')
  expect(lines.map((line) => JSON.parse(line).message)).toEqual([
    'created',
    'applied',
    '1 of 1 ready',
  ])
})

test('the result is printed last, outside any group', async () => {
  const runner = new Runner()
  await runner.run(async (_, { reporter }) => {
    reporter.section('Watching')
    reporter.debug('not shown')
    reporter.emit({ type: 'applied', object: problem.object, action: 'Created' })
    reporter.error({ ...problem, position: { file: '/repo/web.yaml', line: 7 } }, failed)
  })
  expect(runner.stdout.replace(/ +/g, ' ').split(/\r?\n/)).toEqual([
    '::group::Watching',
    'Deployment shop/web: created',
    'Error: Deployment shop/web: keeps crashing',
    '::endgroup::',
    '::group::Annotations',
    '::error title=CrashLoop,file=web.yaml,line=7::Deployment shop/web: keeps crashing',
    '::endgroup::',
    '',
    '❌ Failed (1 error) after 0ms',
    '',
    'Deployment shop/web: keeps crashing web.yaml:7',
    '',
    'Left in place: Deployment/web.',
    '',
  ])
  expect(runner.outputs['failure-message']).toBe(
    'Deployment shop/web: keeps crashing at web.yaml:7',
  )
})

test('invalid input is reported like any other failure', async () => {
  const runner = new Runner({ INPUT_TIMEOUT: '5' })
  await runner.run(hang)
  expect(runner.outputs).toMatchObject({ phase: 'Failed', 'failure-reason': 'InvalidInput' })
  expect(runner.summary).toContain('timeout')
})

test('an uncaught error stops the engine, and is not reported as a cancellation', async () => {
  const runner = new Runner()
  let stopped = false
  const running = runner.run((_, { signal, reporter }) => {
    signal.addEventListener('abort', () => {
      stopped = true
      reporter.error({ reason: 'Cancelled', message: 'interrupted' })
    })
    return hang()
  })
  runner.crash(new TypeError('a bug'))
  expect(await running).toBe('Failed')
  expect(stopped).toBe(true)
  expect(runner.outputs).toMatchObject({ 'failure-reason': 'InternalError', 'error-count': '1' })
})

test('a late engine event does not change a result that is published again', async () => {
  // The empty token causes a warning about the comment, so the result is published twice.
  const runner = new Runner({ INPUT_COMMENT: 'always' })
  await runner.run(async (_, { signal, reporter }) => {
    signal.addEventListener('abort', () => reporter.error(problem, failed))
  })
  expect(runner.outputs.status).toBe('Completed (1 warning)')
  expect(runner.stdout).not.toContain('keeps crashing')
})

test.each([false, true])(
  'a cancellation is reported once within 5 s if the engine hangs (engine reports it: %s)',
  async (engineReportsCancellation) => {
    const runner = new Runner()
    const running = runner.run((_, { reporter }) => {
      if (engineReportsCancellation) reporter.error({ reason: 'Cancelled', message: 'interrupted' })
      return hang()
    })
    runner.job.abort()
    await runner.clock.advance(4000)
    expect(runner.outputs).toMatchObject({ phase: 'Cancelled', 'error-count': '1' })
    expect(runner.summary).toContain('Cancelled')
    expect(await running).toBe('Cancelled')
  },
)

test.each(['GITHUB_STEP_SUMMARY', 'RUNNER_TEMP'])(
  'an unwritable %s is only a warning',
  async (name) => {
    const runner = new Runner()
    process.env[name] = `${runner.folder}/missing/folder`
    expect(await runner.run(async () => undefined)).toBe('Completed')
    expect(runner.outputs.status).toBe('Completed (1 warning)')
  },
)

test('only long credentials are masked, and a secret that is registered late is redacted from every file', async () => {
  const runner = new Runner({ INPUT_TOKEN: 'the-token-of-this-job-0123' })
  await runner.run(async (_, { reporter }) => {
    reporter.redactor.addCredential('admin')
    // If `{` were masked, the runner would drop the job output `resources`.
    reporter.redactor.addCredential(JSON.stringify({ keys: [{ type: 'account' }] }, null, 2))
    reporter.error({ ...problem, detail: 'refused correct-horse' }, failed)
    reporter.redactor.addSecret('correct-horse')
  })
  const { outputs, summary, stdout } = runner
  expect(stdout.match(/::add-mask::.*/g)).toEqual(['::add-mask::the-token-of-this-job-0123'])
  const files = [outputs['report-file'], outputs['log-file']].map((file) =>
    readFileSync(file, 'utf8'),
  )
  expect([JSON.stringify(outputs), summary, ...files].join()).not.toContain('correct-horse')
})

test('the resources output has a size limit, and keeps the failed objects', async () => {
  const runner = new Runner()
  await runner.run(async (_, { reporter }) => {
    for (let index = 0; index < 1000; index++) {
      const note = { object: ref('Service', `web-${index}`), message: 'applied' }
      reporter.emit({ type: 'state', note, state: 'Ready', quiet: true })
    }
    reporter.error(problem, failed)
  })
  const { resources } = runner.outputs
  expect(Buffer.byteLength(resources)).toBeLessThanOrEqual(64 * 1024)
  expect(JSON.parse(resources).at(-1)).toMatchObject({ name: 'web', state: 'Failed' })
})

test('the engine receives the provenance of the workflow run', async () => {
  const env = {
    GITHUB_SERVER_URL: 'https://git.test',
    GITHUB_REPOSITORY: 'acme/shop',
    GITHUB_RUN_ID: '7',
    GITHUB_SHA: 'abc',
  }
  let received: Runtime | undefined
  await new Runner(env).run(async (_, runtime) => void (received = runtime))
  expect(received?.provenance).toEqual({
    repository: 'acme/shop',
    commit: 'abc',
    runUrl: 'https://git.test/acme/shop/actions/runs/7',
  })
})

test.each([
  ['workflow_run', '{"workflow_run":{"head_sha":"built"}}', 'built'],
  ['workflow_run', 'not JSON', 'abc'],
  ['push', '{"workflow_run":{"head_sha":"built"}}', 'abc'],
])('on %s with the event %s, the commit is %s', async (name, event, commit) => {
  const eventFile = join(createTempFolder(), 'event.json')
  writeFileSync(eventFile, event)
  const env = { GITHUB_EVENT_NAME: name, GITHUB_EVENT_PATH: eventFile, GITHUB_SHA: 'abc' }
  let received: Runtime | undefined
  await new Runner(env).run(async (_, runtime) => void (received = runtime))
  expect(received?.provenance.commit).toBe(commit)
})

test.each([
  [[], { phase: 'Completed', status: 'Completed (1 warning)', 'failure-reason': '' }],
  [[problem], { phase: 'Failed', 'failure-reason': 'CrashLoop' }],
])('an error while building the report keeps the outcome (%#)', async (problems, expected) => {
  const runner = new Runner()
  const phase = await runner.run(async (_, { reporter }) => {
    reporter.emit({ type: 'applied', object: web, action: 'Created' })
    reporter.emit({ type: 'revision', revision: 3 })
    for (const each of problems) reporter.error(each, failed)
    const note = { message: 'fine so far' }
    reporter.info(note)
    Object.defineProperty(note, 'message', {
      get() {
        throw new TypeError('a bug')
      },
    })
  })
  expect(phase).toBe(expected.phase)
  expect(runner.outputs).toMatchObject({ ...expected, changed: 'true', revision: '3' })
  expect(runner.stdout).toContain('::warning title=kube-rollout::could not build the full report')
  expect(runner.summary).toContain('a bug')
})

test.each([
  ['{\n  "clusters": []\n}', true],
  ['{"clusters":[]}', false],
  ['clusters: []\npreferences: {}', false],
])('the kubeconfig %j gets a notice about masked outputs: %s', async (kubeconfig, expected) => {
  const runner = new Runner({ INPUT_KUBECONFIG: kubeconfig })
  await runner.run(async () => undefined)
  expect(runner.stdout.includes('the runner may mask braces')).toBe(expected)
  expect(runner.outputs.status).toBe('Completed')
})
