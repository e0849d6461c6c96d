// Manifests that the API server rejects or warns about: the message, and the line it points at.
import { readFileSync } from 'node:fs'
import { expect } from '@jest/globals'
import {
  app,
  configMap,
  coreObject,
  errorsOf,
  job,
  jsonDocument,
  lineOf,
  ON_VIRTUAL_NODE,
  pod,
  scenario,
  statefulSet,
  widgetCrd,
  writesOf,
} from './support/index.js'

scenario('an unknown field is annotated on its line, even next to a type error', async (t) => {
  const manifest = app(1, { container: "imagePullPolcy: Always\nports: [{containerPort: '80'}]" })

  const run = await t.deploy(manifest)

  expect(run.annotations).toMatchObject([{ line: lineOf(manifest, /imagePullPolcy/) }])
  expect(errorsOf(run)).toMatchObject([{ next: 'did you mean imagePullPolicy?' }])
})

scenario('a missing namespace is one error, however many objects are in it', async (t) => {
  const namespace = `${t.namespace}-missing`

  const run = await t.deploy(configMap({}, 'a') + configMap({}, 'b'), { namespace })

  expect(errorsOf(run)).toMatchObject([{ message: `namespace ${namespace} does not exist` }])
})

scenario('reports every invalid object on its line, and writes nothing', async (t) => {
  const manifest =
    configMap({ a: '1' }) +
    app(1, { name: 'typo', spec: 'replica: 3' }) +
    app(1, { name: 'negative', spec: 'replicas: -1' }) +
    app(1, { name: 'text', spec: 'minReadySeconds: soon' }) +
    app(1, { name: 'twice', container: 'env:\n- {name: A, value: a}\n- {name: A, value: b}' }) +
    app(1, { name: 'amount', container: 'resources:\n  limits:\n    memory: 1 GB' })
  const { kubeconfig, requests } = await t.faultProxy()

  const run = await t.deploy(manifest, {}, { kubeconfig })

  expect(run.outputs).toMatchObject({
    status: 'Failed (5 errors)',
    'failure-reason': 'InvalidManifest',
    changed: 'false',
    'retry-count': '0',
  })
  const container = 'spec.template.spec.containers'
  expect(errorsOf(run).map(({ message, position }) => [position?.line, message])).toEqual([
    [lineOf(manifest, /replica:/), 'unknown field spec.replica'],
    [lineOf(manifest, /replicas:/), expect.stringContaining('spec.replicas: Invalid value: -1')],
    [lineOf(manifest, /soon/), expect.stringContaining('spec.minReadySeconds: expected numeric')],
    [lineOf(manifest, /value: a/), `${container}[name="app"].env[name="A"]: appears twice`],
    [lineOf(manifest, /1 GB/), expect.stringContaining('limits.memory: not a quantity')],
  ])
  expect(writesOf(requests)).toEqual([])
})

scenario('names the immutable field and suggests the recreate annotation', async (t) => {
  const withPolicy = (policy: string) =>
    statefulSet({ spec: `replicas: 0\npodManagementPolicy: ${policy}` })
  const suspendedJob = (image: string) => job({ image, spec: 'suspend: true' })
  await t.given(withPolicy('Parallel') + suspendedJob('lab.test/app:1') + pod(ON_VIRTUAL_NODE))

  const manifest =
    withPolicy('OrderedReady') +
    suspendedJob('lab.test/app:2') +
    pod({ ...ON_VIRTUAL_NODE, container: 'args: [x]' })
  const run = await t.deploy(manifest)

  expect(run.outputs['failure-reason']).toBe('ImmutableField')
  expect(errorsOf(run).map(({ message, detail }) => detail ?? message)).toEqual([
    'spec.podManagementPolicy cannot be changed once it is set',
    'spec.template cannot be changed once it is set',
    'spec.containers cannot be changed once it is set',
  ])
  expect(errorsOf(run)[0]).toMatchObject({
    position: { line: lineOf(manifest, /OrderedReady/) },
    next: expect.stringContaining('kube-rollout/recreate: on-immutable'),
  })
})

scenario("never shows a Secret's value, even when the server's error quotes it", async (t) => {
  const value = 'correct-horse-battery'
  const rawSecret = (name: string, fields: object) => coreObject('Secret', name, fields)
  await t.given(rawSecret('frozen', { immutable: true, stringData: { key: `old-${value}` } }))

  const run = await t.deploy(
    rawSecret('frozen', { immutable: true, stringData: { key: value } }) +
      rawSecret('docker', {
        type: 'kubernetes.io/dockerconfigjson',
        stringData: { '.dockerconfigjson': value },
      }) +
      rawSecret('misspelt', { stringdata: { key: `misspelt-${value}` } }) +
      rawSecret('as-type', { type: { key: 'indented-under-type' } }) +
      rawSecret('as-flag', { immutable: 'indented-as-flag' }),
  )

  expect(run.outputs['error-count']).toBe('5')
  const files = ['report-file', 'log-file'].map((name) => readFileSync(run.outputs[name], 'utf8'))
  const shown = [run.log, run.summary, JSON.stringify(run.outputs), ...files].join('\n')
  expect([value, btoa(value), 'indented-'].filter((text) => shown.includes(text))).toEqual([])
})

scenario('reports each API server warning once, on its line', async (t) => {
  const manifest = app(1, {
    spec: 'replicas: 0',
    pod: 'nodeSelector: {beta.kubernetes.io/os: linux}',
  })

  const run = await t.given(manifest)

  expect(run.annotations.filter(({ message }) => message.includes('deprecated'))).toMatchObject([
    { level: 'warning', line: lineOf(manifest, /nodeSelector/) },
  ])
})

scenario('rejects a kind that the cluster does not serve', async (t) => {
  const old = jsonDocument({
    apiVersion: 'batch/v1beta1',
    kind: 'CronJob',
    metadata: { name: 'old' },
  })

  const run = await t.deploy(configMap({}) + old + widgetCrd(t).widget({}))

  expect(errorsOf(run).map(({ next }) => next)).toEqual([
    'change its apiVersion to batch/v1, which the cluster serves.',
    expect.stringContaining('install its CRD first'),
  ])
  expect(await t.get('configmap/settings')).toBeUndefined()
})
