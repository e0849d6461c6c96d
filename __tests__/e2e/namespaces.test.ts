// Runs whose manifests specify another namespace than the `namespace` input does.
import { expect } from '@jest/globals'
import { deleteNamespace } from '../../lab/namespace.mjs'
import {
  actionsOf,
  jsonDocument,
  liveData,
  RELEASE,
  scenario,
  virtualDeployment,
} from './support/index.js'

const settingsIn = (namespace: string | undefined, v: string): string =>
  jsonDocument({
    apiVersion: 'v1',
    kind: 'ConfigMap',
    metadata: { name: 'settings', namespace },
    data: { v },
  })

scenario("a preview never changes another release's objects", async (t) => {
  const namespace = `${t.namespace}-pr`
  t.defer(() => deleteNamespace(t.lab, namespace))
  const overlay = (v: string): string =>
    settingsIn(t.namespace, v) +
    virtualDeployment({ spec: 'replicas: 0' }).replace(
      'name: web',
      `$&\n  namespace: ${t.namespace}`,
    )
  const preview = { ...RELEASE, namespace, 'create-namespace': 'true' }
  await t.given(overlay('1'), RELEASE)

  for (const mode of ['deploy', 'plan', 'restart']) {
    const run = await t.deploy(overlay('2'), { ...preview, mode })
    expect(run.outputs).toMatchObject({ 'failure-reason': 'InvalidInput', changed: 'false' })
    expect(run.log).toContain(`namespace is ${namespace}, but no object is in it`)
    expect(run.log).toContain(`it belongs to release ${t.namespace}/shop`)
  }
  expect(await t.get(`namespace/${namespace}`)).toBeUndefined()

  await t.given(overlay('2'), { ...preview, 'override-namespace': 'true' })
  expect(await liveData(t, `configmap/settings -n ${namespace}`)).toEqual({ v: '2' })
  expect(await liveData(t)).toEqual({ v: '1' })
})

scenario('a release may keep its record apart from its objects', async (t) => {
  const [first, second] = [`${t.namespace}-ci`, `${t.namespace}-pr`].map((namespace) => {
    t.defer(() => deleteNamespace(t.lab, namespace))
    return { ...RELEASE, namespace, 'create-namespace': 'true' }
  })
  await t.given(settingsIn(t.namespace, '1'), first)
  await t.given(settingsIn(t.namespace, '1'), second)

  expect((await t.deploy(settingsIn(t.namespace, '3'), second)).code).toBe(1)
  await t.given(settingsIn(t.namespace, '2'), first)
  expect(await liveData(t)).toEqual({ v: '2' })
})

scenario('definitions that end up identical are one object', async (t) => {
  const copies = settingsIn(undefined, '1') + settingsIn(t.namespace, '1')
  const override = { 'override-namespace': 'true' }

  const run = await t.given(copies + settingsIn('staging', '1'), override)
  expect(actionsOf(run)).toEqual({ 'ConfigMap/settings': 'Created' })
  const different = await t.deploy(copies + settingsIn('staging', '2'), override)
  expect(different.outputs['failure-message']).toContain('defined twice')
})
