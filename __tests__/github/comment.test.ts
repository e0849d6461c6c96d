import { writeFileSync } from 'node:fs'
import { join } from 'node:path'
import { afterEach, beforeEach, expect, test } from '@jest/globals'
import { FORBIDDEN, GitHubServer } from './github-server.js'
import { Runner, scratch } from './runner.js'

const PERSON = { login: 'someone', type: 'User' }
let github: GitHubServer

beforeEach(async () => void (github = await new GitHubServer().start()))
afterEach(() => github.stop())

function start({
  fails = false,
  server = 'https://a.test',
  event = { pull_request: { number: 5 } } as object,
  env = {},
} = {}) {
  const eventFile = join(scratch(), 'event.json')
  writeFileSync(eventFile, JSON.stringify(event))
  const runner = new Runner({
    GITHUB_API_URL: github.url,
    GITHUB_EVENT_PATH: eventFile,
    GITHUB_REPOSITORY: 'acme/shop',
    GITHUB_SHA: 'abc',
    INPUT_COMMENT: 'always',
    INPUT_TOKEN: 'a-token',
    ...env,
  })
  const done = runner.run(async (_, { reporter }) => {
    if (server) {
      reporter.emit({
        type: 'connected',
        target: { server, context: 'ci', namespace: 'shop' },
      })
    }
    if (fails) reporter.error({ reason: 'InvalidManifest', message: 'unknown field' })
  })
  return Object.assign(runner, { done })
}

async function deploy(options?: Parameters<typeof start>[0]) {
  const runner = start(options)
  await runner.done
  return runner
}

/** Skips and records every wait but the limit, which must not pass while a request is on its way. */
async function waitOut(runner: ReturnType<typeof start>) {
  const sleep = runner.clock.sleep.bind(runner.clock)
  const waits: number[] = []
  runner.clock.sleep = async (milliseconds, signal) => {
    if (milliseconds >= 30_000) await sleep(milliseconds, signal)
    else waits.push(milliseconds)
  }
  await runner.done
  return waits
}

const phases = () => github.comments.map(({ body }) => /^## \S+ (\w+)/m.exec(body)?.[1])

test('one comment is kept up to date, even on a later page', async () => {
  github.comments = Array.from({ length: 150 }, (_, index) => ({
    id: index + 1,
    body: 'hello',
    user: PERSON,
  }))
  await deploy({ fails: true })
  expect(github.comments[150].body).toContain('unknown field')
  await deploy()
  expect(phases().slice(150)).toEqual(['Completed'])
})

test('each workflow, job and target has its own', async () => {
  await deploy()
  await deploy({ server: 'https://b.test' })
  await deploy({ env: { GITHUB_JOB: 'other' } })
  await deploy({ env: { GITHUB_WORKFLOW: 'other' } })
  expect(github.comments).toHaveLength(4)
})

test('a failure before the target was known is replaced by the next run, not by another leg', async () => {
  await deploy({ fails: true, server: '', env: { GITHUB_RUN_ID: '1' } })
  await deploy({ server: 'https://b.test', env: { GITHUB_RUN_ID: '1' } })
  expect(phases()).toEqual(['Failed', 'Completed'])
  await deploy({ env: { GITHUB_RUN_ID: '2' } })
  expect(phases()).toEqual(['Completed', 'Completed'])
})

test('on-failure starts no comment on a success, but corrects an earlier one', async () => {
  const env = { INPUT_COMMENT: 'on-failure' }
  await deploy({ env })
  expect(phases()).toEqual([])
  await deploy({ env, fails: true })
  await deploy({ env })
  expect(phases()).toEqual(['Completed'])
})

test('never makes no request', async () => {
  await deploy({ env: { INPUT_COMMENT: 'never' }, fails: true })
  expect(github.requests).toEqual([])
})

test.each(['the workflow', 'a person'])(
  'with the token of %s, a forged marker is left alone',
  async (owner) => {
    if (owner === 'a person') github.user = { login: 'deployer', type: 'User' }
    await deploy({ fails: true })
    github.comments[0].user = PERSON
    await deploy({ fails: true })
    await deploy()
    expect(phases()).toEqual(['Failed', 'Completed'])
  },
)

test('a push finds the pull request that was merged', async () => {
  github.pulls = [
    { number: 4, state: 'open', merged_at: null, head: { sha: 'other' } },
    { number: 5, state: 'closed', merged_at: '2030-01-01T00:00:00Z', merge_commit_sha: 'abc' },
  ]
  await deploy({ event: {}, fails: true })
  expect(phases()).toEqual(['Failed'])
})

test('a push with no pull request is no trouble', async () => {
  expect((await deploy({ event: {} })).outputs.status).toBe('Completed')
  expect(github.requests).toEqual(['GET /commits/abc/pulls'])
})

test('a refusal is a counted warning that names the permission', async () => {
  github.fault = (route) => (route.startsWith('POST') ? FORBIDDEN : undefined)
  const { outputs, summary, stdout } = await deploy()
  expect(outputs).toMatchObject({ phase: 'Completed', 'warning-count': '1' })
  expect(summary).toContain('pull-requests: write')
  expect(stdout).toMatch(/^::warning title=kube-rollout::.*pull-requests: write/m)
})

const NOW = Date.UTC(2030, 0, 1) / 1000
test.each([
  [429, { 'retry-after': '3' }, [3000], 'Completed'],
  [
    403,
    { 'x-ratelimit-remaining': '0', 'x-ratelimit-reset': String(NOW + 9) },
    [9000],
    'Completed',
  ],
  [
    403,
    { 'x-ratelimit-remaining': '0', 'x-ratelimit-reset': String(NOW + 900) },
    [],
    'Completed (1 warning)',
  ],
  [403, {}, [], 'Completed (1 warning)'],
])(
  'a rate limit, %i with %j, is waited out only if it is short',
  async (status, headers, waits, result) => {
    const limited = { status, headers, body: { message: 'API rate limit exceeded' } }
    github.fault = () => (github.requests.length === 1 ? limited : undefined)
    const runner = start()
    expect(await waitOut(runner)).toEqual(waits)
    expect(runner.outputs.status).toBe(result)
    expect(runner.summary).not.toContain('pull-requests: write')
  },
)

test('a comment whose reply was lost is not made twice', async () => {
  github.fault = (route, honest) =>
    route.startsWith('POST') ? { ...honest(), status: 502 } : undefined
  const runner = start()
  await waitOut(runner)
  expect(phases()).toEqual(['Completed'])
  expect(runner.outputs.status).toBe('Completed')
})

test.each([
  ['its limit', false, 30_000],
  ['a cancel', true, 2000],
])('a silent GitHub holds up no output, and is given up after %s', async (_, cancels, wait) => {
  const runner = start()
  await new Promise<void>((resolve) => (github.fault = () => (resolve(), 'hang')))
  expect(runner.outputs.status).toBe('Completed')
  if (cancels) runner.job.abort()
  await runner.clock.advance(wait)
  expect(await runner.done).toBe('Completed')
  expect(runner.summary).toContain('did not answer in time')
})
