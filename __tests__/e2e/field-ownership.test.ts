// Server-side apply field ownership: adopting objects from kubectl, conflicts, and autoscaled replicas.
import { expect } from '@jest/globals'
import {
  app,
  autoscaler,
  configMap,
  errorsOf,
  failingDeploy,
  lineOf,
  liveData,
  liveSpec,
  resultsOf,
  scenario,
  secret,
  service,
  type TestContext,
  warningsOf,
  widgetCrd,
  writesOf,
} from './support/index.js'

const liveContainer = async (t: TestContext) =>
  (await t.get('deployment/web')).spec.template.spec.containers[0]
const RECREATE = { spec: 'strategy: {type: Recreate}' }

for (const flags of [[], ['--server-side']]) {
  scenario(
    `fields dropped from the manifest since ${['kubectl apply', ...flags].join(' ')} are removed`,
    async (t) => {
      const probe = 'livenessProbe: {tcpSocket: {port: 80}}\nenv: [{name: GONE, value: a}]'
      const old = configMap({ a: '1', gone: '1' }) + secret({ a: 'kept', gone: 'lost' })
      await t.apply(old + app(1, { container: probe }), ...flags)

      const run = await t.given(
        configMap({ a: '1' }) +
          secret({ a: 'kept' }) +
          app(1, { container: 'livenessProbe: {httpGet: {port: 80}}' }),
      )

      expect(Object.values(resultsOf(run))).toEqual(Array(3).fill('Configured Ready'))
      expect(warningsOf(run)).toEqual([])
      expect(await liveData(t)).toEqual({ a: '1' })
      expect(await liveData(t, 'secret/keys')).toEqual({ a: btoa('kept') })
      const { env, livenessProbe } = await liveContainer(t)
      expect([env, livenessProbe.tcpSocket]).toEqual([undefined, undefined])
    },
  )
}

scenario(
  'adopting objects from the same manifest changes nothing, and happens only once',
  async (t) => {
    const manifest = app(1) + service({ type: 'NodePort' }) + secret({ a: 'kept' })
    await t.apply(manifest)
    const before = await t.get('service/web')

    const run = await t.given(manifest)

    expect(run.outputs).toMatchObject({ status: 'Completed', changed: 'false' })
    expect((await t.get('replicasets')).items).toHaveLength(1)
    expect((await t.get('service/web')).spec).toEqual(before.spec)
    const { kubeconfig, requests } = await t.faultProxy()
    await t.given(manifest, {}, { kubeconfig })
    expect(writesOf(requests)).toEqual([])
  },
)

scenario('a default value left by kubectl apply is kept, so that no rollout starts', async (t) => {
  await t.apply(app(1, { image: 'lab.test/app:latest' }))
  await t.apply(app(1))

  const run = await t.given(app(1))

  expect((await liveContainer(t)).imagePullPolicy).toBe('Always')
  expect(resultsOf(run)).toEqual({ 'Deployment/web': 'Unchanged Ready' })
})

scenario(
  'an object without managedFields loses only the fields that kubectl had applied',
  async (t) => {
    await t.apply(configMap({ a: '1', gone: '1' }))
    await t.kubectl('patch configmap/settings -p {"data":{"theirs":"1"}}')
    await t.kubectl('patch configmap/settings --type merge -p {"metadata":{"managedFields":[{}]}}')

    const run = await t.given(configMap({ a: '2' }))

    expect(warningsOf(run)).toEqual([
      'data.theirs is not in the manifest, and stays: it is owned by before-first-apply',
    ])
    expect(await liveData(t)).toEqual({ a: '2', theirs: '1' })
  },
)

scenario(
  "a clash with another manager's field is a conflict, not an invalid manifest",
  async (t) => {
    const serviceOnPort = (port: number) => service({ ports: [{ name: 'http', port }] })
    await t.kubectl('create -f - --field-manager=portal', serviceOnPort(80))

    const run = await t.deploy(serviceOnPort(81))

    expect(errorsOf(run)).toMatchObject([
      {
        reason: 'FieldConflict',
        message:
          'it conflicts with spec.ports[port=80,protocol="TCP"], which is not in the manifest and was set by portal',
      },
    ])
  },
)

scenario('a rollback after adoption restores what kubectl had applied', async (t) => {
  await t.apply(
    configMap({ a: '1', gone: '1' }) +
      secret({ gone: 'lost' }) +
      app(1, { container: 'args: [x]' }),
  )
  const before = await liveSpec(t)

  const run = await failingDeploy(t, configMap({ a: '2' }) + secret({ b: 'added' }) + app(2))

  expect(run.outputs.rollback).toBe('Succeeded')
  expect(await liveData(t)).toEqual({ a: '1', gone: '1' })
  expect(await liveData(t, 'secret/keys')).toEqual({ gone: btoa('lost') })
  expect(await liveSpec(t)).toEqual(before)
})

scenario('a key that is dropped from stringData is removed from the Secret', async (t) => {
  await t.given(secret({ a: 'kept', gone: 'lost' }))
  await t.given(secret({ a: 'kept' }))

  expect(await liveData(t, 'secret/keys')).toEqual({ a: btoa('kept') })
})

scenario(
  "kubectl's edits are taken over with a warning, unless force-conflicts is never",
  async (t) => {
    await t.given(app(1))
    await t.kubectl('set image deployment/web app=lab.test/app:hotfix')
    await t.kubectl('label deployment/web team=shop')
    const field = 'spec.template.spec.containers[name="app"].image'

    const rejected = await t.deploy(app(2), { 'force-conflicts': 'never' })
    expect(errorsOf(rejected)).toMatchObject([
      { reason: 'FieldConflict', message: `would change ${field}, owned by kubectl-set` },
    ])
    expect((await liveContainer(t)).image).toBe('lab.test/app:hotfix')

    const run = await t.given(app(2))
    expect(warningsOf(run)).toEqual([
      `takes ${field} over from kubectl-set`,
      'metadata.labels.team is not in the manifest, and stays: it is owned by kubectl-label',
    ])
    expect(run.annotations).toMatchObject([
      { line: lineOf(app(2), /image:/) },
      { line: lineOf(app(2), /^metadata:/) },
    ])
    expect((await t.get('deployment/web')).metadata.labels).toEqual({ team: 'shop' })
  },
)

scenario(
  'a field added by a later kubectl apply is removed, unless force-conflicts is never',
  async (t) => {
    await t.given(configMap({ a: '1' }))
    await t.apply(configMap({ a: '1', added: '1' }))

    await t.given(configMap({ a: '1' }), { 'force-conflicts': 'never' })
    expect(await liveData(t)).toEqual({ a: '1', added: '1' })

    const run = await t.given(configMap({ a: '1' }))
    expect(warningsOf(run)).toEqual(['removes data.added, added by kubectl apply'])
    expect(await liveData(t)).toEqual({ a: '1' })
  },
)

scenario("another tool's field is a conflict, unless force-conflicts is always", async (t) => {
  await t.apply(configMap({ a: '1', theirs: '1' }), '--server-side', '--field-manager=helm')

  const rejected = await t.deploy(configMap({ a: '2' }) + secret({ a: 'kept' }))
  expect(rejected.outputs).toMatchObject({ 'failure-reason': 'FieldConflict', changed: 'false' })
  expect(rejected.log).toMatch(/data\.a, owned by helm[^]*force-conflicts: always/)

  const forced = await t.given(configMap({ a: '2' }), { 'force-conflicts': 'always' })
  expect(warningsOf(forced)).toEqual([
    'takes data.a over from helm',
    'removes data.theirs, added by helm',
  ])
  expect(await liveData(t)).toEqual({ a: '2' })
})

const CREATION_METHODS: Record<string, (t: TestContext) => Promise<unknown>> = {
  'a deploy': (t) => t.given(app(1)),
  'kubectl apply': (t) => t.apply(app(1)),
  'kubectl create': (t) => t.kubectl('create -f -', app(1)),
}
for (const [creationMethod, create] of Object.entries(CREATION_METHODS)) {
  scenario(
    `switching to Recreate works after ${creationMethod}, and can be rolled back`,
    async (t) => {
      await create(t)
      const before = await liveSpec(t)

      expect((await failingDeploy(t, app(1, RECREATE))).outputs.rollback).toBe('Succeeded')
      expect(await liveSpec(t)).toEqual(before)

      await t.given(app(1, RECREATE))
      expect((await liveSpec(t)).strategy).toEqual({ type: 'Recreate' })
    },
  )
}

scenario('changing a strategy that another tool owns is rejected before any write', async (t) => {
  await t.kubectl('create -f - --field-manager=helm', app(1))
  const { kubeconfig, requests } = await t.faultProxy()

  const run = await t.deploy(app(1, RECREATE), {}, { kubeconfig })

  expect(run.outputs['failure-message']).toContain('spec.strategy.type, owned by helm')
  expect(writesOf(requests)).toEqual([])
})

scenario(
  'an autoscaled replica count is kept when the workload is updated or recreated',
  async (t) => {
    const oneReplica = { spec: 'replicas: 1' }
    await t.given(app(1, oneReplica))
    await t.apply(autoscaler(2))
    await t.until(async () => (await liveSpec(t)).replicas === 2)
    // The autoscaler would correct a wrong replica count, so check the request bodies instead.
    const { kubeconfig, requests } = await t.faultProxy()

    await t.given(app(2, oneReplica), {}, { kubeconfig })
    const annotations = { 'kube-rollout/recreate': 'always' }
    await t.given(app(3, { ...oneReplica, annotations }), {}, { kubeconfig })

    const sent = requests.filter(({ isWrite, method }) => isWrite && method === 'PATCH')
    expect(sent.map(({ body }) => JSON.parse(body).spec.replicas)).toEqual([undefined, 2])
  },
)

scenario(
  'handing the replica count over to an autoscaler does not scale the workload',
  async (t) => {
    await t.given(app(1, { spec: 'replicas: 3' }))

    expect((await failingDeploy(t, app(2) + autoscaler(1))).outputs.rollback).toBe('Succeeded')
    expect((await liveSpec(t)).replicas).toBe(3)
    await t.given(app(1) + autoscaler(1))
    expect((await liveSpec(t)).replicas).toBe(3)
  },
)

scenario(
  "an operator that normalizes its resource's spec does not supersede the deploy",
  async (t) => {
    const { definition, widget, name } = widgetCrd(t)
    await t.given(definition)
    const readyRule = { 'kube-rollout/ready-when': 'has(spec.tuning.size)' }
    const running = t.start(widget({ every: '1h', debug: false, tuning: {} }, readyRule))
    await t.until(() => t.get(`${name}/w`))
    t.defer(() => t.kubectl(`patch ${name}/w --type merge -p {"metadata":{"finalizers":null}}`))

    const spec = { every: '1h0m0s', debug: null, tuning: { size: 1 } }
    const operatorPatch = JSON.stringify({ metadata: { finalizers: ['lab.test/operator'] }, spec })
    await t.kubectl(`patch ${name}/w --type merge --field-manager=operator -p ${operatorPatch}`)

    expect((await running.done).outputs.phase).toBe('Completed')
  },
)
