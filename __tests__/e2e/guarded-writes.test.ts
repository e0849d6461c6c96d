// Someone else may change an object between the snapshot and the write, or between the write and the end.
import { expect } from '@jest/globals'
import {
  configMap,
  coreObject,
  errorsOf,
  FORBIDDEN,
  isWriteTo,
  LAST_STAGE,
  liveData,
  patchAs,
  pauseWrite,
  resultsOf,
  scenario,
  secret,
  type TestContext,
  warningsOf,
  widgetCrd,
} from './support/index.js'

/** Deploys the ConfigMap, calls `interfere` just before its write arrives, and then fails the deploy. */
async function failAfterInterference(
  t: TestContext,
  manifest: string,
  interfere: () => Promise<unknown>,
) {
  let hasInterfered = false
  const { kubeconfig } = await t.faultProxy(async (request) => {
    if (isWriteTo('/last')(request)) return FORBIDDEN
    if (isWriteTo('/settings')(request) && !hasInterfered) {
      hasInterfered = true
      await interfere()
    }
    return undefined
  })
  return t.deploy(manifest + LAST_STAGE, {}, { kubeconfig })
}

const RECREATED = coreObject(
  'ConfigMap',
  'settings',
  { data: { v: 'new' } },
  { 'kube-rollout/recreate': 'always' },
)
const WRITES: [string, string | undefined, string][] = [
  ['an update', configMap({ v: 'old' }), configMap({ v: 'new' })],
  ['a create', undefined, configMap({ v: 'new' })],
  ['a recreation', configMap({ v: 'old' }), RECREATED],
]
for (const [write, earlier, manifest] of WRITES) {
  scenario(`a rollback restores the version that ${write} really replaced`, async (t) => {
    if (earlier) await t.given(earlier)

    const run = await failAfterInterference(t, manifest, () =>
      t.given(configMap({ v: 'meanwhile' })),
    )

    expect([run.outputs.rollback, await liveData(t)]).toEqual(['Succeeded', { v: 'meanwhile' }])
  })
}

scenario('an edit just before the write is named too', async (t) => {
  await t.given(configMap({ v: '1' }))
  const { kubeconfig, paused, resume } = await pauseWrite(t, isWriteTo('/settings'))
  const running = t.start(configMap({ v: '2' }), {}, { kubeconfig })
  await paused()
  await t.kubectl('patch configmap/settings -p {"data":{"debug":"1"}}')
  resume()

  expect(warningsOf(await running.done)).toEqual([
    'data.debug is not in the manifest, and stays: it is owned by kubectl-patch',
  ])
})

scenario('a status that changes before every attempt does not block the write', async (t) => {
  const { definition, widget, name } = widgetCrd(t)
  await t.given(definition + widget({ size: 1 }))
  let tick = 0
  const { kubeconfig } = await t.faultProxy(async (request) => {
    if (request.isWrite) {
      await patchAs(
        t,
        'operator',
        `${name}/w`,
        { status: { tick: ++tick } },
        '--subresource=status',
      )
    }
    return undefined
  })

  await t.given(widget({ size: 2 }), {}, { kubeconfig })

  expect((await t.get(`${name}/w`)).spec).toEqual({ size: 2 })
})

scenario(
  'config that is reverted or deleted before the end fails the deploy, even if it was unchanged',
  async (t) => {
    const config = (v: string) =>
      configMap({ v }) +
      configMap({ v: 'same' }, 'unchanged') +
      secret({ a: 'kept' }) +
      configMap({ v }, 'labelled')
    await t.given(config('1'))
    const { kubeconfig, paused, resume } = await pauseWrite(t, isWriteTo('/last'))
    const running = t.start(config('2') + LAST_STAGE, {}, { kubeconfig })
    await paused()
    t.defer(() => patchAs(t, 'syncer', 'configmap/settings', { metadata: { finalizers: null } }))
    await patchAs(t, 'syncer', 'configmap/settings', {
      metadata: { finalizers: ['lab.test/syncer'] },
      data: { v: '1' },
    })
    await patchAs(t, 'kubectl-edit', 'configmap/unchanged', { data: { v: 'edited' } })
    await patchAs(t, 'indexer', 'configmap/labelled', { metadata: { labels: { seen: 'yes' } } })
    await t.kubectl('delete secret/keys')
    resume()

    const run = await running.done
    expect(
      errorsOf(run)
        .map(({ object, reason, message }) => `${object?.name} ${reason}: ${message}`)
        .sort(),
    ).toEqual([
      'keys Deleted: the object was deleted during this run',
      'settings Superseded: the object was changed during this run by syncer',
      'unchanged Superseded: the object was changed during this run by kubectl-edit',
    ])
    expect([resultsOf(run)['ConfigMap/labelled'], run.outputs.rollback]).toEqual([
      'Configured Ready',
      'None',
    ])
  },
)
