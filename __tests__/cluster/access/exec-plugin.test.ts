import { existsSync, readFileSync } from 'node:fs'
import { join } from 'node:path'
import { setTimeout as delay } from 'node:timers/promises'
import { expect, test } from '@jest/globals'
import type { FakeClock } from '../../support/fake-clock.js'
import {
  ca,
  base64,
  createCertificate,
  tempFolder,
  buildKubeconfig,
  neverAborted,
  openConnection,
  httpsPort,
  catchProblem,
  writeFile,
} from './fixtures.js'

const apiVersion = 'client.authentication.k8s.io/v1'
/** Returns a shell command that prints an ExecCredential. */
const printCredential = (status: object, version = apiVersion) =>
  `cat <<END\n${JSON.stringify({ apiVersion: version, kind: 'ExecCredential', status }).replaceAll('\\', '\\\\')}\nEND`
let pluginCount = 0

/**
 * Uses a shell script as the credential plugin. In the script, $RUN is the number of the current
 * run. `runs()` returns the process id of each run so far.
 */
async function connectWithPlugin(script: string, exec = {}, cluster = {}) {
  const name = `plugin-${++pluginCount}`
  writeFile(
    `${name}/run`,
    `#!/bin/sh\necho $$ >> ${name}/runs\nRUN=$(grep -c . ${name}/runs)\n${script}\n`,
  )
  const user = { exec: { apiVersion, command: './run', env: null, ...exec } }
  const file = writeFile(`${name}/config`, buildKubeconfig({ user, cluster }))
  const pidFile = join(tempFolder, name, 'runs')
  const runs = () =>
    existsSync(pidFile) ? (readFileSync(pidFile, 'utf8').match(/\d+/g) ?? []) : []
  return {
    ...(await openConnection(file, { env: { PATH: process.env.PATH, FROM_JOB: 'job' } })),
    runs,
  }
}

async function waitUntil(condition: () => unknown) {
  while (!condition()) await delay(5)
}

/** Skips the delays between attempts, but not the plugin's time limit. */
function skipRetryDelays(clock: FakeClock) {
  const sleep = clock.sleep.bind(clock)
  clock.sleep = async (time, signal) => (time < 10_000 ? undefined : sleep(time, signal))
}

function hasExited(pid?: string) {
  try {
    return !process.kill(Number(pid), 0)
  } catch {
    return true
  }
}

test('a plugin runs once for all concurrent requests, and once more for all their 401s', async () => {
  const { connection, runs, redactedSecrets, authorization } = await connectWithPlugin(
    printCredential({ token: 'token-$RUN' }),
  )
  const all = await Promise.all(
    Array.from({ length: 64 }, () => connection.getAccess(neverAborted)),
  )
  for (const access of all) {
    connection.invalidate(access)
    expect(await authorization()).toBe('Bearer token-2')
  }
  expect(runs()).toHaveLength(2)
  expect(redactedSecrets).toEqual(['token-1', 'token-2'])
})

test('a plugin runs again when its token expires', async () => {
  const status = { token: 'token-$RUN', expirationTimestamp: '2030-01-01T00:15:00Z' }
  const { clock, authorization } = await connectWithPlugin(printCredential(status))
  await authorization()
  await clock.advance(600_000)
  expect(await authorization()).toBe('Bearer token-1')
  await clock.advance(300_000)
  expect(await authorization()).toBe('Bearer token-2')
})

test('a plugin receives its arguments, its environment variables and the cluster info', async () => {
  const version = `${apiVersion}beta1`
  const { authorization } = await connectWithPlugin(
    `printf %s "$KUBERNETES_EXEC_INFO" > info\n${printCredential({ token: '$1,$FROM_JOB,$OWN' }, version)}`,
    {
      apiVersion: version,
      args: ['a b'],
      env: [{ name: 'OWN', value: 'own' }],
      provideClusterInfo: true,
    },
    { extensions: [{ name: 'client.authentication.k8s.io/exec', extension: { audience: 7 } }] },
  )
  expect(await authorization()).toBe('Bearer a b,job,own')
  expect(JSON.parse(readFileSync(join(tempFolder, 'info'), 'utf8'))).toEqual({
    kind: 'ExecCredential',
    apiVersion: version,
    spec: {
      interactive: false,
      cluster: {
        server: `https://127.0.0.1:${httpsPort}`,
        'certificate-authority-data': base64(ca.cert),
        config: { audience: 7 },
      },
    },
  })
})

test("secrets in a plugin's arguments and environment are redacted", async () => {
  const { redactedSecrets } = await connectWithPlugin('', {
    args: ['get-token', 'prod', '--client-secret', 'first', '--password=second', '--region', 'eu'],
    env: [
      { name: 'AWS_SECRET_ACCESS_KEY', value: 'third' },
      { name: 'AWS_PROFILE', value: 'deployer' },
    ],
  })
  expect(redactedSecrets.sort()).toEqual(['first', 'second', 'third'])
})

test('a plugin can rotate the client certificate', async () => {
  const [first, second] = ['first', 'second'].map((name) => {
    const { cert, key } = createCertificate(name)
    return printCredential({ clientCertificateData: cert, clientKeyData: key })
  })
  const { connection, get } = await connectWithPlugin(
    `if [ $RUN = 1 ]; then\n${first}\nelse\n${second}\nfi`,
  )
  expect((await get()).client).toBe('first')
  connection.invalidate(await connection.getAccess(neverAborted))
  expect((await get()).client).toBe('second')
})

test('a plugin is not run for a user who has a token', async () => {
  const user = { token: 'fixed', exec: { apiVersion, command: 'absent' } }
  expect(await (await openConnection(buildKubeconfig({ user }))).authorization()).toBe(
    'Bearer fixed',
  )
})

test('a plugin is retried after a transient failure', async () => {
  const { clock, authorization } = await connectWithPlugin(
    `[ $RUN = 3 ] || exit 1\n${printCredential({ token: 'late' })}`,
  )
  skipRetryDelays(clock)
  expect(await authorization()).toBe('Bearer late')
})

test.each([
  ['echo hunter2; echo log in >&2; exit 3', {}, /failed \(exit code 3\)/, 'log in', 3],
  ['echo hunter2', {}, /did not print an ExecCredential/, undefined, 1],
  [
    printCredential({ token: 'hunter2' }, 'v0'),
    {},
    /did not print an ExecCredential/,
    undefined,
    1,
  ],
  [printCredential({}), {}, /neither a token nor/, undefined, 1],
  ['exec yes hunter2', {}, /failed/, undefined, 3],
  ['', { command: 'absent', installHint: 'Get it here' }, /not installed/, 'Get it here', 0],
])(
  "a failure is reported without the plugin's standard output (%#)",
  async (script, exec, message, detail, attempts) => {
    const { clock, authorization, runs } = await connectWithPlugin(script, exec)
    skipRetryDelays(clock)
    const problem = await catchProblem(authorization())
    expect(problem).toMatchObject({
      reason: 'Unauthorized',
      message: expect.stringMatching(message),
    })
    expect([problem.detail, runs().length]).toEqual([detail, attempts])
    expect(JSON.stringify(problem)).not.toContain('hunter2')
  },
)

test('a plugin is killed when it times out', async () => {
  const { clock, authorization, runs } = await connectWithPlugin('exec sleep 600')
  const problem = catchProblem(authorization())
  await waitUntil(() => runs().length)
  await clock.advance(30_000)
  expect((await problem).message).toMatch(/did not finish within 30 s/)
  await waitUntil(() => hasExited(runs()[0]))
})

test('a plugin keeps running when one caller aborts, and is killed when the connection closes', async () => {
  const { connection, runs } = await connectWithPlugin('exec sleep 600')
  const firstCaller = new AbortController()
  const [first, second] = [
    connection.getAccess(firstCaller.signal),
    connection.getAccess(neverAborted),
  ]
  await waitUntil(() => runs().length)
  firstCaller.abort(new Error('enough'))
  await expect(first).rejects.toThrow('enough')
  expect(hasExited(runs()[0])).toBe(false)
  connection.close()
  await expect(second).rejects.toMatchObject({ name: 'AbortError' })
  await waitUntil(() => hasExited(runs()[0]))
})
