// `mode: restart` and the `restart-on-config` annotation.
import { expect } from '@jest/globals'
import {
  actionsOf,
  configMap,
  deployment,
  READY,
  RELEASE,
  scenario,
  secret,
  shell,
  statefulSet,
  type TestContext,
  virtualDeployment,
} from './support/index.js'

const RESTART = { mode: 'restart' }
const RESTART_ON_CONFIG = { 'kube-rollout/restart-on-config': 'true' }
const countReplicaSets = async (t: TestContext) => (await t.get('replicasets')).items.length

scenario('a restart rolls out the workloads without applying the manifests', async (t) => {
  const database = statefulSet({ name: 'db', pod: 'nodeName: virtual' })
  const manifest = configMap({ a: '1' }) + virtualDeployment() + database
  await t.given(manifest, RELEASE)
  const pod = await t.get('pod/db-0')

  const edited = configMap({ a: '2' }) + virtualDeployment({ image: 'lab.test/app:2' }) + database
  const run = await t.given(edited, { ...RELEASE, ...RESTART })

  expect(run.outputs).toMatchObject({ changed: 'true', revision: '1' })
  expect(actionsOf(run)).toEqual({ 'Deployment/web': 'Restarted', 'StatefulSet/db': 'Restarted' })
  expect((await t.get('pod/db-0')).metadata.uid).not.toBe(pod.metadata.uid)
  expect((await t.given(manifest, RELEASE)).outputs).toMatchObject({
    changed: 'false',
    revision: '1',
  })
  expect(await countReplicaSets(t)).toBe(2)
})

scenario('a restart fails and is rolled back if the new pods cannot start', async (t) => {
  const web = deployment({ container: `${READY}\nenvFrom: [{configMapRef: {name: settings}}]` })
  await t.given(configMap({ a: '1' }) + web)
  await t.kubectl('delete configmap/settings')

  const { outputs } = await t.deploy(web, { ...RESTART, 'failure-grace': '1s' })

  expect(outputs).toMatchObject({ 'failure-reason': 'ContainerConfigError', rollback: 'Succeeded' })
  expect((await t.get('deployment/web')).spec.template.metadata.annotations).toBeUndefined()
})

scenario(
  "a restart redacts the manifests' Secrets without permission to read Secrets",
  async (t) => {
    const container = `${shell('echo "bad login $key"; exit 1')}\nenvFrom: [{secretRef: {name: keys}}]`
    const web = deployment({ container, annotations: { 'kube-rollout/max-crashes': '1' } })
    const manifest = secret({ key: 'correct-horse' }) + web
    await t.apply(manifest)
    const resources = ['deployments', 'replicasets', 'pods', 'pods/log', 'events']
    const kubeconfig = await t.kubeconfigFor([{ apiGroups: ['', 'apps'], resources, verbs: ['*'] }])

    const inputs = { ...RESTART, 'failure-grace': '1s', rollback: 'never' }
    const run = await t.deploy(manifest, inputs, { kubeconfig })

    expect(run.log + run.summary).not.toContain('correct-horse')
    expect(run.summary).toContain('bad login ***')
  },
)

scenario(
  'nothing is restarted if a workload is missing or the manifests have no workload',
  async (t) => {
    await t.given(virtualDeployment())

    const missing = await t.deploy(
      virtualDeployment() + virtualDeployment({ name: 'other' }),
      RESTART,
    )
    const none = await t.deploy(configMap({}), RESTART)

    expect(missing.outputs['failure-message']).toContain('other: it is not in the cluster')
    expect(none.outputs['failure-message']).toContain('there is nothing to restart')
    expect(await countReplicaSets(t)).toBe(1)
  },
)

scenario('restart-on-config restarts a workload only for config that it uses', async (t) => {
  const container = `${READY}\nenvFrom: [{configMapRef: {name: settings}}, {secretRef: {name: keys}}]`
  const web = virtualDeployment({ annotations: RESTART_ON_CONFIG, container })
  const manifestWith = (a: string, key: string, other: string) =>
    configMap({ a }) + secret({ key }) + configMap({ other }, 'other') + web
  const deploymentActionAfter = async (manifest: string) =>
    actionsOf(await t.given(manifest))['Deployment/web']
  await t.given(manifestWith('1', 'first', '1'))

  expect(await deploymentActionAfter(manifestWith('1', 'first', '2'))).toBe('Unchanged')
  expect(await deploymentActionAfter(web)).toBe('Unchanged')
  expect(await deploymentActionAfter(manifestWith('2', 'first', '2'))).toBe('Configured')
  expect(await deploymentActionAfter(manifestWith('2', 'second', '2'))).toBe('Configured')
  expect(await countReplicaSets(t)).toBe(3)
})
