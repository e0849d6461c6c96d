import { mkdtempSync, rmSync, writeFileSync } from 'node:fs'
import { tmpdir } from 'node:os'
import { join } from 'node:path'
import { afterAll, expect, test } from '@jest/globals'
import fc from 'fast-check'
import { EventStream } from '../../src/events/event-stream.js'
import { systemClock } from '../../src/model/clock.js'
import { buildReportOrWarn, runCommand, type CommandContext } from '../../src/terminal/command.js'
import { OutputStream } from '../../src/terminal/output-stream.js'
import { VERBS } from '../../src/terminal/verbs.js'
import { INPUT_FLAGS } from '../../src/terminal/flags.js'
import { CapturedStream } from './captured-stream.js'

const cwd = mkdtempSync(join(tmpdir(), 'command-'))
afterAll(() => rmSync(cwd, { recursive: true }))

const secret = {
  apiVersion: 'v1',
  kind: 'Secret',
  metadata: { name: 'db' },
  stringData: { password: 'correct-horse' },
}
const pod = {
  apiVersion: 'v1',
  kind: 'Pod',
  metadata: { name: 'web', namespace: 'shop' },
  spec: { containers: [{ name: 'app', image: 'web:1' }] },
}
writeFileSync(join(cwd, 'pod.json'), JSON.stringify(pod))
writeFileSync(join(cwd, 'broken.yaml'), 'apiVersion: v1\nkind: [\n')

const neverSettles = new Promise<never>(() => undefined)

async function kubeRollout(
  line: string,
  stdin: string | Promise<string> = '',
  overrides: Partial<CommandContext> = {},
) {
  const [stdout, stderr] = [new CapturedStream(), new CapturedStream()]
  const env = { HOME: cwd, KUBECONFIG: join(cwd, 'missing') }
  const code = await runCommand({
    args: line.split(' ').filter(Boolean),
    version: '1.2.3',
    host: { cwd, env, stdin: async () => Buffer.from(await stdin) },
    stdout: new OutputStream(stdout, env),
    stderr: new OutputStream(stderr, env),
    clock: systemClock,
    random: () => 0,
    signal: new AbortController().signal,
    crash: neverSettles,
    ...overrides,
  })
  return { code, stdout: stdout.text, stderr: stderr.text }
}

const parseJsonLines = (text: string) =>
  text
    .trimEnd()
    .split('\n')
    .map((line) => JSON.parse(line))

test.each(['--version', 'version'])('%s prints the version', async (line) => {
  expect(await kubeRollout(line)).toEqual({ code: 0, stdout: '1.2.3\n', stderr: '' })
})

test('help exits 0 when requested, and 1 when there are no arguments', async () => {
  const help = await kubeRollout('--help')
  for (const verb of Object.keys(VERBS)) expect(help.stdout).toContain(`kube-rollout ${verb} `)
  expect(help.code).toBe(0)
  expect(await kubeRollout('')).toEqual({ code: 1, stdout: '', stderr: help.stdout })
})

test('the help pages list every flag and fit in 80 columns', async () => {
  const pages = await Promise.all(Object.keys(VERBS).map((verb) => kubeRollout(`${verb} -h`)))
  const text = pages.map(({ stdout }) => stdout).join('')
  for (const { name } of INPUT_FLAGS) {
    expect(text).toMatch(new RegExp(`^  (-., )?--${name}[ []`, 'm'))
  }
  expect(text.split('\n').filter((line) => line.length > 80)).toEqual([])
  expect((await kubeRollout('help deploy')).stdout).toBe(pages[0]?.stdout)
})

test.each([
  ['deploy pod.json --stict', 'Error: --stict is not a flag\n  Next: did you mean --strict?\n'],
  [
    'plan pod.json --timeout 1',
    'Error: --timeout: "1" is not a duration\n  Next: give it a unit: 1s for seconds, or 1m for minutes.\n',
  ],
])('%s prints a usage error on standard error', async (line, stderr) => {
  expect(await kubeRollout(line)).toEqual({ code: 1, stdout: '', stderr })
})

test.each([
  ['depoly --json', 'InvalidInput'],
  ['deploy pod.json --timeout 5 --json', 'InvalidInput'],
  ['deploy broken.yaml --json', 'InvalidManifest'],
])('%s prints only the report on standard output', async (line, reason) => {
  const { code, stdout, stderr } = await kubeRollout(line)
  expect(JSON.parse(stdout)).toMatchObject({ phase: 'Failed', failure: { reason } })
  expect(stderr).toContain(JSON.parse(stdout).errors[0].message)
  expect(code).toBe(1)
})

test('an uncaught exception still produces a report', async () => {
  const crash = Promise.resolve(new TypeError('oops'))
  const { code, stdout } = await kubeRollout('deploy - --json', neverSettles, { crash })
  expect(JSON.parse(stdout)).toMatchObject({
    phase: 'Failed',
    failure: { reason: 'InternalError' },
  })
  expect(code).toBe(1)
})

test.each(['deploy', 'render', 'status'])('an interrupted %s exits 130', async (verb) => {
  const controller = new AbortController()
  const result = kubeRollout(`${verb} -`, neverSettles, { signal: controller.signal })
  controller.abort()
  expect((await result).code).toBe(130)
})

test('render prints the objects in order, with --images applied and Secrets unredacted', async () => {
  const { code, stdout } = await kubeRollout(
    'render pod.json - --images web:2 --json',
    JSON.stringify(secret),
  )
  expect(parseJsonLines(stdout)).toEqual([
    { ...pod, spec: { containers: [{ name: 'app', image: 'web:2' }] } },
    secret,
  ])
  expect(code).toBe(0)
})

test('the YAML that render prints parses to the same objects', async () => {
  const fragments = [
    ...'01_.-+exXoby~=#: \n\t"\\',
    'on',
    'null',
    'inf',
    '<<',
    '---',
    '2001-01-01',
    '\u0085',
  ]
  const texts = fc.sample(fc.string({ unit: fc.constantFrom(...fragments), maxLength: 4 }), {
    seed: 1,
    numRuns: 2000,
  })
  const spec = { texts, keys: Object.fromEntries(texts.map((text) => [text, 1.5e-7])) }
  const object = { apiVersion: 'a.test/v1', kind: 'Thing', metadata: { name: 'a' }, spec }
  const yaml = await kubeRollout('render -', JSON.stringify(object))
  expect(parseJsonLines((await kubeRollout('render - --json', yaml.stdout)).stdout)).toEqual([
    object,
  ])
})

test('render prints nothing when a file is invalid, and reports the relative path of the file', async () => {
  expect(await kubeRollout('render pod.json broken.yaml --json')).toEqual({
    code: 1,
    stdout: '',
    stderr: expect.stringMatching(/ broken\.yaml:\d/),
  })
})

test.each([
  ['EPIPE', 0],
  ['ENOSPC', 1],
])('when writing fails with %s, render exits %d', async (failure, code) => {
  const stdout = new OutputStream(new CapturedStream({ failure }), {})
  expect(await kubeRollout('render pod.json', '', { stdout })).toMatchObject({ code })
})

test('status redacts the values of the Secrets among the objects', async () => {
  const status = { conditions: [{ type: 'Ready', status: 'False', message: 'no correct-horse' }] }
  const database = { apiVersion: 'a.test/v1', kind: 'Database', metadata: { name: 'db' }, status }
  const { stdout } = await kubeRollout(
    'status -',
    JSON.stringify(secret) + JSON.stringify(database),
  )
  expect(stdout).toContain('no ***')
})

test('status assesses every object, including duplicates, and exits 0', async () => {
  const failed = { ...pod, metadata: { ...pod.metadata, uid: '1' }, status: { phase: 'Failed' } }
  const saved = [failed, secret, failed].map((object) => JSON.stringify(object)).join('\n---\n')
  const message = expect.any(String)
  const web = {
    apiVersion: 'v1',
    kind: 'Pod',
    namespace: 'shop',
    name: 'web',
    state: 'Failed',
    message,
  }
  const db = {
    apiVersion: 'v1',
    kind: 'Secret',
    namespace: '',
    name: 'db',
    state: 'Ready',
    message,
  }
  expect(parseJsonLines((await kubeRollout('status - --json', saved)).stdout)).toEqual([
    web,
    db,
    web,
  ])
  expect(await kubeRollout('status -', saved)).toMatchObject({
    code: 0,
    stdout: expect.stringMatching(/^Failed {7}Pod shop\/web: .*\nReady {8}Secret db: /),
  })
})

test('an interruption is the only error, even if the kubeconfig is also missing', async () => {
  const { stdout } = await kubeRollout('deploy - --json', neverSettles, {
    signal: AbortSignal.abort(),
  })
  expect(JSON.parse(stdout).status).toBe('Cancelled (1 error)')
})

test('an error while building the report is a warning, and keeps the outcome', () => {
  const stream = new EventStream(systemClock)
  const note = { message: 'fine so far' }
  stream.reporter.info(note)
  Object.defineProperty(note, 'message', {
    get() {
      throw new TypeError('a bug')
    },
  })
  const printed: string[] = []
  const report = buildReportOrWarn(stream, (line) => printed.push(line))
  expect(report.status).toBe('Completed (1 warning)')
  expect(printed).toEqual(['Warning: could not build the full report: TypeError: a bug'])
})
