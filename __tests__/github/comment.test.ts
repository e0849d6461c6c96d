import { writeFileSync } from 'node:fs'
import { join } from 'node:path'
import { afterEach, beforeEach, expect, test } from '@jest/globals'
import type { Reporter } from '../../src/events/reporter.js'
import { FORBIDDEN, GitHubServer } from './github-server.js'
import { Runner, createTempFolder } from './runner.js'

const PERSON = { login: 'someone', type: 'User' }
let github: GitHubServer

beforeEach(async () => void (github = await new GitHubServer().start()))
afterEach(() => github.stop())

/** `@actions/github` reads its context once per process, but each run here has its own environment. */
async function reloadGitHubContext() {
  const { context } = await import('@actions/github')
  Object.assign(context, Reflect.construct(context.constructor, []))
}

function startDeploy({
  fails = false,
  server = 'https://a.test',
  event = { pull_request: { number: 5 } } as object,
  env = {},
  emit = (() => undefined) as (reporter: Reporter) => void,
} = {}) {
  const eventFile = join(createTempFolder(), 'event.json')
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
    await reloadGitHubContext()
    if (server) {
      reporter.emit({
        type: 'connected',
        note: { message: 'connected' },
        target: { server, context: 'ci', namespace: 'shop' },
      })
    }
    emit(reporter)
    if (fails) reporter.error({ reason: 'InvalidManifest', message: 'unknown field' })
  })
  return Object.assign(runner, { done })
}

async function deploy(options?: Parameters<typeof startDeploy>[0]) {
  const runner = startDeploy(options)
  await runner.done
  return runner
}

/** Skips and returns the retry delays. The 30 s timeout is not skipped, because it would abort the requests. */
async function skipRetryDelays(runner: ReturnType<typeof startDeploy>) {
  const sleep = runner.clock.sleep.bind(runner.clock)
  const delays: number[] = []
  runner.clock.sleep = async (milliseconds, signal) => {
    if (milliseconds >= 30_000) await sleep(milliseconds, signal)
    else delays.push(milliseconds)
  }
  await runner.done
  return delays
}

/** Returns the phase in the heading of each comment. */
const phases = () => github.comments.map(({ body }) => /^## \S+ (\w+)/m.exec(body)?.[1])

test("a delete replaces the comment of its release's deploy, which a later deploy takes back", async () => {
  const deployOf = (release: string) => ({ env: { INPUT_RELEASE: release, GITHUB_JOB: 'deploy' } })
  const env = { INPUT_RELEASE: 'shop', INPUT_MODE: 'delete', GITHUB_JOB: 'delete' }
  await deploy({ env: { ...deployOf('shop').env, INPUT_MODE: 'plan' } })
  await deploy(deployOf('other'))
  await deploy({ ...deployOf('shop'), server: 'https://b.test' })
  await deploy(deployOf('shop'))

  await deploy({ env, fails: true })
  expect(phases()).toEqual(['Completed', 'Completed', 'Completed', 'Failed'])

  await deploy(deployOf('shop'))
  expect(phases()).toEqual(['Completed', 'Completed', 'Completed', 'Completed'])
})

test('the existing comment is updated, even if it is not on the first page', async () => {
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

test('each workflow, job and target has its own comment', async () => {
  await deploy()
  await deploy({ server: 'https://b.test' })
  await deploy({ env: { GITHUB_JOB: 'other' } })
  await deploy({ env: { GITHUB_WORKFLOW: 'other' } })
  expect(github.comments).toHaveLength(4)
})

test('a comment without a target is replaced by the next run, but not by another matrix job', async () => {
  await deploy({ fails: true, server: '', env: { GITHUB_RUN_ID: '1' } })
  await deploy({ server: 'https://b.test', env: { GITHUB_RUN_ID: '1' } })
  expect(phases()).toEqual(['Failed', 'Completed'])
  await deploy({ env: { GITHUB_RUN_ID: '2' } })
  expect(phases()).toEqual(['Completed', 'Completed'])
})

test('`on-failure` creates no comment after a success, but updates an existing comment', async () => {
  const env = { INPUT_COMMENT: 'on-failure' }
  await deploy({ env })
  expect(phases()).toEqual([])
  await deploy({ env, fails: true })
  await deploy({ env })
  expect(phases()).toEqual(['Completed'])
})

test('`never` makes no request', async () => {
  await deploy({ env: { INPUT_COMMENT: 'never' }, fails: true })
  expect(github.requests).toEqual([])
})

test.each(['the workflow', 'a person'])(
  'with the token of %s, a comment by someone else is not updated, even if it has the marker',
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

test('a push without a pull request causes no warning', async () => {
  expect((await deploy({ event: {} })).outputs.status).toBe('Completed')
  expect(github.requests).toEqual(['GET /commits/abc/pulls'])
})

test('a 403 response is counted as a warning that names the missing permission', async () => {
  github.fault = (route) => (route.startsWith('POST') ? FORBIDDEN : undefined)
  const { outputs, summary, stdout } = await deploy()
  expect(outputs).toMatchObject({ phase: 'Completed', 'warning-count': '1' })
  expect(summary).toContain('pull-requests: write')
  expect(stdout).toMatch(/^::warning title=kube-rollout::.*pull-requests: write/m)
})

const NOW_SECONDS = Date.UTC(2030, 0, 1) / 1000
test.each([
  [429, { 'retry-after': '3' }, [3000], 'Completed'],
  [
    403,
    { 'x-ratelimit-remaining': '0', 'x-ratelimit-reset': String(NOW_SECONDS + 9) },
    [9000],
    'Completed',
  ],
  [
    403,
    { 'x-ratelimit-remaining': '0', 'x-ratelimit-reset': String(NOW_SECONDS + 900) },
    [],
    'Completed (1 warning)',
  ],
  [403, {}, [], 'Completed (1 warning)'],
])(
  'a rate limit, %i with %j, is retried only if the delay is short',
  async (status, headers, delays, result) => {
    const limited = { status, headers, body: { message: 'API rate limit exceeded' } }
    github.fault = () => (github.requests.length === 1 ? limited : undefined)
    const runner = startDeploy()
    expect(await skipRetryDelays(runner)).toEqual(delays)
    expect(runner.outputs.status).toBe(result)
    expect(runner.summary).not.toContain('pull-requests: write')
  },
)

test('a comment is not created twice if the response was lost', async () => {
  github.fault = (route, handleNormally) =>
    route.startsWith('POST') ? { ...handleNormally(), status: 502 } : undefined
  const runner = startDeploy()
  await skipRetryDelays(runner)
  expect(phases()).toEqual(['Completed'])
  expect(runner.outputs.status).toBe('Completed')
})

test.each([
  ['the timeout', false, 30_000],
  ['a cancellation', true, 2000],
])(
  'a request that hangs does not delay the outputs, and is aborted after %s',
  async (_, cancels, wait) => {
    const runner = startDeploy()
    await new Promise<void>((resolve) => (github.fault = () => (resolve(), 'hang')))
    expect(runner.outputs.status).toBe('Completed')
    if (cancels) runner.job.abort()
    await runner.clock.advance(wait)
    expect(await runner.done).toBe('Completed')
    expect(runner.summary).toContain('did not answer in time')
  },
)

test('a server error is attempted three times, and then becomes a warning', async () => {
  github.fault = () => ({ status: 503 })
  const runner = startDeploy()
  expect(await skipRetryDelays(runner)).toEqual([1000, 1000])
  expect(github.requests).toHaveLength(3)
  expect(runner.outputs.status).toBe('Completed (1 warning)')
})

test.each([
  ['a pull request', { number: 5, pull_request: {} }, ['Completed']],
  ['an ordinary issue', { number: 5 }, []],
])('an issue event gets a comment only for a pull request: %s', async (_, issue, expected) => {
  await deploy({ event: { issue } })
  expect(phases()).toEqual(expected)
})

test('the marker is the same as in version 1.0.0, so that existing comments are found', async () => {
  const env = {
    GITHUB_WORKFLOW: 'Deploy',
    GITHUB_JOB: 'production',
    GITHUB_ACTION: 'rollout',
    GITHUB_RUN_ID: '7',
    GITHUB_RUN_ATTEMPT: '1',
  }
  await deploy({ env })
  expect(github.comments[0].body.split('\n')[0]).toBe(
    '<!-- kube-rollout step=bfebf36880ee4f80 target=6bc469ec18cde8f3 run=a16cd09057a26a9d -->',
  )
})

const pullTo = (repositoryId: number, number: number, sha = 'abc') => ({
  number,
  head: { sha },
  base: { repo: { id: repositoryId } },
})

test.each([
  ['a pull request', { pull_requests: [pullTo(2, 8), pullTo(1, 9, 'old'), pullTo(1, 5)] }, []],
  [
    'a pull request from a fork',
    { pull_requests: [], head_branch: 'fix', head_repository: { owner: { login: 'fork' } } },
    [pullTo(1, 5)],
  ],
  [
    'a merge',
    { event: 'push', pull_requests: [pullTo(1, 9)] },
    [{ number: 5, merged_at: 'today', merge_commit_sha: 'abc' }],
  ],
])(
  'a `workflow_run` after %s comments there, with the commit that was built',
  async (_, run, pulls) => {
    github.pulls = pulls
    const workflowRun = { event: 'pull_request', head_sha: 'abc', repository: { id: 1 }, ...run }
    await deploy({
      event: { workflow_run: workflowRun },
      env: {
        GITHUB_EVENT_NAME: 'workflow_run',
        GITHUB_SHA: 'head-of-main',
        GITHUB_SERVER_URL: 'https://git.test',
        GITHUB_RUN_ID: '7',
      },
    })
    expect(github.comments).toMatchObject([{ body: expect.stringContaining('for commit abc.') }])
  },
)

test('an error while rendering the comment is only a warning', async () => {
  const runner = await deploy({
    emit: (reporter) => reporter.warning({ message: 'odd', position: { file: 7 as never } }),
  })
  expect(await runner.done).toBe('Completed')
  expect(runner.stdout).toContain('could not comment on the pull request')
})
