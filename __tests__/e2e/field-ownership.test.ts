import { expect } from '@jest/globals'
import {
  app,
  autoscaler,
  dataOf,
  errorsOf,
  failingDeploy,
  resultsOf,
  service,
  warningsOf,
  widgets,
  writesOf,
} from './support/applying.js'
import { configMap, lineOf, scenario, secret, type Stage } from './support/index.js'

const containerOf = async (t: Stage) =>
  (await t.get('deployment/web')).spec.template.spec.containers[0]
const specOf = async (t: Stage) => (await t.get('deployment/web')).spec
const RECREATE = { spec: 'strategy: {type: Recreate}' }

for (const flags of [[], ['--server-side']]) {
  scenario(
    `what the file has dropped since ${['kubectl apply', ...flags].join(' ')} goes`,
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
      expect(await dataOf(t)).toEqual({ a: '1' })
      expect(await dataOf(t, 'secret/keys')).toEqual({ a: btoa('kept') })
      const { env, livenessProbe } = await containerOf(t)
      expect([env, livenessProbe.tcpSocket]).toEqual([undefined, undefined])
    },
  )
}

scenario('adopting the same file changes nothing, and is done once', async (t) => {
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
})

scenario('a default that kubectl has left behind is kept, so that nothing rolls', async (t) => {
  await t.apply(app(1, { image: 'lab.test/app:latest' }))
  await t.apply(app(1))

  const run = await t.given(app(1))

  expect((await containerOf(t)).imagePullPolicy).toBe('Always')
  expect(resultsOf(run)).toEqual({ 'Deployment/web': 'Unchanged Ready' })
})

scenario('an object from before field managers loses only what its file had', async (t) => {
  await t.apply(configMap({ a: '1', gone: '1' }))
  await t.kubectl('patch configmap/settings -p {"data":{"theirs":"1"}}')
  await t.kubectl('patch configmap/settings --type merge -p {"metadata":{"managedFields":[{}]}}')

  // The server begins to track its fields with the first of these.
  await t.given(configMap({ a: '2' }))
  await t.given(configMap({ a: '2' }))

  expect(await dataOf(t)).toEqual({ a: '2', theirs: '1' })
})

scenario("a clash with another's field is not blamed on the manifest", async (t) => {
  const serving = (port: number) => service({ ports: [{ name: 'http', port }] })
  await t.kubectl('create -f -', serving(80))

  const run = await t.deploy(serving(81))

  expect(errorsOf(run)).toMatchObject([
    { reason: 'FieldConflict', message: expect.stringContaining('set by kubectl-create') },
  ])
})

scenario('a failed adoption gives back what kubectl had applied', async (t) => {
  await t.apply(
    configMap({ a: '1', gone: '1' }) +
      secret({ gone: 'lost' }) +
      app(1, { container: 'args: [x]' }),
  )
  const before = await specOf(t)

  const run = await failingDeploy(t, configMap({ a: '2' }) + secret({ b: 'added' }) + app(2))

  expect(run.outputs.rollback).toBe('Succeeded')
  expect(await dataOf(t)).toEqual({ a: '1', gone: '1' })
  expect(await dataOf(t, 'secret/keys')).toEqual({ gone: btoa('lost') })
  expect(await specOf(t)).toEqual(before)
})

scenario('a key that leaves stringData goes', async (t) => {
  await t.given(secret({ a: 'kept', gone: 'lost' }))
  await t.given(secret({ a: 'kept' }))

  expect(await dataOf(t, 'secret/keys')).toEqual({ a: btoa('kept') })
})

scenario("kubectl's edits are taken over with a warning, unless that is forbidden", async (t) => {
  await t.given(app(1))
  await t.kubectl('set image deployment/web app=lab.test/app:hotfix')
  await t.kubectl('label deployment/web team=shop')
  const field = 'spec.template.spec.containers[name="app"].image'

  const refused = await t.deploy(app(2), { 'force-conflicts': 'never' })
  expect(errorsOf(refused)).toMatchObject([
    { reason: 'FieldConflict', message: `would change ${field}, owned by kubectl-set` },
  ])
  expect((await containerOf(t)).image).toBe('lab.test/app:hotfix')

  const run = await t.given(app(2))
  expect(warningsOf(run)).toEqual([`takes ${field} over from kubectl-set`])
  expect(run.annotations).toMatchObject([{ line: lineOf(app(2), /image:/) }])
  expect((await t.get('deployment/web')).metadata.labels).toEqual({ team: 'shop' })
})

scenario('what a later kubectl apply has added goes with a warning, or stays', async (t) => {
  await t.given(configMap({ a: '1' }))
  await t.apply(configMap({ a: '1', added: '1' }))

  await t.given(configMap({ a: '1' }), { 'force-conflicts': 'never' })
  expect(await dataOf(t)).toEqual({ a: '1', added: '1' })

  const run = await t.given(configMap({ a: '1' }))
  expect(warningsOf(run)).toEqual(['removes data.added, added by kubectl apply'])
  expect(await dataOf(t)).toEqual({ a: '1' })
})

scenario("another tool's field is a conflict, until it is forced", async (t) => {
  await t.apply(configMap({ a: '1', theirs: '1' }), '--server-side', '--field-manager=helm')

  const refused = await t.deploy(configMap({ a: '2' }) + secret({ a: 'kept' }))
  expect(refused.outputs).toMatchObject({ 'failure-reason': 'FieldConflict', changed: 'false' })
  expect(refused.log).toMatch(/data\.a, owned by helm[^]*force-conflicts: always/)

  await t.given(configMap({ a: '2' }), { 'force-conflicts': 'always' })
  expect(await dataOf(t)).toEqual({ a: '2', theirs: '1' })
})

const PASTS: Record<string, (t: Stage) => Promise<unknown>> = {
  'a deploy': (t) => t.given(app(1)),
  'kubectl apply': (t) => t.apply(app(1)),
  'kubectl create': (t) => t.kubectl('create -f -', app(1)),
}
for (const [past, arrange] of Object.entries(PASTS)) {
  scenario(`a switch to Recreate works after ${past}, and so does undoing it`, async (t) => {
    await arrange(t)
    const before = await specOf(t)

    expect((await failingDeploy(t, app(1, RECREATE))).outputs.rollback).toBe('Succeeded')
    expect(await specOf(t)).toEqual(before)

    await t.given(app(1, RECREATE))
    expect((await specOf(t)).strategy).toEqual({ type: 'Recreate' })
  })
}

scenario("a switch of another tool's strategy is refused before any write", async (t) => {
  await t.kubectl('create -f - --field-manager=helm', app(1))
  const { kubeconfig, requests } = await t.faultProxy()

  const run = await t.deploy(app(1, RECREATE), {}, { kubeconfig })

  expect(run.outputs['failure-message']).toContain('spec.strategy.type, owned by helm')
  expect(writesOf(requests)).toEqual([])
})

scenario('an autoscaled count is kept by a deploy, and by a recreation', async (t) => {
  const one = { spec: 'replicas: 1' }
  await t.given(app(1, one))
  await t.apply(autoscaler(2))
  await t.until(async () => (await specOf(t)).replicas === 2)
  // The autoscaler would mend the count, so look at what is sent.
  const { kubeconfig, requests } = await t.faultProxy()

  await t.given(app(2, one), {}, { kubeconfig })
  const annotations = { 'kube-rollout/recreate': 'always' }
  await t.given(app(3, { ...one, annotations }), {}, { kubeconfig })

  const sent = requests.filter(({ isWrite, method }) => isWrite && method === 'PATCH')
  expect(sent.map(({ body }) => JSON.parse(body).spec.replicas)).toEqual([undefined, 2])
})

scenario('handing the count to an autoscaler does not scale the workload', async (t) => {
  await t.given(app(1, { spec: 'replicas: 3' }))

  expect((await failingDeploy(t, app(2) + autoscaler(1))).outputs.rollback).toBe('Succeeded')
  expect((await specOf(t)).replicas).toBe(3)
  await t.given(app(1) + autoscaler(1))
  expect((await specOf(t)).replicas).toBe(3)
})

scenario("an operator's way of saving its resource is no newer change", async (t) => {
  const { definition, widget, name } = widgets(t)
  await t.given(definition)
  const ready = { 'kube-rollout/ready-when': 'has(spec.tuning.size)' }
  const running = t.start(widget({ every: '1h', debug: false, tuning: {} }, ready))
  await t.until(() => t.get(`${name}/w`))
  t.defer(() => t.kubectl(`patch ${name}/w --type merge -p {"metadata":{"finalizers":null}}`))

  const spec = { every: '1h0m0s', debug: null, tuning: { size: 1 } }
  const saved = JSON.stringify({ metadata: { finalizers: ['lab.test/operator'] }, spec })
  await t.kubectl(`patch ${name}/w --type merge --field-manager=operator -p ${saved}`)

  expect((await running.done).outputs.phase).toBe('Completed')
})
