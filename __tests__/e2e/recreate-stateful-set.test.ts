// Recreating a StatefulSet keeps its pods where the new one can adopt them.
import { expect } from '@jest/globals'
import {
  apiGet,
  app,
  deployment,
  errorsOf,
  failingDeploy,
  liveSpec,
  MISSING_IMAGE,
  ON_VIRTUAL_NODE,
  RELEASE,
  resultsOf,
  scenario,
  statefulSet,
  type TestContext,
  warningsOf,
} from './support/index.js'

const RECREATE = { 'kube-rollout/recreate': 'on-immutable' }

function database(
  sizes: Record<string, string>,
  annotations: Record<string, string> = RECREATE,
  spec = '',
) {
  const templates = Object.entries(sizes).map(([name, storage]) => ({
    metadata: { name },
    spec: { accessModes: ['ReadWriteOnce'], resources: { requests: { storage } } },
  }))
  return statefulSet({
    ...ON_VIRTUAL_NODE,
    annotations,
    spec: `replicas: 2\nvolumeClaimTemplates: ${JSON.stringify(templates)}\n${spec}`,
  })
}

async function uidsOf(t: TestContext, plural: string): Promise<string[]> {
  const { items } = await apiGet(t, plural)
  return items.map(({ metadata }: { metadata: { uid: string } }) => metadata.uid)
}

scenario(
  'a larger claim template keeps the pods and the PVCs, in a rollback too, and names the PVCs',
  async (t) => {
    const deletesPvcs = 'persistentVolumeClaimRetentionPolicy: {whenDeleted: Delete}'
    await t.given(database({ data: '1Gi' }, {}, deletesPvcs))
    const before = [await uidsOf(t, 'pods'), await uidsOf(t, 'persistentvolumeclaims')]

    const [refusal] = errorsOf(await t.deploy(database({ data: '2Gi' }, {}, deletesPvcs)))
    expect(refusal.next).toContain('Its pods keep running, and its existing PVCs do not change.')

    const larger = database({ data: '2Gi' }, RECREATE, deletesPvcs)
    expect((await failingDeploy(t, larger)).outputs.rollback).toBe('Succeeded')
    const [template] = (await liveSpec(t, 'statefulset/web')).volumeClaimTemplates
    expect(template.spec.resources.requests.storage).toBe('1Gi')

    const run = await t.given(larger)
    expect(resultsOf(run)).toEqual({ 'StatefulSet/web': 'Recreated Ready' })
    expect(warningsOf(run)).toEqual([
      'the new resources.requests.storage applies only to new PVCs, and not to data-web-0, data-web-1',
    ])
    expect([await uidsOf(t, 'pods'), await uidsOf(t, 'persistentvolumeclaims')]).toEqual(before)
  },
)

scenario(
  'an added claim template replaces the pods, which cannot get another volume',
  async (t) => {
    await t.given(database({ data: '1Gi' }))
    const oldPods = await uidsOf(t, 'pods')

    await t.given(database({ data: '1Gi', logs: '1Gi' }))

    expect((await uidsOf(t, 'pods')).filter((uid) => !oldPods.includes(uid))).toHaveLength(2)
  },
)

scenario('going back to a revision recreates a StatefulSet that keeps its PVCs', async (t) => {
  const deletesPvcs = 'persistentVolumeClaimRetentionPolicy: {whenDeleted: Delete}'
  await t.given(database({ data: '1Gi' }, RECREATE, deletesPvcs) + app(1), RELEASE)
  const pvcs = await uidsOf(t, 'persistentvolumeclaims')
  const larger = database({ data: '2Gi' }, RECREATE, deletesPvcs)
  await t.deploy(larger + deployment(MISSING_IMAGE), { ...RELEASE, rollback: 'never' })

  const run = await t.deploy(
    larger + deployment({ ...MISSING_IMAGE, spec: 'replicas: 2' }),
    RELEASE,
  )

  expect(run.outputs).toMatchObject({ rollback: 'Succeeded', revision: '1' })
  const [template] = (await liveSpec(t, 'statefulset/web')).volumeClaimTemplates
  expect(template.spec.resources.requests.storage).toBe('1Gi')
  expect(await uidsOf(t, 'persistentvolumeclaims')).toEqual(pvcs)
})
