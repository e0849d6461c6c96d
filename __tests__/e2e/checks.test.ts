import { readFileSync } from 'node:fs'
import { join } from 'node:path'
import { expect } from '@jest/globals'
import {
  type ActionRun,
  configMap,
  errorsOf,
  liveImage,
  resultsOf,
  scenario,
  warningsOf,
  webApp,
  type WebAppOptions,
  WORK_CHECK,
  WORK_PATH,
} from './support/index.js'

const QUICK_CHECK = `${WORK_CHECK}  interval: 100ms\n`
const ROLLED_BACK = { phase: 'Failed', 'failure-reason': 'CheckFailed', rollback: 'Succeeded' }

const app = (options?: WebAppOptions) => webApp({ drainSeconds: 0, ...options })
const checksOf = ({ outputs }: ActionRun) => JSON.parse(outputs.checks)
const secret = (name: string) =>
  `---\napiVersion: v1\nkind: Secret\nmetadata: {name: ${name}}\nstringData: {a: a-long-value}\n`

scenario(
  'a version that is ready but answers 500 is rolled back, and nothing is pruned',
  async (t) => {
    const inputs = { release: 'shop', prune: 'true', checks: 'checks.yaml' }
    t.write('checks.yaml', `- {http: 'http://web/', interval: 100ms}\n${QUICK_CHECK}  name: work\n`)
    await t.given(app() + secret('old'), inputs)

    const run = await t.deploy(app({ version: '2', errorPercent: 100 }), inputs)

    expect(run.outputs).toMatchObject({ ...ROLLED_BACK, revision: '1' })
    expect(run.outputs['failure-message']).toMatch(
      /web: check "work" failed: expected a 2xx status, but got status 500 after \S+ from pod web-.* at checks.yaml:2$/,
    )
    expect(run.annotations[0]).toMatchObject({ level: 'error', file: 'checks.yaml', line: 2 })
    expect(checksOf(run)[1]).toEqual({
      name: 'work',
      result: 'Failed',
      passed: 0,
      failed: 3,
      unknown: 0,
      value: 500,
    })
    expect(resultsOf(run)['Deployment/web']).toBe('Restored Failed')
    for (const text of [run.log, run.summary]) {
      expect(text).toContain('{"version":"2"')
      expect(text).toContain('version 2 failed a request')
      expect(text).toContain('It passes 2 http checks.')
    }
    expect(JSON.stringify([run.outputs, run.annotations])).not.toContain('colour')
    expect(await liveImage(t)).toBe('lab.test/app:1')
    expect(await t.get('secret/old')).toBeDefined()
  },
)

scenario('requests and commands reach each new pod, and no old one', async (t) => {
  await t.given(webApp({ drainSeconds: 20 }))
  t.write(
    'smoke.mjs',
    `
    import { get } from 'node:http'
    import { text } from 'node:stream/consumers'
    for (let count = 0; count < 2; count++) {
      const response = await new Promise((resolve) => get(process.env.CHECK_URL + '/work', { agent: false }, resolve))
      console.log('::error::' + JSON.parse(await text(response)).pod)
    }`,
  )
  const checks = `${QUICK_CHECK}  expect: json.version == "2"\n  failures: 1\n- {run: node smoke.mjs, forward: 'http://web/cgi-bin/'}`

  const run = await t.given(app({ version: '2', replicas: 2 }), { checks })

  const { items } = await t.get('pods')
  const newPods = items.filter(({ metadata }) => !metadata.deletionTimestamp)
  expect(run.log.match(/(?<=node smoke.mjs \| ::error::).*/g)).toEqual(
    newPods.map(({ metadata }) => metadata.name),
  )
  expect(run.annotations.filter(({ level }) => level === 'error')).toEqual([])
  expect(checksOf(run)).toMatchObject([
    { result: 'Passed', failed: 0 },
    { result: 'Passed', value: 0 },
  ])
})

scenario('checks run in watch, restart and rollback', async (t) => {
  const inputs = { release: 'shop', checks: `${QUICK_CHECK}  expect: json.version == "1"` }
  await t.given(app(), { release: 'shop' })
  await t.given(app({ version: '2' }), { release: 'shop' })

  const watch = await t.deploy(app({ version: '2' }), { ...inputs, mode: 'watch' })
  const restart = await t.deploy(app({ version: '2' }), { ...inputs, mode: 'restart' })
  const rollback = await t.deploy(undefined, { ...inputs, mode: 'rollback' })

  expect(watch.outputs).toMatchObject({ ...ROLLED_BACK, rollback: 'None', changed: 'false' })
  expect(checksOf(watch)).toMatchObject([{ result: 'Failed', unknown: 0 }])
  expect(restart.outputs).toMatchObject(ROLLED_BACK)
  expect(warningsOf(restart)).toContain(
    `the previous version fails check "GET http://web${WORK_PATH}" too`,
  )
  expect(rollback.outputs.phase).toBe('Completed')
  expect(checksOf(rollback)).toMatchObject([{ result: 'Passed' }])
})

scenario(
  'a live version that never completed and fails its check goes back to the last revision',
  async (t) => {
    const inputs = { release: 'shop', checks: QUICK_CHECK }
    const broken = app({ version: '2', errorPercent: 100 })
    await t.given(app(), { release: 'shop' })
    await t.deploy(broken, { ...inputs, rollback: 'never' })
    expect(await liveImage(t)).toBe('lab.test/app:2')

    const retry = await t.deploy(broken, inputs)

    expect(retry.outputs).toMatchObject({ ...ROLLED_BACK, revision: '1' })
    expect(await liveImage(t)).toBe('lab.test/app:1')
  },
)

scenario('a pod that is replaced during the checks is no failure', async (t) => {
  const checks = `${QUICK_CHECK}  failures: 1\n- run: until [ -e replaced ]; do sleep 0.1; done`
  const running = t.start(app(), { checks })
  await t.until(() => running.log().includes('Running 2 checks'))

  await t.kubectl('delete pods --all')
  t.write('replaced', '')
  const run = await running.done

  expect(run.outputs.phase).toBe('Completed')
  expect(checksOf(run)[0]).toMatchObject({ result: 'Passed', failed: 0 })
})

scenario('a closed port fails, and a broken tunnel is only inconclusive', async (t) => {
  await t.given(app())
  const { kubeconfig } = await t.faultProxy(({ path }) =>
    path.endsWith('/portforward') ? 'reset' : undefined,
  )

  const broken = await t.deploy(
    app(),
    { checks: QUICK_CHECK, 'progress-deadline': '2s' },
    { kubeconfig },
  )
  const closed = await t.deploy(app().replace('targetPort: 8080', 'targetPort: 8081'), {
    checks: QUICK_CHECK,
  })

  expect(broken.outputs).toMatchObject({ phase: 'TimedOut', 'failure-reason': 'CheckInconclusive' })
  expect(checksOf(broken)).toMatchObject([{ result: 'Inconclusive', passed: 0, failed: 0 }])
  expect(closed.outputs).toMatchObject(ROLLED_BACK)
  expect(errorsOf(closed)[0].next).toContain("check the Service's targetPort")
  expect(closed.log).toContain('It passes 1 http check.')
})

scenario('checks that cannot work are refused on their lines, by a plan too', async (t) => {
  t.write(
    'checks.yaml',
    '- http: http://web/\n- name: wrong port\n  http: http://web:8080/\n- run: make\n  forward: http://kubernetes.default.svc:443',
  )

  for (const mode of ['plan', 'deploy']) {
    const run = await t.deploy(app(), { mode, checks: 'checks.yaml' })

    expect(run.outputs).toMatchObject({ 'failure-reason': 'InvalidInput', changed: 'false' })
    expect(run.annotations).toMatchObject([
      { file: 'checks.yaml', line: 3, message: expect.stringContaining('has no TCP port 8080') },
      { file: 'checks.yaml', line: 5, message: expect.stringContaining('has no selector') },
    ])
  }
  expect(await t.get('deployment/web')).toBeUndefined()
})

scenario("header values and the pod's Secrets are redacted from what comes back", async (t) => {
  await t.kubectl('create secret generic keys --from-literal PASSWORD=correct-horse')
  const script = String.raw`printf 'Status: 500\r\n\r\n%s %s' "$HTTP_X_API_KEY" "$PASSWORD"`
  const manifest = app({
    beforeStart: `mkdir -p /www/cgi-bin; cat >/www/cgi-bin/echo <<'END'\n#!/bin/sh\n${script}\nEND`,
  }).replace(/^( +)env:$/m, '$1envFrom: [{secretRef: {name: keys}}]\n$&')
  const url = 'http://web/cgi-bin/echo'
  const print = `fetch(process.env.CHECK_URL).then((r) => r.text()).then((text) => console.log('got', text))`

  const command = await t.given(manifest, {
    checks: JSON.stringify([{ run: `node -e "${print}"`, forward: url }]),
  })
  const request = await t.deploy(manifest, {
    checks: `- {http: '${url}', failures: 1, headers: {X-Api-Key: battery-staple}}`,
  })
  const withoutLogs = await t.deploy(manifest, {
    checks: `- {http: '${url}', failures: 1}`,
    'pod-logs': 'false',
  })

  expect(command.log).toContain('got  ***')
  expect(request.log).toContain('The response starts')
  expect(withoutLogs.outputs['failure-reason']).toBe('CheckFailed')
  expect(withoutLogs.log).not.toContain('The response starts')
  expect(request.log).toContain('| *** ***')
  expect(JSON.stringify([command, request])).not.toMatch(/correct-horse|battery-staple/)
})

scenario('a hold catches a crash that comes after the pod is ready', async (t) => {
  const manifest = app({
    beforeStart: '(until [ -e /tmp/crash ]; do sleep 0.1; done; kill 1) &',
  }).replace(/kind: Deployment\nmetadata:/, '$&\n  annotations: {kube-rollout/max-crashes: "1"}')
  const running = t.start(manifest, { hold: '50s' })
  await t.until(() => running.log().includes('Holding for 50s'))

  await t.kubectl('exec deployment/web -- touch /tmp/crash').catch(() => undefined)
  const run = await running.done

  expect(run.outputs).toMatchObject({ phase: 'Failed', 'failure-reason': 'CrashLoop' })
})

scenario('a cancel ends a command, and reports its check as unfinished', async (t) => {
  const running = t.start(configMap({}), {
    checks: '- run: sleep 600 & echo $! >pid; echo started; wait',
  })
  await t.until(() => running.log().includes('| started'))

  running.child.kill('SIGINT')
  const run = await running.done

  expect(run.outputs.phase).toBe('Cancelled')
  expect(checksOf(run)).toMatchObject([{ result: 'Unfinished' }])
  const pid = readFileSync(join(t.workspace, 'pid'), 'utf8').trim()
  await t.until(() => !isRunning(pid))
})

scenario('the timeout ends checks that have not finished, without a rollback', async (t) => {
  await t.given(configMap({ v: '1' }))
  const run = await t.deploy(configMap({ v: '2' }), { checks: '- run: sleep 600', timeout: '5s' })
  expect(run.outputs).toMatchObject({
    phase: 'TimedOut',
    'failure-reason': 'Timeout',
    rollback: 'None',
  })
})

/** A process that has ended stays a zombie where nothing reaps orphans. */
function isRunning(pid: string): boolean {
  try {
    return !readFileSync(`/proc/${pid}/stat`, 'utf8').includes(') Z ')
  } catch {
    return false
  }
}
