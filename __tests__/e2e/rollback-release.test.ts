// What an automatic rollback does with a release: going back to a revision, and deleting new objects.
import { expect } from '@jest/globals'
import {
  app,
  autoscaler,
  configMap,
  configMaps,
  coreObject,
  deployment,
  errorsOf,
  failingDeploy,
  FORBIDDEN,
  job,
  jsonDocument,
  LAST_STAGE,
  liveData,
  liveImage,
  liveNames,
  liveSpec,
  MISSING_IMAGE,
  ON_VIRTUAL_NODE,
  pvc,
  readReleaseRecord,
  READY,
  RELEASE,
  RELEASE_WITH_PRUNE,
  resultsOf,
  scenario,
  service,
  shell,
  statefulSet,
  type TestContext,
  UNSCHEDULABLE,
  warningsOf,
} from './support/index.js'

const DENY_ALL = jsonDocument({
  apiVersion: 'networking.k8s.io/v1',
  kind: 'NetworkPolicy',
  metadata: { name: 'deny' },
  spec: { podSelector: {}, policyTypes: ['Ingress'] },
})
const TIMES_OUT = { ...RELEASE, 'progress-deadline': '1s' }
const liveReplicas = async (t: TestContext): Promise<number> =>
  (await liveSpec(t, 'deployment/web')).replicas
const reads = (name: string): string => `envFrom: [{configMapRef: {name: ${name}}}]`

scenario('a rollback goes past a version that never completed, config included', async (t) => {
  const good = configMap({ v: '1' }) + app(1)
  await t.given(good, RELEASE)
  await t.deploy(configMap({ v: '2' }) + app(2, UNSCHEDULABLE) + DENY_ALL, TIMES_OUT)

  const run = await t.deploy(configMap({ v: '2' }) + deployment(MISSING_IMAGE), RELEASE_WITH_PRUNE)

  expect(run.outputs).toMatchObject({ rollback: 'Succeeded', revision: '1' })
  expect(run.log).toContain(
    'Restored: ConfigMap/settings, Deployment/web. Deleted: NetworkPolicy/deny. Revision 1 is serving',
  )
  expect([await liveImage(t), await liveData(t)]).toEqual(['lab.test/app:1', { v: '1' }])
  expect((await readReleaseRecord(t)).unsettledBy).toBeUndefined()
  expect((await t.given(good, RELEASE)).outputs).toMatchObject({ changed: 'false', revision: '1' })
})

scenario('going back to a revision deletes the pod that an earlier run left stuck', async (t) => {
  await t.given(statefulSet(ON_VIRTUAL_NODE), RELEASE)
  await t.deploy(statefulSet(UNSCHEDULABLE) + service(), TIMES_OUT)
  await t.until(async () => (await t.get('pod/web-0'))?.spec.nodeSelector)

  const inputs = { ...RELEASE, rollback: 'on-failure-or-timeout' }
  const annotations = { 'kube-rollout/progress-deadline': '1s' }
  const run = await t.deploy(statefulSet({ ...MISSING_IMAGE, annotations }), inputs)

  expect(run.outputs).toMatchObject({ rollback: 'Succeeded', revision: '1' })
  expect(run.log).toContain('Left in place: Service/web (from an earlier run).')
})

scenario('a rollback goes past a manual change that broke the workload', async (t) => {
  await t.given(app(1, { pod: '' }), RELEASE)
  await t.kubectl('set image deployment/web app=lab.test/app:missing')
  await t.until(async () => (await t.get('deployment/web')).status.replicas === 2)

  const run = await failingDeploy(t, app(3), undefined, RELEASE)

  expect(run.outputs).toMatchObject({ rollback: 'Succeeded', revision: '1' })
  expect(await liveImage(t)).toBe('lab.test/app:1')
})

scenario('a healthy version is restored, although it never completed', async (t) => {
  await t.given(app(1), RELEASE)
  await failingDeploy(t, app(2), undefined, { ...RELEASE, rollback: 'never' })

  const run = await failingDeploy(t, app(3), undefined, RELEASE)

  expect(run.outputs).toMatchObject({ rollback: 'Succeeded', revision: '' })
  expect(await liveImage(t)).toBe('lab.test/app:2')
})

scenario('with prune, a rollback deletes new config only after the pods that use it', async (t) => {
  await t.given(app(1), RELEASE)
  let podsAtDelete: string[] = []
  const { kubeconfig } = await t.faultProxy(async ({ method, path, isWrite }) => {
    if (method === 'DELETE' && path.endsWith('configmaps/new')) {
      const { items } = await t.get('pods --field-selector status.phase=Running')
      podsAtDelete = items.map(({ spec }: { spec: { nodeName: string } }) => spec.nodeName)
    }
    return isWrite && path.endsWith('/last') ? FORBIDDEN : undefined
  })
  const onRealNode = { container: `${READY}\n${shell('sleep 1000')}\n${reads('new')}` }
  const manifest =
    configMaps('new') +
    deployment(onRealNode) +
    deployment({ ...onRealNode, name: 'worker' }) +
    DENY_ALL +
    LAST_STAGE

  const run = await t.deploy(manifest, RELEASE_WITH_PRUNE, { kubeconfig })

  expect(run.log).toContain(
    'Deleted: ConfigMap/new, Deployment/worker, NetworkPolicy/deny. The previous version is serving',
  )
  expect(run.log).not.toContain('Left in place')
  expect(podsAtDelete).toEqual(['virtual'])
  expect(await liveNames(t, 'configmaps')).toEqual([])
  const { members } = await readReleaseRecord(t)
  expect(members.map(({ name }) => name)).toEqual(['web'])
})

scenario("a rollback that only deletes keeps pruning's protections", async (t) => {
  await t.given(app(1), RELEASE)
  const protectedObjects =
    pvc() +
    coreObject('ConfigMap', 'kept', {}, { 'kube-rollout/prune': 'false' }) +
    configMaps('job', 'edited') +
    job({ container: `${shell('true')}\n${reads('job')}` })
  const edit = (): Promise<string> => t.kubectl('patch configmap/edited -p {"data":{"a":"b"}}')

  const run = await failingDeploy(
    t,
    app(1) + service() + protectedObjects,
    edit,
    RELEASE_WITH_PRUNE,
  )

  expect(run.outputs).toMatchObject({ rollback: 'Succeeded', revision: '1' })
  expect(resultsOf(run)['Service/web']).toBe('Pruned Skipped')
  expect(run.log).toContain(
    'Left in place: PersistentVolumeClaim/data, ConfigMap/kept, ConfigMap/job, ConfigMap/edited, Job/migrate.',
  )
})

for (const [name, previous, next, replicas, line] of [
  ['an unchanged workload back', 'replicas: 1', 1, 1, 'is serving, 1 of 1 ready'],
  ['a restored workload back', 'replicas: 1', 2, 1, 'is serving, 1 of 1 ready'],
  ['no workload without a count', '', 2, 3, 'Deployment/web (scaled by the deleted autoscaler)'],
] as const) {
  scenario(`deleting a new autoscaler scales ${name}`, async (t) => {
    await t.given(app(1, { spec: previous }), RELEASE)
    const scaledUp = (): Promise<unknown> => t.until(async () => (await liveReplicas(t)) === 3)

    const manifest = app(next, { spec: previous }) + autoscaler(3)
    const run = await failingDeploy(t, manifest, scaledUp, RELEASE_WITH_PRUNE)

    expect(run.outputs.rollback).toBe('Succeeded')
    expect(run.log).toContain(line)
    expect([await liveImage(t), await liveReplicas(t)]).toEqual(['lab.test/app:1', replicas])
  })
}

scenario('deleting a new autoscaler scales back a workload that was not reached', async (t) => {
  const web = app(1, { spec: 'replicas: 1', annotations: { 'kube-rollout/stage': '10' } })
  await t.given(web, RELEASE)
  const scaledUp = (): Promise<unknown> => t.until(async () => (await liveReplicas(t)) === 2)

  const run = await failingDeploy(t, web + autoscaler(2), scaledUp, RELEASE_WITH_PRUNE)

  expect([run.outputs.rollback, await liveReplicas(t)]).toEqual(['Succeeded', 1])
})

scenario('a retry deletes what an earlier run without prune left', async (t) => {
  const spec = 'replicas: 1'
  await t.given(app(1, { spec }), RELEASE)
  const manifest = app(2, { spec }) + DENY_ALL + autoscaler(2)
  await failingDeploy(t, manifest + service(), undefined, RELEASE)
  await t.until(async () => (await liveReplicas(t)) === 2)

  const named = await failingDeploy(t, manifest, undefined, RELEASE)
  const run = await failingDeploy(t, manifest, undefined, RELEASE_WITH_PRUNE)

  expect(named.log).toContain('The previous version is back')
  expect(named.log).toContain('NetworkPolicy/deny (applies to the previous version too)')
  expect(named.log).toContain('Service/web (from an earlier run)')
  expect(run.log).toContain('The previous version is serving, 1 of 1 ready')
  expect(run.log).not.toContain('Left in place')
  expect([await t.get('networkpolicy/deny'), await liveReplicas(t)]).toEqual([undefined, 1])
})

for (const [name, version, revision, line] of [
  ['deletes a policy that was all', 1, '1', 'Deleted: NetworkPolicy/deny. Revision 1 is serving'],
  ['names a policy of the healthy version', 2, '', 'Left in place: NetworkPolicy/deny (applies'],
] as const) {
  scenario(`a retry ${name} that an unfinished run left`, async (t) => {
    await t.given(app(1), RELEASE)
    await failingDeploy(t, app(version) + DENY_ALL, undefined, { ...RELEASE, rollback: 'never' })

    const run = await failingDeploy(t, app(3) + DENY_ALL, undefined, RELEASE_WITH_PRUNE)

    expect(run.outputs).toMatchObject({ rollback: 'Succeeded', revision })
    expect(run.log).toContain(line)
    expect(await liveImage(t)).toBe(`lab.test/app:${version}`)
  })
}

scenario('a failed restart of a version that never completed goes back too', async (t) => {
  const worker = app(1, { name: 'worker' })
  await t.given(app(1) + worker, RELEASE)
  const broken = deployment(MISSING_IMAGE) + worker
  await t.deploy(broken, { ...RELEASE, rollback: 'never' })

  const run = await t.deploy(broken, { ...RELEASE, mode: 'restart' })

  expect(run.outputs).toMatchObject({ rollback: 'Succeeded', revision: '1' })
  expect(await liveImage(t)).toBe('lab.test/app:1')
  expect((await liveSpec(t, 'deployment/worker')).template.metadata.annotations).toBeUndefined()
  expect((await readReleaseRecord(t)).unsettledBy).toBeUndefined()
})

scenario('a workload of the live revision that was deleted by hand goes back to it', async (t) => {
  await t.given(app(1), RELEASE)
  await t.kubectl('delete deployment/web')

  const run = await failingDeploy(t, app(2), undefined, RELEASE_WITH_PRUNE)

  expect(run.outputs).toMatchObject({ rollback: 'Succeeded', revision: '1' })
  expect(await liveImage(t)).toBe('lab.test/app:1')
})

scenario('a first deploy is left for inspection, with prune too', async (t) => {
  const run = await failingDeploy(t, app(1) + DENY_ALL, undefined, RELEASE_WITH_PRUNE)

  expect(run.outputs.rollback).toBe('None')
  expect(run.log).toMatch(/Left in place: Deployment\/web, NetworkPolicy\/deny\./)
  expect(await t.get('networkpolicy/deny')).toBeDefined()
})

for (const [name, manifest, rollback] of [
  ['Service', service(), 'Succeeded'],
  ['NetworkPolicy', DENY_ALL, 'Failed'],
]) {
  scenario(`if a new ${name} cannot be deleted, the rollback is ${rollback}`, async (t) => {
    await t.given(app(1), RELEASE)
    const { kubeconfig } = await t.faultProxy(({ method, path, isWrite }) => {
      const isObjectDelete = method === 'DELETE' && !path.includes('/secrets/')
      return isObjectDelete || (isWrite && path.endsWith('/last')) ? FORBIDDEN : undefined
    })

    const run = await t.deploy(app(2) + manifest + LAST_STAGE, RELEASE_WITH_PRUNE, { kubeconfig })

    expect(run.outputs.rollback).toBe(rollback)
    expect(await liveImage(t)).toBe('lab.test/app:1')
    expect(run.log).toContain(`Left in place: ${name}/`)
    if (rollback === 'Succeeded') expect(warningsOf(run)).toContain('it could not be deleted')
    else expect(errorsOf(run)[1].detail).toContain('kubectl delete networkpolicy/deny')
  })
}
