// Null values, and custom resources that move from one API version to another.
import { expect } from '@jest/globals'
import {
  app,
  errorsOf,
  failingDeploy,
  isLockRequest,
  jsonDocument,
  liveSpec,
  patchAs,
  scenario,
  type TestContext,
  writesOf,
} from './support/index.js'

const SIZE = { size: { type: 'integer' } }

/** A `Gadget` CRD for this scenario alone. The last of its versions is the stored one. */
function gadgets(t: TestContext) {
  const group = `${t.namespace}.lab.test`
  const name = `gadgets.${group}`
  t.defer(() => t.kubectl(`delete crd ${name} --ignore-not-found --wait=false`))
  const definition = (specSchemas: Record<string, object>) =>
    jsonDocument({
      apiVersion: 'apiextensions.k8s.io/v1',
      kind: 'CustomResourceDefinition',
      metadata: { name },
      spec: {
        group,
        scope: 'Namespaced',
        names: { kind: 'Gadget', plural: 'gadgets' },
        versions: Object.entries(specSchemas).map(([version, spec], index, all) => ({
          name: version,
          served: true,
          storage: index === all.length - 1,
          schema: {
            openAPIV3Schema: { type: 'object', properties: { spec: { type: 'object', ...spec } } },
          },
        })),
      },
    })
  const gadget = (version: string, spec: object) =>
    jsonDocument({
      apiVersion: `${group}/${version}`,
      kind: 'Gadget',
      metadata: { name: 'g' },
      spec,
    })
  return { group, name, definition, gadget, target: `${name}/g` }
}

scenario('a null limit is no limit', async (t) => {
  await t.given(
    app(1, { spec: 'replicas: 0', container: 'resources: {limits: {cpu: null, memory: 64Mi}}' }),
  )

  expect((await liveSpec(t)).template.spec.containers[0].resources.limits).toEqual({
    memory: '64Mi',
  })
})

scenario(
  'a null stays only where the schema allows it, even without permission to read the CRD',
  async (t) => {
    const { group, definition, gadget, target } = gadgets(t)
    const properties = {
      list: { type: 'array', items: { type: 'string' } },
      optional: { type: 'string', nullable: true },
      values: { type: 'object', 'x-kubernetes-preserve-unknown-fields': true },
    }
    await t.given(definition({ v1: { properties } }))
    await t.until(async () => (await t.kubectl('get --raw /openapi/v3')).includes(group))
    const kubeconfig = await t.kubeconfigFor([
      { apiGroups: [group], resources: ['gadgets'], verbs: ['*'] },
    ])

    await t.given(
      gadget('v1', { list: null, optional: null, values: { limit: null } }),
      {},
      { kubeconfig },
    )

    expect(await liveSpec(t, target)).toEqual({ optional: null, values: { limit: null } })
  },
)

scenario(
  'a resource moves to a version with a new field, and loses what its manifest dropped',
  async (t) => {
    const { definition, gadget, target } = gadgets(t)
    const old = { ...SIZE, color: { type: 'string' }, owner: { type: 'string' } }
    const crd = definition({
      v1alpha1: { properties: old },
      v1: { properties: { ...old, policy: { type: 'string', default: 'deny' } } },
    })
    await t.given(crd)
    await t.apply(gadget('v1alpha1', { size: 1, color: 'red' }), '--server-side')
    await t.apply(
      gadget('v1alpha1', { owner: 'operator' }),
      '--server-side',
      '--field-manager=operator',
    )

    await t.given(gadget('v1', { size: 2 }))

    expect(await liveSpec(t, target)).toEqual({ size: 2, policy: 'deny', owner: 'operator' })
    const { kubeconfig, requests } = await t.faultProxy()
    const again = await t.given(gadget('v1', { size: 2 }), {}, { kubeconfig })
    expect([again.outputs.changed, writesOf(requests)]).toEqual(['false', []])
  },
)

scenario(
  'a resource is applied after its CRD has dropped the version that created it',
  async (t) => {
    const { name, definition, gadget, target } = gadgets(t)
    const schema = { properties: SIZE }
    await t.given(definition({ v1alpha1: schema, v1: schema }) + gadget('v1alpha1', { size: 1 }))

    await t.given(definition({ v1: schema }))
    await t.until(
      async () =>
        !(await t.kubectl('api-versions')).includes(`${name.slice('gadgets.'.length)}/v1alpha1`),
    )
    const run = await t.given(gadget('v1', { size: 2 }))

    expect(await liveSpec(t, target)).toEqual({ size: 2 })
    expect(run.log).not.toMatch(/Attempt \d to (dry-run|apply)/)
  },
)

scenario("a controller's field that breaks a rule of the schema is blamed", async (t) => {
  const { definition, gadget, target } = gadgets(t)
  const properties = { ...SIZE, url: { type: 'string' }, path: { type: 'string' } }
  const rules = [{ rule: '!(has(self.url) && has(self.path))', message: 'set only one source' }]
  await t.given(
    definition({ v1: { properties, 'x-kubernetes-validations': rules } }) +
      gadget('v1', { size: 1 }),
  )
  await patchAs(t, 'defaulter', target, { spec: { path: '/data' } })

  expect(
    errorsOf(await t.deploy(gadget('v1', { size: 1, url: 'https://lab.test' }))),
  ).toMatchObject([
    {
      reason: 'FieldConflict',
      message: 'it conflicts with spec.path, which is not in the manifest and was set by defaulter',
    },
  ])
})

scenario('a map and a list can be emptied, by a deploy and by a rollback', async (t) => {
  const { definition, gadget, target } = gadgets(t)
  const route = { type: 'object', required: ['name'], properties: { name: { type: 'string' } } }
  const properties = {
    options: { type: 'object', additionalProperties: { type: 'string' } },
    routes: {
      type: 'array',
      items: route,
      'x-kubernetes-list-type': 'map',
      'x-kubernetes-list-map-keys': ['name'],
    },
  }
  const [filled, empty] = [
    { options: { shape: 'round' }, routes: [{ name: 'read' }] },
    { options: {}, routes: [] },
  ]
  await t.given(definition({ v1: { properties, required: ['options'] } }) + gadget('v1', filled))

  expect((await failingDeploy(t, gadget('v1', empty))).outputs.rollback).toBe('Succeeded')
  expect(await liveSpec(t, target)).toEqual(filled)

  await t.given(gadget('v1', empty))
  expect(await liveSpec(t, target)).toEqual(empty)
  expect((await t.given(gadget('v1', empty))).outputs.changed).toBe('false')

  expect((await failingDeploy(t, gadget('v1', filled))).outputs.rollback).toBe('Succeeded')
  expect(await liveSpec(t, target)).toEqual(empty)
})

scenario('redeploying a release whose manifest has a null writes nothing', async (t) => {
  const manifest = app(1, { spec: 'replicas: 0\nminReadySeconds: null' })
  await t.given(manifest, { release: 'shop' })
  const { kubeconfig, requests } = await t.faultProxy()

  await t.given(manifest, { release: 'shop' }, { kubeconfig })

  expect(writesOf(requests.filter((request) => !isLockRequest(request)))).toEqual([])
})
