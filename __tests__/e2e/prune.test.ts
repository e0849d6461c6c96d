// Pruning: deleting the objects of a release that are no longer in its manifests.
import { expect } from '@jest/globals'
import {
  actionsOf,
  apiGet,
  configMap,
  configMaps,
  coreObject,
  deployment,
  job,
  jsonDocument,
  liveNames,
  pauseWrite,
  readReleaseRecord,
  READY,
  RELEASE,
  RELEASE_WITH_PRUNE,
  scenario,
  shell,
  virtualDeployment,
} from './support/index.js'

const namedPvc = (name: string, annotations: object = {}) =>
  coreObject(
    'PersistentVolumeClaim',
    name,
    { spec: { accessModes: ['ReadWriteOnce'], resources: { requests: { storage: '1Gi' } } } },
    { ...annotations, 'kube-rollout/wait': 'false' },
  )

const autoscalerAt = (version: string) =>
  jsonDocument({
    apiVersion: `autoscaling/${version}`,
    kind: 'HorizontalPodAutoscaler',
    metadata: { name: 'web', annotations: { 'kube-rollout/wait': 'false' } },
    spec: {
      maxReplicas: 2,
      scaleTargetRef: { apiVersion: 'apps/v1', kind: 'Deployment', name: 'x' },
    },
  })

scenario(
  'prune deletes removed objects after all other writes, in reverse order and by UID',
  async (t) => {
    const protectedConfigMap = coreObject(
      'ConfigMap',
      'marked',
      {},
      { 'kube-rollout/prune': 'false' },
    )
    const pvcs = namedPvc('data') + namedPvc('scratch', { 'kube-rollout/prune': 'true' })
    await t.given(
      configMaps('old', 'remade') +
        protectedConfigMap +
        pvcs +
        virtualDeployment() +
        autoscalerAt('v1'),
      RELEASE,
    )
    await t.kubectl('delete configmap/remade')
    await t.apply(configMaps('remade', 'foreign'))
    const { uid } = (await apiGet(t, 'configmaps/old')).metadata
    const { kubeconfig, requests } = await t.faultProxy()

    const run = await t.given(configMaps('new') + autoscalerAt('v2'), RELEASE_WITH_PRUNE, {
      kubeconfig,
    })

    const writes = requests.filter(({ isWrite, path }) => isWrite && !path.includes('/secrets'))
    expect(
      writes.slice(-3).map(({ method, path }) => `${method} ${path.split('/').at(-1)}`),
    ).toEqual(['DELETE web', 'DELETE scratch', 'DELETE old'])
    expect(writes.filter(({ method }) => method === 'DELETE')).toHaveLength(3)
    expect(JSON.parse(writes.at(-1)?.body ?? '').preconditions).toEqual({ uid })
    expect(actionsOf(run)).toMatchObject({ 'Deployment/web': 'Pruned', 'ConfigMap/old': 'Pruned' })
    expect(await liveNames(t, 'configmaps')).toEqual(['foreign', 'marked', 'new', 'remade'])
    const { members } = await readReleaseRecord(t)
    expect(members.map(({ name }) => name).sort()).toEqual(['data', 'marked', 'new', 'web'])
  },
)

scenario('an object that a failed deploy listed but never applied is not pruned', async (t) => {
  await t.apply(configMaps('foreign'))
  const failingJob = job({ spec: 'backoffLimit: 0', container: shell('exit 1') })
  const later = coreObject('ConfigMap', 'foreign', {}, { 'kube-rollout/stage': '1' })
  await t.given(configMaps('old'), RELEASE)

  expect((await t.deploy(failingJob + later, RELEASE_WITH_PRUNE)).outputs['failure-reason']).toBe(
    'JobFailed',
  )
  expect(await liveNames(t, 'configmaps')).toEqual(['foreign', 'old'])

  const run = await t.given(configMaps('new'), RELEASE_WITH_PRUNE)
  expect(await liveNames(t, 'configmaps')).toEqual(['foreign', 'new'])
  expect(actionsOf(run)['Job/migrate']).toBe('Pruned')
})

scenario('an object in two releases is pruned only when both have dropped it', async (t) => {
  const other = { ...RELEASE_WITH_PRUNE, release: 'other' }
  await t.given(configMaps('a', 'moved'), RELEASE_WITH_PRUNE)
  await t.given(configMaps('b', 'moved'), other)

  const run = await t.given(configMaps('a'), RELEASE_WITH_PRUNE)
  expect(run.log).toContain(`not pruned: it belongs to release ${t.namespace}/other`)
  expect(await liveNames(t, 'configmaps')).toEqual(['a', 'b', 'moved'])

  await t.given(configMaps('b'), other)
  expect(await liveNames(t, 'configmaps')).toEqual(['a', 'b'])
})

scenario('config is not pruned while a workload uses it or is suspended', async (t) => {
  const configConsumer = virtualDeployment({
    container: `${READY}\nenvFrom: [{configMapRef: {name: settings}}]`,
  })
  await t.given(configMap({ a: '1' }) + configConsumer, RELEASE_WITH_PRUNE)

  const used = await t.given(configConsumer, RELEASE_WITH_PRUNE)
  expect(used.log).toContain(`not pruned: Deployment ${t.namespace}/web still uses it`)
  const paused = await t.given(virtualDeployment({ spec: 'paused: true' }), RELEASE_WITH_PRUNE)
  expect(paused.log).toContain('Nothing is pruned while an object is suspended')
  expect(await liveNames(t, 'configmaps')).toEqual(['settings'])

  await t.given(virtualDeployment(), RELEASE_WITH_PRUNE)
  expect(await liveNames(t, 'configmaps')).toEqual([])
})

scenario('an object that someone recreates just before the delete is not pruned', async (t) => {
  await t.given(configMaps('a', 'b'), RELEASE)
  const proxy = await pauseWrite(t, ({ method }) => method === 'DELETE')
  const running = t.start(configMaps('a'), RELEASE_WITH_PRUNE, proxy)
  await proxy.paused()
  await t.kubectl('replace --force -f -', configMaps('b'))
  proxy.resume()

  expect((await running.done).code).toBe(0)
  expect(await liveNames(t, 'configmaps')).toEqual(['a', 'b'])
})

scenario('a forbidden delete is an error, and the next run retries it', async (t) => {
  await t.given(configMaps('a', 'b'), RELEASE)
  const verbs = ['get', 'create', 'patch']
  const kubeconfig = await t.kubeconfigFor([
    { apiGroups: [''], resources: ['configmaps', 'secrets'], verbs },
  ])

  const { outputs } = await t.deploy(configMaps('a'), RELEASE_WITH_PRUNE, { kubeconfig })

  expect(outputs).toMatchObject({ 'failure-reason': 'Forbidden', rollback: 'None', revision: '2' })
  expect(actionsOf(await t.given(configMaps('a'), RELEASE_WITH_PRUNE))['ConfigMap/b']).toBe(
    'Pruned',
  )
})

scenario('manifests with nothing to deploy are rejected, and nothing is pruned', async (t) => {
  await t.given(configMaps('a'), RELEASE)
  const testHookOnly = deployment({ annotations: { 'helm.sh/hook': 'test' } })
  for (const manifest of ['# nothing\n', 'apiVersion: v1\nkind: List\nitems: []\n', testHookOnly]) {
    expect((await t.deploy(manifest, RELEASE_WITH_PRUNE)).outputs['failure-reason']).toMatch(
      /^Invalid/,
    )
  }
  expect(await liveNames(t, 'configmaps')).toEqual(['a'])
})
