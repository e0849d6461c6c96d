import { expect } from '@jest/globals'
import {
  actionsOf,
  app,
  configMap,
  configMaps,
  coreObject,
  FORBIDDEN,
  hookJob,
  hookObject,
  hooksRun,
  jsonDocument,
  liveNames,
  pauseDeploy,
  pvc,
  RELEASE,
  scenario,
  type TestContext,
} from './support/index.js'

const DELETE = { mode: 'delete', ...RELEASE }

/** The inputs of a deploy that creates its own namespace. */
function inNewNamespace(t: TestContext) {
  const namespace = `${t.namespace}-new`
  t.defer(() => t.kubectl(`delete namespace ${namespace} --ignore-not-found --wait=false`))
  return { ...RELEASE, namespace, 'create-namespace': 'true' }
}

scenario(
  'a delete keeps data, what others use, and a namespace that it did not create',
  async (t) => {
    const metadata = { name: t.namespace }
    const clusterRole = jsonDocument({
      apiVersion: 'rbac.authorization.k8s.io/v1',
      kind: 'ClusterRole',
      metadata,
    })
    t.defer(() => t.kubectl(`delete clusterrole ${t.namespace} --ignore-not-found`))
    await t.apply(clusterRole)
    const reader = app(1, { name: 'other', container: 'envFrom: [{configMapRef: {name: used}}]' })
    await t.given(configMaps('shared') + reader, { release: 'other' })
    // Creation times are in whole seconds.
    await t.sleep(1)
    await t.given(configMaps('own', 'shared', 'used') + app(1) + pvc() + clusterRole, RELEASE)

    const run = await t.cli(['delete', '--release', 'shop', '-n', t.namespace])

    expect(run.code).toBe(0)
    expect(run.stdout + run.stderr).toMatch(/data: not deleted: .*would delete its data/)
    expect(await liveNames(t, 'configmaps')).toEqual(['shared', 'used'])
    expect((await t.get('pods -l app=web')).items).toEqual([])
    expect((await t.get('secrets -l kube-rollout/release=shop')).items).toEqual([])
    for (const kept of ['pvc/data', `clusterrole/${t.namespace}`, `namespace/${t.namespace}`]) {
      expect((await t.get(kept)).metadata.deletionTimestamp).toBeUndefined()
    }
  },
)

scenario('a namespace that the release created stays if something foreign is in it', async (t) => {
  const inputs = inNewNamespace(t)
  await t.given(configMap({}), inputs)
  await t.kubectl(`create role foreign --verb get --resource pods --namespace ${inputs.namespace}`)

  const run = await t.given(undefined, { ...inputs, ...DELETE })

  expect(run.stdout).toContain('not deleted: it still contains Role/foreign')
  expect((await t.get(`namespace/${inputs.namespace}`)).status.phase).toBe('Active')
})

scenario(
  'a delete that is stuck keeps the record, and its retry runs each hook once',
  async (t) => {
    const held = jsonDocument({
      apiVersion: 'v1',
      kind: 'ConfigMap',
      metadata: { name: 'held', finalizers: ['lab.test/hold'] },
    })
    const hooks =
      hookJob(t, 'before', 'pre-delete', { policy: 'hook-succeeded' }) +
      hookObject('ConfigMap/after', 'post-delete')
    await t.given(held + hooks, RELEASE)
    expect(await liveNames(t, 'configmaps')).toEqual(['held'])

    const stuck = await t.deploy(undefined, { ...DELETE, 'progress-deadline': '1s' })
    expect(stuck.outputs).toMatchObject({ phase: 'TimedOut', revision: '' })
    expect(stuck.outputs['failure-message']).toContain('still being deleted')
    expect(await liveNames(t, 'configmaps')).toEqual(['held'])

    await t.kubectl(['patch', 'configmap/held', '-p', '{"metadata":{"finalizers":null}}'])
    expect((await t.given(undefined, DELETE)).outputs.changed).toBe('true')
    expect(hooksRun(t)).toEqual(['before'])
    expect(await liveNames(t, 'configmaps')).toEqual(['after'])
    expect(await liveNames(t, 'secrets')).toEqual([])
  },
)

scenario('a failed pre-delete hook stops the delete', async (t) => {
  await t.given(configMap({}) + hookJob(t, 'backup', 'pre-delete', { script: 'false' }), RELEASE)

  const run = await t.deploy(undefined, DELETE)

  expect(run.outputs).toMatchObject({ 'failure-reason': 'JobFailed', revision: '1' })
  expect(await liveNames(t, 'configmaps')).toEqual(['settings'])
})

scenario('a delete needs only get and delete, and the permissions of a release', async (t) => {
  await t.given(
    configMap({}) + coreObject('ConfigMap', 'kept', {}, { 'kube-rollout/prune': 'false' }),
    RELEASE,
  )
  const kubeconfig = await t.kubeconfigFor([
    { apiGroups: [''], resources: ['configmaps'], verbs: ['get', 'delete'] },
    { apiGroups: [''], resources: ['secrets'], verbs: ['get', 'create', 'patch', 'delete'] },
  ])

  const run = await t.given(undefined, DELETE, { kubeconfig })

  expect(actionsOf(run)).toEqual({ 'ConfigMap/settings': 'Deleted', 'ConfigMap/kept': 'None' })
})

scenario('a namespace stays if its contents cannot be listed', async (t) => {
  const inputs = inNewNamespace(t)
  await t.given(configMap({}), inputs)
  const { kubeconfig } = await t.faultProxy(({ path }) =>
    path.endsWith('/leases') ? FORBIDDEN : undefined,
  )

  const run = await t.given(undefined, { ...inputs, ...DELETE }, { kubeconfig })

  expect(run.stdout).toContain('not deleted: its contents could not be checked')
  expect((await t.get(`namespace/${inputs.namespace}`)).status.phase).toBe('Active')
})

scenario("a delete waits for a paused canary's pods, and then deletes their config", async (t) => {
  const manifest = (version: number) =>
    configMap({}) + app(version, { container: 'envFrom: [{configMapRef: {name: settings}}]' })
  await t.given(manifest(1), RELEASE)
  await pauseDeploy(t, manifest(2))
  const [pod] = (await t.get('pods -l kube-rollout/candidate')).items
  const setFinalizers = (finalizers: string[]) =>
    t.kubectl([
      'patch',
      `pod/${pod.metadata.name}`,
      '--type=merge',
      '-p',
      JSON.stringify({ metadata: { finalizers } }),
    ])
  await setFinalizers(['lab.test/hold'])

  const run = t.start(undefined, DELETE)
  await t.until(() => run.log().includes('waiting for its pods to stop'))
  await t.sleep(1)
  const whileWaiting = (await t.get('deployments')).items
  await setFinalizers([])

  expect(whileWaiting).toMatchObject([{ metadata: { name: 'web' } }])
  expect((await run.done).outputs.phase).toBe('Completed')
  expect(await liveNames(t, 'configmaps')).toEqual([])
})
