// Applying manifests: the reported actions, the order of writes, namespaces, stamps and outputs.
import { expect } from '@jest/globals'
import {
  app,
  configMap,
  coreObject,
  errorsOf,
  jsonDocument,
  liveData,
  pod,
  resultsOf,
  role,
  scenario,
  secret,
  service,
  type TestContext,
  virtualDeployment,
  warningsOf,
  widgetCrd,
  writesOf,
} from './support/index.js'

scenario(
  'reports created, configured and unchanged objects, and writes only changes',
  async (t) => {
    const first = await t.given(app(1) + configMap({ a: '1' }) + secret({ key: 'sesame' }))
    expect(first.outputs).toMatchObject({ status: 'Completed', changed: 'true', rollback: 'None' })
    expect(Object.values(resultsOf(first))).toEqual(Array(3).fill('Created Ready'))

    const { kubeconfig, requests } = await t.faultProxy()
    const manifest = app(1) + configMap({ a: '2' }) + secret({ key: 'sesame' })
    expect(resultsOf(await t.given(manifest, {}, { kubeconfig }))).toEqual({
      'Deployment/web': 'Unchanged Ready',
      'ConfigMap/settings': 'Configured Ready',
      'Secret/keys': 'Unchanged Ready',
    })
    const again = await t.given(manifest, {}, { kubeconfig })
    expect(again.outputs.changed).toBe('false')
    expect(writesOf(requests)).toEqual(['configmaps/settings'])
  },
)

scenario('applies dependencies first, and defers the dry runs that need them', async (t) => {
  const { definition, widget, name } = widgetCrd(t)
  const rules = [{ apiGroups: [''], resources: ['pods'], verbs: ['get'] }]
  const { kubeconfig, requests } = await t.faultProxy()

  await t.given(
    pod({ pod: 'nodeName: virtual\nserviceAccountName: runner' }) +
      widget({ size: 1 }) +
      role('reader', rules, { kind: 'ServiceAccount', name: 'runner' }) +
      coreObject('ServiceAccount', 'runner', {}) +
      definition,
    {},
    { kubeconfig },
  )

  const writes = [...new Set(writesOf(requests))]
  expect([writes[0], writes.slice(1, 3).sort(), writes[3], writes.slice(4).sort()]).toEqual([
    `customresourcedefinitions/${name}`,
    ['roles/reader', 'serviceaccounts/runner'],
    'rolebindings/reader',
    ['pods/web', 'widgets/w'],
  ])
})

scenario('accepts a field that a CRD in the same deploy adds', async (t) => {
  const { definition, widget, name } = widgetCrd(t)
  const withFields = (...fields: string[]): string => {
    const properties = Object.fromEntries(fields.map((field) => [field, { type: 'integer' }]))
    const schema = JSON.stringify({ spec: { type: 'object', properties } })
    return definition.replace(
      '"x-kubernetes-preserve-unknown-fields":true',
      `"properties":${schema}`,
    )
  }
  await t.given(withFields('size') + widget({ size: 1 }))

  await t.given(withFields('size', 'weight') + widget({ size: 1, weight: 2 }))

  expect((await t.get(`${name}/w`)).spec).toEqual({ size: 1, weight: 2 })
})

/** Returns the name of a namespace that does not exist yet, and deletes it after the scenario. */
function reserveNamespaceName(t: TestContext): string {
  const namespace = `${t.namespace}-new`
  t.defer(() => t.kubectl(`delete namespace ${namespace} --ignore-not-found --wait=false`))
  return namespace
}

scenario('creates a missing namespace only with create-namespace', async (t) => {
  const namespace = reserveNamespaceName(t)
  const manifest = configMap({ a: '1' }) + app(1)

  const rejected = await t.deploy(manifest, { namespace })
  expect(rejected.outputs).toMatchObject({ 'failure-reason': 'InvalidInput', changed: 'false' })
  expect(rejected.log).toContain('or set create-namespace')

  const inputs = { namespace, 'create-namespace': 'true' }
  const run = await t.given(manifest, inputs)
  expect(run.outputs).toMatchObject({ status: 'Completed', 'retry-count': '0' })
  expect(resultsOf(run)[`Namespace/${namespace}`]).toBe('Created Ready')
  expect((await t.given(manifest, inputs)).outputs.changed).toBe('false')
})

scenario(
  'waits for a terminating namespace to be deleted, and then creates it again',
  async (t) => {
    const namespace = reserveNamespaceName(t)
    await t.kubectl(`create namespace ${namespace}`)
    const setFinalizers = (finalizers: string[]) =>
      t.kubectl(
        `patch namespace/${namespace} --type merge -p ${JSON.stringify({ metadata: { finalizers } })}`,
      )
    await setFinalizers(['lab.test/hold'])
    await t.kubectl(`delete namespace ${namespace} --wait=false`)

    const running = t.start(configMap({}), {
      namespace,
      'create-namespace': 'true',
      'failure-grace': '80s',
    })
    await t.until(() => running.log().includes('waiting for its deletion'))
    await setFinalizers([])

    expect(Object.values(resultsOf(await running.done))).toEqual(['Created Ready', 'Created Ready'])
  },
)

scenario('validates every object for a new namespace before writing any of them', async (t) => {
  const namespace = reserveNamespaceName(t)

  const run = await t.deploy(configMap({ a: '1' }) + app(1, { spec: 'replicas: -1' }), {
    namespace,
    'create-namespace': 'true',
  })

  expect(resultsOf(run)).toEqual({
    [`Namespace/${namespace}`]: 'Created Ready',
    'ConfigMap/settings': 'None Skipped',
    'Deployment/web': 'None Failed',
  })
})

scenario('adds image-pull-secrets, and removes them when the input is dropped', async (t) => {
  const manifest = app(1, { pod: 'nodeName: virtual\nimagePullSecrets: [{name: own}]' })
  const livePullSecrets = async () =>
    (await t.get('deployment/web')).spec.template.spec.imagePullSecrets

  await t.given(manifest, { 'image-pull-secrets': 'own\nregistry' })
  expect(await livePullSecrets()).toEqual([{ name: 'own' }, { name: 'registry' }])
  await t.given(manifest)
  expect(await livePullSecrets()).toEqual([{ name: 'own' }])
})

scenario('waits for a terminating object to be deleted, and then creates it again', async (t) => {
  await t.given(configMap({ a: '1' }))
  const setFinalizers = (finalizers: string[]) =>
    t.kubectl(
      `patch configmap/settings --type merge -p ${JSON.stringify({ metadata: { finalizers } })}`,
    )
  await setFinalizers(['lab.test/hold'])
  await t.kubectl('delete configmap/settings --wait=false')

  const running = t.start(configMap({ a: '1' }))
  await t.until(() => running.log().includes('waiting for its deletion'))
  await setFinalizers([])

  expect(resultsOf(await running.done)).toEqual({ 'ConfigMap/settings': 'Created Ready' })
  expect(await liveData(t)).toEqual({ a: '1' })
})

scenario('treats YAML that was exported from the cluster as unchanged', async (t) => {
  await t.given(app(1) + service())
  const saved = await t.kubectl('get deployment/web service/web -o yaml --show-managed-fields')

  const run = await t.given(saved, { timeout: '10m' })

  expect(run.outputs.changed).toBe('false')
  expect(warningsOf(run)).toEqual([])
})

scenario('watch mode succeeds only if the manifest is live, and writes nothing', async (t) => {
  await t.given(app(1))
  const { kubeconfig, requests } = await t.faultProxy()
  const watch = (manifest: string) => t.deploy(manifest, { mode: 'watch' }, { kubeconfig })

  expect((await watch(app(1))).outputs).toMatchObject({ status: 'Completed', changed: 'false' })
  expect(requests.filter(({ method }) => method !== 'GET')).toEqual([])

  // A difference is confirmed with a dry run.
  expect(errorsOf(await watch(app(2) + configMap({})))).toMatchObject([
    { reason: 'NotVerified', message: 'another version is live' },
    { reason: 'NotVerified', message: 'it is not in the cluster' },
  ])
  expect(requests.filter(({ isWrite }) => isWrite)).toEqual([])
})

scenario('only changed objects are stamped with the commit and the workflow run', async (t) => {
  const workflowRun = (run: string) => ({ env: { GITHUB_SHA: run.repeat(40), GITHUB_RUN_ID: run } })
  const liveAnnotations = async (name: string) => (await t.get(name)).metadata.annotations
  const expectedStamps = (run: string) => ({
    'stamp.kube-rollout/repository': 'lab/app',
    'stamp.kube-rollout/commit': run.repeat(40),
    'stamp.kube-rollout/run-url': expect.stringContaining(`/lab/app/actions/runs/${run}`),
    'kubernetes.io/change-cause': expect.stringContaining(`lab/app@${run.repeat(12)}`),
  })
  await t.given(configMap({ a: '1' }) + virtualDeployment(), {}, workflowRun('1'))

  await t.given(configMap({ a: '2' }) + virtualDeployment(), {}, workflowRun('2'))
  expect(await liveAnnotations('deployment/web')).toMatchObject(expectedStamps('1'))
  expect((await liveAnnotations('configmap/settings'))['stamp.kube-rollout/commit']).toBe(
    '2'.repeat(40),
  )
  expect((await t.get('replicasets')).items.length).toBe(1)

  await t.given(virtualDeployment({ image: 'lab.test/app:3' }), {}, workflowRun('3'))
  await t.kubectl('rollout undo deployment/web')
  await t.given(virtualDeployment({ image: 'lab.test/app:4' }), {}, workflowRun('4'))
  expect(await liveAnnotations('deployment/web')).toMatchObject(expectedStamps('4'))
  expect(await t.kubectl('rollout history deployment/web')).toContain('lab/app@444444444444')
})

scenario("the url output is the load balancer's address", async (t) => {
  const spec = { type: 'LoadBalancer', ports: [{ port: 8080 }] }
  const running = t.start(
    jsonDocument({ apiVersion: 'v1', kind: 'Service', metadata: { name: 'web' }, spec }),
  )
  await t.until(() => t.get('service/web'))
  const status = { loadBalancer: { ingress: [{ hostname: 'lb.test' }] } }
  await t.kubectl(`patch service/web --subresource=status -p ${JSON.stringify({ status })}`)

  expect((await running.done).outputs).toMatchObject({
    phase: 'Completed',
    url: 'http://lb.test:8080',
  })
})
