// Rollouts that look better or worse than they are, because of a probe, a scale-down or a gateway.
import { expect } from '@jest/globals'
import {
  configMap,
  deployment,
  errorsByName,
  type Fault,
  type ProxiedRequest,
  NEVER_READY,
  ON_VIRTUAL_NODE,
  scenario,
  shell,
  statefulSet,
  waitForLog,
  warningsOf,
} from './support/index.js'

const SERVER_ERROR: Fault = { code: 500, message: 'internal error' }
const GATEWAY_NOT_FOUND: Fault = { code: 404, body: '404 page not found\n' }

scenario('a kill by a liveness probe is noticed while the pod is still ready', async (t) => {
  // It ignores SIGTERM, so it stays ready until the end of the probe's grace period.
  const manifest = deployment({
    container: `${shell('exec sleep 100000')}
livenessProbe: {tcpSocket: {port: 81}, periodSeconds: 1, failureThreshold: 1, terminationGracePeriodSeconds: 40}`,
  })
  const run = t.start(manifest, { settle: '1m' })

  await waitForLog(t, run, '1 of 1 ready, but a failed probe is stopping a container')

  expect(run.child.exitCode).toBeNull()
  run.child.kill('SIGINT')
  await run.done
})

scenario('a rollout that is scaled to zero fails with its cause, or is unverified', async (t) => {
  const manifest =
    deployment({ spec: 'replicas: 1', pod: 'serviceAccountName: absent' }) +
    statefulSet({ name: 'db', spec: 'replicas: 1', container: NEVER_READY })
  const run = t.start(manifest, { 'failure-grace': '10m' })
  await waitForLog(t, run, 'pods are rejected by the API server')

  await t.kubectl('scale deployment/web statefulset/db --replicas 0')

  const ended = await run.done
  expect(errorsByName(ended).web.reason).toBe('PodCreationFailed')
  expect(warningsOf(ended)).toContain('it is unverified')
  expect(ended.log).toContain('scaled to zero before its new pods were verified')

  const watched = await t.deploy(manifest, { mode: 'watch' })
  expect(JSON.parse(watched.outputs.resources)).toMatchObject([
    { state: 'Unverified' },
    { state: 'Unverified' },
  ])
})

for (const [name, fault] of Object.entries<Fault>({
  '500s': SERVER_ERROR,
  "a gateway's 404s": GATEWAY_NOT_FOUND,
  'malformed 200s': { code: 200, body: '{"items":7}\n' },
})) {
  scenario(`a rollout is still watched after its retries run out on ${name}`, async (t) => {
    let isDown = false
    const proxy = await t.faultProxy(() => (isDown ? fault : undefined))
    const isFailedList = ({ fault, isWatch, path }: ProxiedRequest) =>
      fault && !isWatch && path.endsWith('/deployments')
    const run = t.start(deployment(t.gated()), { 'max-retries': '0' }, proxy)
    await waitForLog(t, run, '1 of 1 updated')

    isDown = true
    proxy.cut()
    await t.until(() => proxy.requests.filter(isFailedList).length >= 2)
    t.openGate()
    isDown = false

    expect((await run.done).outputs.phase).toBe('Completed')
  })
}

scenario('an outage that outlasts the deadline ends the run without a rollback', async (t) => {
  await t.given(deployment(ON_VIRTUAL_NODE))
  let isDown = false
  const proxy = await t.faultProxy(({ isWrite }) => {
    const fault = isDown ? SERVER_ERROR : undefined
    isDown ||= isWrite
    return fault
  })
  const inputs = {
    'max-retries': '0',
    'progress-deadline': '3s',
    rollback: 'on-failure-or-timeout',
  }

  const run = await t.deploy(deployment({ container: NEVER_READY }), inputs, proxy)

  expect(run.outputs).toMatchObject({ 'failure-reason': 'RetriesExhausted', rollback: 'None' })
  expect(run.log).toContain('the rollout can no longer be watched')
})

scenario("a gateway's 404 is not read as an absent object or release", async (t) => {
  const release = { release: 'shop', prune: 'true' }
  await t.given(configMap({ a: '1' }) + configMap({}, 'old'), release)
  const seen = new Set<string>()
  const proxy = await t.faultProxy(({ method, path }) => {
    const isFirst = !seen.has(method + path)
    seen.add(method + path)
    return isFirst ? GATEWAY_NOT_FOUND : undefined
  })

  const run = await t.deploy(configMap({ a: '2' }), release, proxy)

  expect(run.outputs).toMatchObject({ phase: 'Completed', revision: '2' })
  expect(JSON.parse(run.outputs.resources)).toMatchObject([
    { name: 'settings', action: 'Configured' },
    { name: 'old', action: 'Pruned' },
  ])
  expect(await t.kubectl('get configmap/old --ignore-not-found')).toBe('')
})
