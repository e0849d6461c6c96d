// How canary and blue-green deploys start their candidates, move traffic, and clean up.
import { expect } from '@jest/globals'
import { isKubernetesAtLeast } from '../../lab/kubernetes-version.mjs'
import {
  annotatedLine,
  app,
  configMap,
  coreObject,
  deployment,
  failFirst,
  httpRoute,
  job,
  liveData,
  liveImage,
  liveSpec,
  pauseDeploy,
  QUICK_BLUE_GREEN,
  QUICK_CANARY,
  RELEASE,
  resultsOf,
  scenario,
  secret,
  service,
  shareOf,
  shell,
  startRequests,
  type TestContext,
  useTraffic,
  webApp,
  WORK_CHECK,
  type WorkloadOptions,
} from './support/index.js'

const QUICK_CHECK = `${WORK_CHECK.trimEnd()}\n  interval: 200ms\n`

/** A Service and a Deployment whose pods run nothing. */
const virtualApp = (version: number, options: WorkloadOptions = {}) =>
  service() + app(version, options)

async function candidateObjects(t: TestContext): Promise<string[]> {
  const { items } = await t.get(
    'deployments,services,configmaps,secrets -l kube-rollout/candidate-id',
  )
  return items.map(({ kind }: { kind: string }) => kind)
}

const selectorOf = async (t: TestContext) => (await liveSpec(t, 'service/web')).selector

scenario(
  'a canary that fails its check gets no request, and leaves the live config alone',
  async (t) => {
    await t.given(webApp({ drainSeconds: 0 }), RELEASE)
    const requests = await startRequests(t)

    const run = await t.deploy(webApp({ drainSeconds: 0, colour: 'broken' }), {
      ...QUICK_CANARY,
      checks: QUICK_CHECK,
    })

    expect(run.outputs).toMatchObject({ 'failure-reason': 'CheckFailed', rollback: 'Succeeded' })
    expect(run.log.trimEnd().split('\n').slice(-3)).toEqual([
      'Now live: Deployment/web has lab.test/app:1 (revision 1), with 1 of 1 pod available.',
      'The candidate was removed, and the stable version serves alone. It passes 1 http check.',
      expect.stringMatching(/^The canary \w+ was stopped before its first step.$/),
    ])
    expect(shareOf(await requests.next(10), '1')).toBe(1)
    expect(requests.failures()).toEqual([])
    expect(await liveData(t, 'configmap/web-settings')).toEqual({ colour: 'blue' })
    expect(await candidateObjects(t)).toEqual([])
  },
)

scenario(
  'an earlier Job runs once with the new config, and later deploys leave it alone',
  async (t) => {
    const readsKeys = 'envFrom: [{secretRef: {name: keys}}]'
    const manifest = (version: number) =>
      secret({ KEY: `key-number-${version}` }) + virtualApp(version, { container: readsKeys })
    const migration = job({
      annotations: { 'kube-rollout/stage': '-1' },
      container: `${shell('test $KEY = key-number-2')}\n${readsKeys}`,
      spec: 'backoffLimit: 0',
    })
    const inputs = { ...QUICK_CANARY, settle: '0s' }
    await t.given(manifest(1), inputs)

    const run = await t.deploy(manifest(2) + migration, inputs)

    expect(resultsOf(run)).toEqual({
      'Secret/keys': 'Configured Ready',
      'Service/web': 'Unchanged Ready',
      'Deployment/web': 'Configured Ready',
      'Job/migrate': 'Created Ready',
    })
    expect(await candidateObjects(t)).toEqual([])
    const again = await t.deploy(manifest(2) + migration, inputs)
    expect(again.outputs).toMatchObject({ phase: 'Completed', changed: 'false' })
  },
)

scenario('one failing candidate withdraws all of them, and no Deployment is updated', async (t) => {
  const exempt = { name: 'queue', annotations: { 'kube-rollout/strategy': 'rolling' } }
  const others = (version: number) => virtualApp(version) + app(version, exempt)
  await t.given(others(1) + deployment({ name: 'api' }), RELEASE)

  const run = await t.deploy(
    others(2) + deployment({ name: 'api', image: 'lab.test/app:missing' }),
    QUICK_CANARY,
  )

  expect(run.outputs).toMatchObject({ 'failure-reason': 'ImagePullFailed', rollback: 'Succeeded' })
  for (const name of ['web', 'api', 'queue']) {
    expect(await liveImage(t, `deployment/${name}`)).toBe('lab.test/app:1')
  }
  expect(await candidateObjects(t)).toEqual([])
})

async function candidateLifecycle(t: TestContext): Promise<object | undefined> {
  const [candidate] = (await t.get('deployments -l kube-rollout/candidate-id')).items
  return candidate.spec.template.spec.containers[0].lifecycle
}

scenario('a candidate sleeps before it stops, if the cluster has such a hook', async (t) => {
  await t.given(virtualApp(1), RELEASE)

  await pauseDeploy(t, virtualApp(2))

  expect(await candidateLifecycle(t)).toEqual(
    isKubernetesAtLeast('1.30') ? { preStop: { sleep: { seconds: 5 } } } : undefined,
  )
})

scenario('a candidate whose dry run is deferred gets no hook that the cluster lacks', async (t) => {
  const quota = coreObject('ResourceQuota', 'limits', { spec: { hard: { secrets: '99' } } })
  await t.given(virtualApp(1), RELEASE)
  const refuseOnce = failFirst(
    1,
    ({ isDryRun, path }) => isDryRun && path.endsWith('/deployments/web'),
    { code: 403, message: 'exceeded quota: limits' },
  )
  // The proxy answers as Kubernetes 1.29 does, so that newer labs test this too.
  const message = 'containers[0].lifecycle.preStop: Required value: must specify a handler type'
  const proxy = await t.faultProxy((request) =>
    isKubernetesAtLeast('1.30') && request.body.includes('"preStop"')
      ? { code: 422, reason: 'Invalid', message }
      : refuseOnce(request),
  )

  await pauseDeploy(t, quota + virtualApp(2), QUICK_CANARY, proxy)

  expect(proxy.requests.map(({ fault }) => fault)).toContainEqual(
    expect.objectContaining({ code: 403 }),
  )
  expect(await candidateLifecycle(t)).toBeUndefined()
})

scenario('a Deployment that cannot run twice is refused before any write', async (t) => {
  const manifest = (version: number) =>
    configMap({ version: String(version) }) +
    virtualApp(version, { spec: 'strategy: {type: Recreate}' })
  await t.given(manifest(1), RELEASE)

  const run = await t.deploy(manifest(2), QUICK_CANARY)

  expect(run.outputs).toMatchObject({ 'failure-reason': 'InvalidManifest', changed: 'false' })
  expect(annotatedLine(run, manifest(2), 'web')).toBe('strategy: {type: Recreate}')
  expect(run.stdout).toContain('kube-rollout/strategy: rolling')
})

scenario('a plan shows the real share of each step, from the live replica count', async (t) => {
  await t.given(virtualApp(1), RELEASE)
  await t.kubectl('scale deployment/web --replicas 4')

  const run = await t.deploy(virtualApp(2), { ...QUICK_CANARY, mode: 'plan', steps: '10%, 50%' })

  expect(run.stdout).toMatch(/1\. Send 20% to 1 new pod .*\n.*2\. Send 50% to 4 new pods/)
  expect(await candidateObjects(t)).toEqual([])
})

scenario(
  'a weighted route and its Service are restored if someone restarts the stable pods',
  async (t) => {
    await useTraffic(t)
    const manifest = (version: number) => virtualApp(version) + httpRoute(t.namespace)
    const backends = async () => (await liveSpec(t, 'httproute/web')).rules[0].backendRefs
    await t.given(manifest(1), RELEASE)
    const original = await backends()
    const running = t.start(manifest(2), { ...QUICK_CANARY, hold: '60s', steps: '7%' })
    await t.until(async () => (await backends()).length === 2)
    expect(await backends()).toMatchObject([{ name: 'web', weight: 93 }, { weight: 7 }])
    expect(await selectorOf(t)).toHaveProperty('pod-template-hash')

    await t.kubectl('rollout restart deployment/web')

    expect((await running.done).outputs['failure-reason']).toBe('Superseded')
    expect(await backends()).toEqual(original)
    expect(await selectorOf(t)).toEqual({ app: 'web' })
    expect(await candidateObjects(t)).toEqual([])
  },
)

scenario('blue-green switches the Service, and gives it back after promotion', async (t) => {
  await t.given(virtualApp(1, { spec: 'replicas: 2' }), RELEASE)
  const running = t.start(virtualApp(2, { spec: 'replicas: 2' }), QUICK_BLUE_GREEN)

  const green = await t.until(async () => (await selectorOf(t))['kube-rollout/candidate'])
  expect((await t.get(`deployment/${green}`)).status.readyReplicas).toBe(2)

  expect((await running.done).outputs.phase).toBe('Completed')
  expect(await liveImage(t)).toBe('lab.test/app:2')
  expect(await selectorOf(t)).toEqual({ app: 'web' })
  expect(await candidateObjects(t)).toEqual([])
})

scenario('with `rollback: never`, a candidate that fails stays, out of traffic', async (t) => {
  await t.given(virtualApp(1), RELEASE)

  const run = await t.deploy(virtualApp(2), {
    ...QUICK_BLUE_GREEN,
    checks: '- run: exit 1',
    rollback: 'never',
  })

  expect(run.outputs).toMatchObject({ 'failure-reason': 'CheckFailed', rollback: 'None' })
  expect(await selectorOf(t)).toEqual({ app: 'web' })
  const [candidate] = (await t.get('deployments -l kube-rollout/candidate-id')).items
  expect(candidate.spec).toMatchObject({
    replicas: 1,
    template: { spec: { readinessGates: [{ conditionType: 'kube-rollout/receives-traffic' }] } },
  })
})

scenario('a promoted candidate is removed although a cancel interrupts its deletion', async (t) => {
  await t.given(virtualApp(1), RELEASE)
  let isInterrupted = false
  const { kubeconfig } = await t.faultProxy(({ method, path }) => {
    if (isInterrupted || method !== 'DELETE' || !path.includes('/deployments/')) return undefined
    isInterrupted = run.child.kill('SIGINT')
    return 'hang'
  })

  const run = t.start(virtualApp(2), QUICK_BLUE_GREEN, { kubeconfig })

  expect((await run.done).outputs).toMatchObject({ phase: 'Cancelled', 'error-count': '1' })
  expect(await candidateObjects(t)).toEqual([])
  expect(await liveImage(t)).toBe('lab.test/app:2')
})
