// Controllers and autoscalers keep what they have written.
import { expect } from '@jest/globals'
import {
  app,
  autoscaler,
  coreObject,
  errorsOf,
  failingDeploy,
  jsonDocument,
  liveData,
  liveImage,
  liveSpec,
  patchAs,
  scaleAs,
  scenario,
  service,
  type TestContext,
  warningsOf,
  writesOf,
} from './support/index.js'

const HASH = { 'rollouts-pod-template-hash': 'abc' }
const selecting = (selector: object) => service({ selector })
const selectorOf = async (t: TestContext) => (await liveSpec(t, 'service/web')).selector
const pinSelector = (t: TestContext, selector: object = HASH) =>
  patchAs(t, 'rollouts-controller', 'service/web', { spec: { selector } })
/** Without them, each deploy would warn that its Service selects nothing. */
function createSelectedWorkloads(t: TestContext) {
  const workloads = ['web', 'shop'].map((name) =>
    app(1, { name, replicas: 0 }).replaceAll(
      `{app: ${name}}`,
      `{app: ${name}, tier: front, zone: a}`,
    ),
  )
  return t.apply(workloads.join(''))
}

const replicas = (count: number, version = 1) => app(version, { spec: `replicas: ${count}` })

scenario(
  "an addition to a selector is kept, while the manifest's own keys come and go",
  async (t) => {
    await createSelectedWorkloads(t)
    await t.given(selecting({ app: 'web', tier: 'front' }))
    await pinSelector(t)

    for (const selector of [
      { app: 'web', tier: 'front' },
      { app: 'shop', zone: 'a' },
      { app: 'shop' },
    ]) {
      const run = await t.given(selecting(selector), { 'force-conflicts': 'never' })
      expect([await selectorOf(t), warningsOf(run)]).toEqual([{ ...selector, ...HASH }, []])
    }

    const { kubeconfig, requests } = await t.faultProxy()
    await t.given(selecting({ app: 'shop' }), {}, { kubeconfig })
    expect(writesOf(requests)).toEqual([])
  },
)

scenario("a controller's change to one of the manifest's keys is still a conflict", async (t) => {
  await t.given(service())
  await pinSelector(t, { app: 'other', ...HASH })

  expect(errorsOf(await t.deploy(service()))).toMatchObject([
    {
      reason: 'FieldConflict',
      message: 'would change spec.selector, owned by rollouts-controller',
    },
  ])
})

scenario(
  'values that may be left from before the first deploy are kept, and named until they are gone',
  async (t) => {
    await createSelectedWorkloads(t)
    await t.kubectl('create -f -', service())
    await pinSelector(t)
    const warning =
      'spec.selector has values that are not in the manifest, and they stay: they may have been added by'

    expect(warningsOf(await t.given(selecting({ app: 'web' })))).toEqual([
      `${warning} rollouts-controller`,
    ])
    await t.given(selecting({ app: 'shop' }))
    expect(warningsOf(await t.given(selecting({ app: 'shop' })))).toEqual([
      `${warning} a controller`,
    ])
    expect(await selectorOf(t)).toEqual({ app: 'shop', ...HASH })

    await pinSelector(t, { 'rollouts-pod-template-hash': 'def' })
    expect(warningsOf(await t.given(selecting({ app: 'shop' })))).toEqual([])
  },
)

scenario('an addition to a list keeps its position, so that it replaces no pod', async (t) => {
  const tolerating = (key: string) =>
    app(1, { spec: 'replicas: 0', pod: `tolerations: [{key: ${key}}]` })
  await t.given(tolerating('gpu'))
  const path = '/spec/template/spec/tolerations/0'
  await patchAs(t, 'placement', 'deployment/web', [{ op: 'add', path, value: { key: 'spot' } }])

  expect((await t.given(tolerating('gpu'))).outputs.changed).toBe('false')
  await t.given(tolerating('arm'))

  expect((await liveSpec(t)).template.spec.tolerations).toEqual([{ key: 'spot' }, { key: 'arm' }])
})

scenario(
  'an addition during the deploy does not cancel its rollback, and outlives it',
  async (t) => {
    await t.given(service())
    await pinSelector(t)
    const newHash = { 'rollouts-pod-template-hash': 'def' }

    const run = await failingDeploy(t, selecting({ app: 'shop' }), () => pinSelector(t, newHash))

    expect([run.outputs.rollback, await selectorOf(t)]).toEqual([
      'Succeeded',
      { app: 'web', ...newHash },
    ])
    expect((await t.given(service())).outputs.changed).toBe('false')
  },
)

scenario('placeholders do not overwrite what controllers have filled in', async (t) => {
  const trigger = { fieldPath: 'spec.template.spec.containers[?(@.name=="app")].image' }
  const annotations = { 'image.openshift.io/triggers': JSON.stringify([trigger]) }
  const aggregationRule = {
    clusterRoleSelectors: [
      { matchLabels: { 'rbac.authorization.k8s.io/aggregate-to-view': 'true' } },
    ],
  }
  const role = {
    apiVersion: 'rbac.authorization.k8s.io/v1',
    kind: 'ClusterRole',
    metadata: { name: t.namespace },
    aggregationRule,
    rules: [],
  }
  const manifest =
    coreObject('Secret', 'tls', {
      data: { 'tls.crt': '', 'tls.key': 'Cg==' },
    }) +
    app(1, { spec: 'replicas: 0', annotations }) +
    jsonDocument(role)
  t.defer(() => t.kubectl(`delete clusterrole ${t.namespace} --ignore-not-found`))
  await t.given(manifest)
  const data = { 'tls.crt': btoa('certificate'), 'tls.key': btoa('private key') }
  await patchAs(t, 'issuer', 'secret/tls', { data })
  const path = '/spec/template/spec/containers/0/image'
  await patchAs(t, 'openshift', 'deployment/web', [
    { op: 'replace', path, value: 'lab.test/app:built' },
  ])
  await t.until(async () => (await t.get(`clusterrole/${t.namespace}`)).rules?.length)

  for (const inputs of [{}, { 'force-conflicts': 'always' }, { mode: 'watch', strict: 'true' }]) {
    const run = await t.given(manifest, inputs)
    expect([run.outputs.changed, warningsOf(run)]).toEqual(['false', []])
  }
  expect([await liveData(t, 'secret/tls'), await liveImage(t)]).toEqual([
    data,
    'lab.test/app:built',
  ])
})

scenario("KEDA's zero is kept, and a person's is not", async (t) => {
  await t.given(replicas(2) + autoscaler(1))
  await scaleAs(t, 'keda', 0)
  await t.kubectl('label hpa/web scaledobject.keda.sh/name=web --field-manager=keda')

  await t.given(replicas(2, 2))
  expect((await liveSpec(t)).replicas).toBe(0)

  await t.kubectl('label hpa/web scaledobject.keda.sh/name-')
  await t.given(replicas(2, 2))
  expect((await liveSpec(t)).replicas).toBe(2)
})

scenario('the count of an autoscaler that has gone is no conflict', async (t) => {
  await t.given(replicas(1))
  await scaleAs(t, 'k3s', 3)

  await t.given(replicas(1), { 'force-conflicts': 'never' })

  expect((await liveSpec(t)).replicas).toBe(1)
})

scenario("the deploy that prunes an autoscaler ends with the manifest's count", async (t) => {
  const release = { release: 'shop', prune: 'true' }
  await t.given(replicas(1) + autoscaler(3), release)
  await t.until(async () => (await liveSpec(t)).replicas === 3)

  const run = await t.given(replicas(2), release)

  expect([(await liveSpec(t)).replicas, await t.get('hpa/web'), run.outputs.revision]).toEqual([
    2,
    undefined,
    '2',
  ])
})
