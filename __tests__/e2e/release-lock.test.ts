// Runs of one release that overlap. Timing rules are tested with the fake clock, in release/lock.test.ts.
import { fileURLToPath } from 'node:url'
import { expect } from '@jest/globals'
import { interruptAt } from '../../lab/interruptions/interrupt.mjs'
import {
  app,
  configMap,
  configMaps,
  failFirst,
  isLockRequest,
  isWriteTo,
  liveData,
  liveImage,
  liveNames,
  LOCK_NAME,
  pauseWrite,
  readReleaseRecord,
  RELEASE,
  RELEASE_WITH_PRUNE,
  type RunOptions,
  scenario,
  type TestContext,
  UNAVAILABLE,
  UNSCHEDULABLE,
  type Variables,
  waitForLog,
} from './support/index.js'

const WAITING = 'which holds the lock of release shop'
const CLOCK_SKEW = fileURLToPath(new URL('../../lab/soak/clock-skew.cjs', import.meta.url))
const version = (v: number) => configMap({ v: String(v) })

/** Starts a run with a file of its own, so that it cannot read another run's manifests. */
function startVersion(t: TestContext, v: number, inputs?: Variables, options?: RunOptions) {
  const manifests = t.write(`${v}.yaml`, version(v))
  return t.start(undefined, { ...RELEASE, manifests, ...inputs }, options)
}

/** Starts a deploy that holds the lock until it is stopped, because its pod is never scheduled. */
async function startHolder(t: TestContext, options?: RunOptions) {
  const holder = t.start(app(2, UNSCHEDULABLE), RELEASE, options)
  await t.until(() => t.get('deployment/web').then((web) => web?.spec.template.spec.nodeSelector))
  return holder
}

scenario('runs take turns in order of arrival, even if their clocks disagree', async (t) => {
  const proxy = await pauseWrite(t, isWriteTo('/settings'))
  const env = { GITHUB_ACTOR: 'octocat', GITHUB_RUN_ID: '41' }
  const first = startVersion(t, 1, {}, { ...proxy, env })
  await proxy.paused()
  const { kubeconfig, requests } = await t.faultProxy(undefined, { clockSkewSeconds: 3600 })
  const hourAhead = { NODE_OPTIONS: `--require ${CLOCK_SKEW}`, SKEW_SECONDS: '3600' }
  const second = startVersion(t, 2, {}, { kubeconfig, env: hourAhead })
  await waitForLog(t, second, WAITING)
  const third = startVersion(t, 3)
  await waitForLog(t, third, WAITING)
  expect(requests.filter((request) => !isLockRequest(request))).toEqual([])

  proxy.resume()
  const runs = await Promise.all([first.done, second.done, third.done])

  expect(runs.map(({ outputs }) => outputs.revision)).toEqual(['1', '2', '3'])
  expect(runs[2].outputs.status).toBe('Completed')
  expect(runs[2].log).toContain(
    `Waiting for the deploy of commit aaaaaaa by octocat (http://127.0.0.1:9/lab/app/actions/runs/41), ${WAITING}, and for 1 more run after it`,
  )
  expect(await liveData(t)).toEqual({ v: '3' })
  expect(await liveNames(t, 'secrets')).not.toContain(LOCK_NAME)
})

scenario('only the modes that write wait, and a cancel passes the lock on', async (t) => {
  await t.given(app(1), RELEASE)
  const holder = await startHolder(t)
  const manifests = t.write('other.yaml', app(1))

  const plan = await t.given(undefined, { ...RELEASE, manifests, mode: 'plan' })
  const restart = t.start(undefined, { ...RELEASE, manifests, mode: 'restart' })
  await waitForLog(t, restart, WAITING)
  const rollback = t.start(undefined, { ...RELEASE, mode: 'rollback' })
  await waitForLog(t, rollback, WAITING)
  restart.child.kill('SIGINT')
  expect((await restart.done).outputs).toMatchObject({ phase: 'Cancelled', changed: 'false' })
  holder.child.kill('SIGINT')

  expect(plan.log).not.toContain(WAITING)
  expect((await holder.done).log).not.toContain('Could not release')
  expect((await rollback.done).outputs).toMatchObject({ phase: 'Completed', revision: '1' })
  expect(await liveImage(t)).toBe('lab.test/app:1')
  expect(await liveNames(t, 'secrets')).not.toContain(LOCK_NAME)
})

scenario('a run that is cancelled as it takes the lock releases it on a slow server', async (t) => {
  const { kubeconfig } = await t.faultProxy(async (request) => {
    if (!isLockRequest(request)) return undefined
    if (request.method === 'GET') await t.sleep(0.8)
    if (request.method !== 'POST') return undefined
    await interruptAt(t.lab, request, run.child, { how: 'cancel', moment: 'after' })
    return 'reset'
  })

  const run = startVersion(t, 1, {}, { kubeconfig })

  expect((await run.done).outputs.phase).toBe('Cancelled')
  expect(await liveNames(t, 'secrets')).not.toContain(LOCK_NAME)
})

scenario('a run that loses the lock stops, and neither rolls back nor records', async (t) => {
  await t.given(app(1), RELEASE)
  const holder = await startHolder(t)
  const record = await readReleaseRecord(t)

  await t.kubectl(`delete secret/${LOCK_NAME}`)

  const { outputs } = await holder.done
  expect(outputs).toMatchObject({
    phase: 'Failed',
    'failure-reason': 'Superseded',
    'failure-message': expect.stringContaining('this run lost the lock of release shop'),
    'error-count': '1',
    rollback: 'None',
  })
  expect(await liveImage(t)).toBe('lab.test/app:2')
  expect(await readReleaseRecord(t)).toEqual(record)
})

scenario('a lock that expired long ago is taken over without being watched', async (t) => {
  const killed = await startHolder(t)
  killed.child.kill('SIGKILL')
  await killed.done
  const time = new Date(Date.now() - 3_600_000).toISOString().replace(/\.\d+/, '')
  const patch = [
    { op: 'replace', path: '/metadata/managedFields/0/time', value: time },
    // The server ignores a write that changes nothing but these timestamps.
    { op: 'add', path: '/metadata/labels/aged', value: 'true' },
  ]
  await t.kubectl(['patch', `secret/${LOCK_NAME}`, '--type=json', '-p', JSON.stringify(patch)])
  const proxy = await t.faultProxy()

  await t.given(version(1), RELEASE, proxy)

  // Watching the lock until it expires would take about twenty reads.
  const reads = proxy.requests.filter((request) => isLockRequest(request) && !request.isWrite)
  expect(reads.length).toBeLessThan(5)
})

scenario('invalid manifests leave no Secret behind', async (t) => {
  const { outputs } = await t.deploy(configMap({ 'not a key': '' }), RELEASE)

  expect(outputs['failure-reason']).toBe('InvalidManifest')
  expect(await liveNames(t, 'secrets')).toEqual([])
})

scenario('a run does not wait for itself if the response to its lock is lost', async (t) => {
  const proxy = await t.faultProxy(failFirst(1, isLockRequest, 'lose-reply'))

  const run = await t.given(version(1), RELEASE, proxy)

  expect(run.log).not.toContain(WAITING)
  expect(await liveNames(t, 'secrets')).not.toContain(LOCK_NAME)
})

scenario('a first deploy plans again if another run created the namespace too', async (t) => {
  const namespace = `${t.namespace}-new`
  t.defer(() => t.kubectl(`delete namespace/${namespace} --ignore-not-found --wait=false`))
  const inputs = { ...RELEASE_WITH_PRUNE, namespace, 'create-namespace': 'true' }
  const proxy = await pauseWrite(t, isWriteTo(`/namespaces/${namespace}`))
  const slow = startVersion(t, 2, inputs, proxy)
  await proxy.paused()
  await t.given(version(1) + configMaps('removed'), inputs)

  proxy.resume()

  const { outputs, log } = await slow.done
  expect(outputs).toMatchObject({ status: 'Completed', revision: '2' })
  expect(log).toContain('Planning again')
  expect(await liveData(t, `configmap/settings -n ${namespace}`)).toEqual({ v: '2' })
  expect(await t.get(`configmap/removed -n ${namespace}`)).toBeUndefined()
})

scenario(
  'a restart that may only read Secrets waits, and then runs without the lock',
  async (t) => {
    await t.given(app(1), RELEASE)
    const kubeconfig = await t.kubeconfigFor([
      { apiGroups: ['', 'apps'], resources: ['*'], verbs: ['get', 'list', 'watch'] },
      { apiGroups: ['apps'], resources: ['deployments'], verbs: ['patch'] },
    ])
    const proxy = await pauseWrite(t, isWriteTo('/settings'))
    const holder = startVersion(t, 1, {}, proxy)
    await proxy.paused()
    const restart = t.start(app(1), { ...RELEASE, mode: 'restart' }, { kubeconfig })
    await waitForLog(t, restart, WAITING)

    proxy.resume()

    const { outputs, log } = await restart.done
    expect((await holder.done).outputs.phase).toBe('Completed')
    expect(outputs).toMatchObject({ status: 'Completed', changed: 'true' })
    expect(log).toContain('release shop could not be locked')
  },
)

scenario('without permission to delete the lock, the next run does not wait', async (t) => {
  const kubeconfig = await t.kubeconfigFor([
    { apiGroups: [''], resources: ['configmaps', 'secrets'], verbs: ['get', 'create', 'patch'] },
  ])
  await t.given(version(1), RELEASE, { kubeconfig })

  const run = await t.given(version(2), RELEASE, { kubeconfig })

  expect(run.outputs.status).toBe('Completed')
  expect(run.log).not.toContain(WAITING)
})

scenario('a renewal that fails is repeated without being logged or counted', async (t) => {
  let renewals = 0
  const { kubeconfig } = await t.faultProxy((request) =>
    isLockRequest(request) && request.method === 'PATCH' && ++renewals === 1
      ? UNAVAILABLE
      : undefined,
  )
  const holder = await startHolder(t, { kubeconfig })
  await t.until(async () => renewals >= 2)
  holder.child.kill('SIGINT')

  const { log, outputs } = await holder.done
  expect(log).not.toContain('needed retries')
  expect(outputs['retry-count']).toBe('0')
})

scenario('the lock is released although the first two attempts hang', async (t) => {
  const proxy = await t.faultProxy(failFirst(2, ({ method }) => method === 'DELETE', 'hang'))

  await t.given(configMap({}), RELEASE, proxy)

  expect(proxy.requests.filter(({ fault }) => fault)).toHaveLength(2)
  expect(await liveNames(t, 'secrets')).not.toContain(LOCK_NAME)
})
