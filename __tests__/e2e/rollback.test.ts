// What an automatic rollback restores, and what it reports.
import { expect } from '@jest/globals'
import {
  app,
  configMap,
  coreObject,
  deployment,
  errorsOf,
  failFirst,
  failingDeploy,
  FORBIDDEN,
  isWriteTo,
  LAST_STAGE,
  liveData,
  liveImage,
  liveSpec,
  MISSING_IMAGE,
  pvc,
  resultsOf,
  scenario,
  secret,
  service,
  statefulSet,
  UNSCHEDULABLE,
  warningsOf,
  widgetCrd,
  writesOf,
} from './support/index.js'

scenario('a rollback restores every object, config first, and removes added fields', async (t) => {
  const good =
    app(1, { container: 'env: [{name: A, value: a}]' }) +
    configMap({ v: '1' }) +
    secret({ old: 'sesame' })
  await t.given(good)
  const before = await liveSpec(t)
  const { kubeconfig, requests } = await t.faultProxy()
  const container = 'ports: [{containerPort: 80}]\nresources: {limits: {memory: 64Mi}}'

  const run = await t.deploy(
    deployment({ ...MISSING_IMAGE, container }) +
      configMap({ v: '2', extra: 'x' }) +
      secret({ new: 'barley' }) +
      service(),
    {},
    { kubeconfig },
  )

  expect(run.outputs).toMatchObject({
    status: 'Failed (1 error, 1 warning), rolled back',
    'failure-reason': 'ImagePullFailed',
    rollback: 'Succeeded',
  })
  expect(resultsOf(run)).toEqual({
    'Deployment/web': 'Restored Failed',
    'ConfigMap/settings': 'Restored Ready',
    'Secret/keys': 'Restored Ready',
    'Service/web': 'Created Ready',
  })
  expect(warningsOf(run)).toEqual([
    `Created by this run, and left for inspection: Service ${t.namespace}/web`,
  ])
  expect(errorsOf(run)[0].evidence?.events).not.toEqual([])
  expect(writesOf(requests).slice(4, 6).sort()).toEqual(['configmaps/settings', 'secrets/keys'])
  expect(await liveSpec(t)).toEqual(before)
  expect([await liveData(t), await liveData(t, 'secret/keys')]).toEqual([
    { v: '1' },
    { old: btoa('sesame') },
  ])
  expect((await t.given(good)).outputs.changed).toBe('false')
})

scenario('the timeout starts again for the rollback', async (t) => {
  await t.given(configMap({ v: '1' }))

  const inputs = { timeout: '8s', rollback: 'on-failure-or-timeout' }
  const run = await t.deploy(configMap({ v: '2' }) + app(1, UNSCHEDULABLE), inputs)

  expect(run.outputs).toMatchObject({ 'failure-reason': 'Timeout', rollback: 'Succeeded' })
  expect(await liveData(t)).toEqual({ v: '1' })
})

scenario('a rollback of config also verifies the unchanged workloads', async (t) => {
  await t.given(configMap({ v: '1' }) + app(1))

  const run = await failingDeploy(t, configMap({ v: '2' }) + app(1))

  expect(run.log).toContain('The previous version is serving, 1 of 1 ready.')
})

scenario(
  "a restore whose response is lost is not mistaken for someone else's change",
  async (t) => {
    await t.given(app(1))
    let failed = false
    const loseOneResponse = failFirst(1, ({ isWrite }) => failed && isWrite, 'lose-reply')
    const { kubeconfig } = await t.faultProxy((request) => {
      if (!isWriteTo('/last')(request)) return loseOneResponse(request)
      failed = true
      return FORBIDDEN
    })

    const run = await t.deploy(app(2) + LAST_STAGE, {}, { kubeconfig })

    expect(run.outputs.rollback).toBe('Succeeded')
    expect(await liveImage(t)).toBe('lab.test/app:1')
  },
)

scenario(
  'PVCs, CRDs and objects with rollback: false are not restored, and a warning lists them',
  async (t) => {
    const { definition, name } = widgetCrd(t)
    const manifestAt = (v: string) =>
      configMap({ v }) +
      coreObject('ConfigMap', 'rotated', { data: { v } }, { 'kube-rollout/rollback': 'false' }) +
      pvc({ v }) +
      definition.replace('"metadata":{', `"metadata":{"labels":{"v":"${v}"},`)
    await t.given(manifestAt('1'))

    const run = await failingDeploy(t, manifestAt('2'))

    expect(resultsOf(run)).toMatchObject({
      'ConfigMap/settings': 'Restored Ready',
      'ConfigMap/rotated': 'Configured Ready',
      'PersistentVolumeClaim/data': 'Configured Unverified',
      [`CustomResourceDefinition/${name}`]: 'Configured Ready',
    })
    expect(warningsOf(run)).toEqual([expect.stringMatching(/not restored: Custom.*rotated.*data$/)])
    expect(await liveData(t, 'configmap/rotated')).toEqual({ v: '2' })
  },
)

scenario('a rollback deletes only the stuck pod of a StatefulSet', async (t) => {
  const twoReplicas = { spec: 'replicas: 2' }
  await t.given(statefulSet({ ...twoReplicas, pod: 'nodeName: virtual' }))
  const { kubeconfig, requests } = await t.faultProxy()

  const run = await t.deploy(statefulSet({ ...twoReplicas, ...MISSING_IMAGE }), {}, { kubeconfig })

  expect(run.outputs.rollback).toBe('Succeeded')
  expect(writesOf(requests.filter(({ method }) => method === 'DELETE'))).toEqual(['pods/web-1'])
  expect((await t.get('statefulset/web')).status).toMatchObject({
    readyReplicas: 2,
    updatedReplicas: 2,
  })
})

scenario(
  'restoring a version that was already unhealthy warns, and waits only briefly',
  async (t) => {
    await t.apply(app(1, UNSCHEDULABLE))

    const run = await failingDeploy(
      t,
      app(2, { ...UNSCHEDULABLE, annotations: { 'kube-rollout/wait': 'false' } }),
    )

    expect(run.outputs).toMatchObject({
      phase: 'Failed',
      'failure-reason': 'Forbidden',
      rollback: 'Failed',
    })
    expect(warningsOf(run)).toContain('the restored version was not healthy either')
    expect(errorsOf(run)[1].detail).toMatch(
      /restored, but not ready \(no progress for 10s[^]*kubectl describe/,
    )
  },
)

scenario(
  'a failed rollback reports the state of each object and the command that fixes it',
  async (t) => {
    await t.given(configMap({ v: '1' }) + app(1))
    let writes = 0
    const { kubeconfig } = await t.faultProxy((request) => {
      const isRestore = isWriteTo('deployments/web')(request) && ++writes > 1
      return isRestore || isWriteTo('/last')(request) ? FORBIDDEN : undefined
    })

    const run = await t.deploy(configMap({ v: '2' }) + app(2) + LAST_STAGE, {}, { kubeconfig })

    expect(run.outputs.status).toBe('Failed (2 errors), rollback failed')
    expect(errorsOf(run)[1].detail?.split('\n')).toEqual([
      expect.stringMatching(/^Deployment \S+ is not restored .*not today/),
      `  kubectl rollout undo deployment/web -n ${t.namespace}`,
      expect.stringMatching(/^ConfigMap \S+ is restored/),
    ])
  },
)

scenario('the restored version is assessed by its own annotations', async (t) => {
  await t.given(app(1))

  const annotations = {
    'kube-rollout/ready-when': 'spec.replicas == 2',
    'kube-rollout/progress-deadline': '1s',
  }
  const run = await t.deploy(app(2, { annotations }), { rollback: 'on-failure-or-timeout' })

  expect(run.outputs).toMatchObject({ phase: 'TimedOut', rollback: 'Succeeded' })
  expect(warningsOf(run)).not.toContain('the restored version was not healthy either')
})

scenario(
  'a workload is not restored if its config cannot be, but other workloads are',
  async (t) => {
    const manifestAt = (version: number) =>
      configMap({ v: String(version) }) +
      app(version, { container: 'envFrom: [{configMapRef: {name: settings}}]' }) +
      app(version, { name: 'other' })
    await t.given(manifestAt(1))
    let writes = 0
    const { kubeconfig } = await t.faultProxy((request) => {
      const isRestore = isWriteTo('configmaps/settings')(request) && ++writes > 1
      return isRestore || isWriteTo('/last')(request) ? FORBIDDEN : undefined
    })

    const run = await t.deploy(manifestAt(2) + LAST_STAGE, {}, { kubeconfig })

    expect(errorsOf(run)[1].detail).toMatch(
      /web is not restored \(its old version would start with the new ConfigMap \S+settings/,
    )
    expect([await liveImage(t), await liveImage(t, 'deployment/other')]).toEqual([
      'lab.test/app:2',
      'lab.test/app:1',
    ])
  },
)

scenario('a version with one pod missing is healthy, and need not get it back', async (t) => {
  const quota = coreObject('ResourceQuota', 'pods', { spec: { hard: { pods: '3' } } })
  const fourReplicas = app(1, { spec: 'replicas: 4' })
  await t.apply(quota)
  await t.until(async () => (await t.get('resourcequota/pods')).status.hard)
  await t.apply(fourReplicas)
  await t.until(async () => (await t.get('deployment/web')).status.availableReplicas === 3)

  const annotations = { 'kube-rollout/wait': 'false' }
  const run = await failingDeploy(t, app(1, { spec: 'replicas: 4', annotations }))

  expect(run.outputs.rollback).toBe('Succeeded')
  expect(warningsOf(run)).not.toContain('the restored version was not healthy either')
})

scenario('a Parallel StatefulSet is rolled back without permission to delete pods', async (t) => {
  const spec = 'podManagementPolicy: Parallel\nreplicas: 2'
  await t.given(statefulSet({ spec, pod: 'nodeName: virtual' }))
  const { kubeconfig } = await t.faultProxy(({ method }) =>
    method === 'DELETE' ? FORBIDDEN : undefined,
  )

  const run = await t.deploy(statefulSet({ spec, ...MISSING_IMAGE }), {}, { kubeconfig })

  expect(run.outputs.status).toBe('Failed (1 error), rolled back')
})
