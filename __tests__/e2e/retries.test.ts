// Retrying failed API requests and broken watches.
import { expect } from '@jest/globals'
import {
  configMap,
  deployment,
  failFirst,
  type Fault,
  type ProxiedRequest,
  scenario,
} from './support/index.js'

const virtualApp = (image = 'lab.test/app:1') => deployment({ image, pod: 'nodeName: virtual' })
const isWrite = ({ isWrite }: ProxiedRequest) => isWrite
const BUSY = { code: 503, message: 'the server is busy' }

scenario(
  'a write is retried through every kind of transient error, with one warning',
  async (t) => {
    const faults: Fault[] = [
      'reset',
      'lose-reply',
      'cut-body',
      { code: 502, body: '<html><h1>Bad Gateway</h1></html>' },
      { code: 500, message: 'etcdserver: leader changed' },
      { code: 429, headers: { 'retry-after': '1' } },
    ]
    const proxy = await t.faultProxy((request) => (request.isWrite ? faults.shift() : undefined))

    const run = await t.deploy(virtualApp(), { 'retry-base-delay': '10ms' }, proxy)

    expect(run.outputs).toMatchObject({ status: 'Completed (1 warning)', 'retry-count': '6' })
    expect(JSON.parse(run.outputs.resources)).toMatchObject([{ action: 'Created', state: 'Ready' }])
    expect(run.log).toMatch(/Attempt 4 to apply Deployment \S+ failed, .*: HTTP 502 Bad Gateway/)
    const [throttled, retried] = proxy.requests.filter(isWrite).slice(5)
    expect(throttled.fault).toMatchObject({ code: 429 })
    expect(retried.time - throttled.time).toBeGreaterThan(990)
  },
)

scenario('a write fails with its last error when the retries are exhausted', async (t) => {
  const proxy = await t.faultProxy(failFirst(Infinity, isWrite, BUSY))

  const run = await t.deploy(configMap({ a: '1' }), { 'max-retries': '2' }, proxy)

  expect(run.outputs).toMatchObject({
    phase: 'Failed',
    'failure-reason': 'RetriesExhausted',
    'retry-count': '2',
    changed: 'false',
  })
  expect(run.log).toContain(BUSY.message)
  expect(proxy.requests.filter(isWrite)).toHaveLength(3)
})

scenario('a write that fails permanently is not retried', async (t) => {
  const denial = { code: 400, message: 'admission webhook "check.test" denied the request: no' }
  const proxy = await t.faultProxy(failFirst(Infinity, isWrite, denial))

  const run = await t.deploy(configMap({ a: '1' }), {}, proxy)

  expect(run.outputs).toMatchObject({ 'failure-reason': 'AdmissionDenied', 'retry-count': '0' })
  expect(proxy.requests.filter(isWrite)).toHaveLength(1)
})

scenario('an unreachable cluster or a rejected token causes a single error', async (t) => {
  const closed = await t.faultProxy()
  closed.close()
  const invalidKubeconfig = t.kubeconfig({ user: { token: 'not-a-token-of-this-cluster' } })
  const manifest = virtualApp() + configMap({ a: '1' })

  const unreachable = await t.deploy(manifest, { 'max-retries': '1' }, closed)
  const unauthorized = await t.deploy(manifest, {}, { kubeconfig: invalidKubeconfig })

  const oneError = { phase: 'Failed', 'error-count': '1' }
  expect(unreachable.outputs).toMatchObject({ ...oneError, 'failure-reason': 'ClusterUnreachable' })
  expect(unauthorized.outputs).toMatchObject({ ...oneError, 'failure-reason': 'Unauthorized' })
})

scenario('the timeout ends a hanging request and names it', async (t) => {
  const proxy = await t.faultProxy(failFirst(Infinity, () => true, 'hang'))

  const run = await t.deploy(configMap({ a: '1' }), { timeout: '3s' }, proxy)

  expect(run.outputs).toMatchObject({ phase: 'TimedOut', 'failure-reason': 'Timeout' })
  expect(run.log).toMatch(/still trying to get ConfigMap \S+: no response yet/)
})

for (const fault of ['reset', 'expired-watch', 'cut-body', 'silent-watch'] as const) {
  scenario(`a rollout completes although its watches fail with ${fault}`, async (t) => {
    const faultCount = fault === 'reset' ? 5 : Infinity
    const proxy = await t.faultProxy(failFirst(faultCount, ({ isWatch }) => isWatch, fault))

    const run = await t.deploy(virtualApp(), { 'progress-deadline': '20s' }, proxy)

    expect(run.outputs).toMatchObject({ phase: 'Completed', rollback: 'None' })
    expect(proxy.requests.some((request) => request.fault)).toBe(true)
  })
}
