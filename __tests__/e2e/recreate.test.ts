// The `kube-rollout/recreate` annotation, and Jobs that run again on each deploy.
import { expect } from '@jest/globals'
import {
  app,
  configMap,
  coreObject,
  errorsOf,
  failFirst,
  failingDeploy,
  job,
  pvc,
  resultsOf,
  scenario,
  service,
  statefulSet,
  type TestContext,
} from './support/index.js'

const RECREATE_ALWAYS = { 'kube-rollout/recreate': 'always' }
const RECREATE_ON_IMMUTABLE = { 'kube-rollout/recreate': 'on-immutable' }

const liveUid = async (t: TestContext, target: string) => (await t.get(target)).metadata.uid

scenario('an object is not deleted if its replacement is invalid', async (t) => {
  await t.given(service({ type: 'NodePort' }, RECREATE_ALWAYS))
  const { metadata, spec } = await t.get('service/web')

  const run = await t.deploy(service({ ports: [{ port: 99999 }] }, RECREATE_ALWAYS))
  expect(run.outputs).toMatchObject({ 'failure-reason': 'InvalidManifest', changed: 'false' })
  expect(await liveUid(t, 'service/web')).toBe(metadata.uid)

  // The node port is in use, but only by the Service that will be replaced.
  const again = await t.given(service({ type: 'NodePort', ports: spec.ports }, RECREATE_ALWAYS))
  expect(resultsOf(again)).toEqual({ 'Service/web': 'Recreated Ready' })
})

scenario('an object that holds data is recreated only if it may also be pruned', async (t) => {
  const database = (annotations: Record<string, string>) =>
    statefulSet({
      annotations,
      spec: `replicas: 0
persistentVolumeClaimRetentionPolicy: {whenDeleted: Delete}
volumeClaimTemplates: [{metadata: {name: data}, spec: {accessModes: [ReadWriteOnce], resources: {requests: {storage: 1Gi}}}}]`,
    })
  await t.given(pvc() + database({}))
  const uid = await liveUid(t, 'pvc/data')

  const run = await t.deploy(
    pvc(RECREATE_ON_IMMUTABLE, 'ReadWriteMany') + database(RECREATE_ALWAYS),
  )
  expect(errorsOf(run)).toMatchObject(
    ['its data', 'its PVCs'].map((data) => ({ message: `recreating it would delete ${data}` })),
  )
  expect(await liveUid(t, 'pvc/data')).toBe(uid)

  await t.given(pvc({ ...RECREATE_ON_IMMUTABLE, 'kube-rollout/prune': 'true' }, 'ReadWriteMany'))
  expect((await t.get('pvc/data')).spec.accessModes).toEqual(['ReadWriteMany'])
})

scenario('a rollback undoes a recreation, even of an object that kubectl created', async (t) => {
  await t.kubectl('create -f -', app(1, { container: 'args: [old]' }))
  const before = (await t.get('deployment/web')).spec

  const relabelled = app(2, { annotations: RECREATE_ON_IMMUTABLE }).replaceAll(
    '{app: web}',
    '{app: new}',
  )
  const run = await failingDeploy(t, relabelled)

  expect(run.outputs.rollback).toBe('Succeeded')
  expect((await t.get('deployment/web')).spec).toEqual(before)
})

scenario('a generateName Job is created once per deploy, even if a response is lost', async (t) => {
  const manifest = job({ spec: 'suspend: true' }).replace('name: migrate', 'generateName: migrate-')
  const { kubeconfig } = await t.faultProxy(failFirst(2, ({ isWrite }) => isWrite, 'lose-reply'))

  const run = await t.given(manifest, {}, { kubeconfig })
  const { items } = await t.get('jobs')
  expect(items).toHaveLength(1)
  expect(resultsOf(run)).toEqual({ [`Job/${items[0].metadata.name}`]: 'Created Suspended' })

  await t.given(manifest)
  expect((await t.get('jobs')).items).toHaveLength(2)
})

scenario('a Job runs again only when it is recreated', async (t) => {
  await t.given(job({ annotations: RECREATE_ON_IMMUTABLE }))
  const uid = await liveUid(t, 'job/migrate')

  const same = await t.given(job({ annotations: RECREATE_ON_IMMUTABLE }))
  expect(same.log).toContain('started by an earlier deploy, and does not run again')
  expect(await liveUid(t, 'job/migrate')).toBe(uid)

  const changed = await t.given(
    job({ annotations: RECREATE_ON_IMMUTABLE, image: 'lab.test/app:2' }),
  )
  expect(resultsOf(changed)).toEqual({ 'Job/migrate': 'Recreated Ready' })
  const { items } = await t.get('pods')
  expect(items).toMatchObject([{ spec: { containers: [{ image: 'lab.test/app:2' }] } }])
})

scenario(
  'both rollbacks can undo `immutable: true`, if the change allowed a recreation',
  async (t) => {
    const release = { release: 'shop' }
    const annotations = { 'kube-rollout/recreate': 'on-immutable' }
    const frozen = coreObject(
      'ConfigMap',
      'settings',
      { immutable: true, data: { v: '2' } },
      annotations,
    )
    const isRestored = async () => {
      const { immutable, data } = await t.get('configmap/settings')
      return immutable === undefined && data.v === '1'
    }
    await t.given(configMap({ v: '1' }), release)

    expect((await failingDeploy(t, frozen, undefined, release)).outputs.rollback).toBe('Succeeded')
    expect(await isRestored()).toBe(true)

    await t.given(frozen, release)
    await t.given(undefined, { ...release, mode: 'rollback' })
    expect(await isRestored()).toBe(true)
  },
)
