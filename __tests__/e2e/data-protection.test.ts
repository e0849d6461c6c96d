// What pruning, recreating and rolling back must not delete.
import { rmSync } from 'node:fs'
import { expect } from '@jest/globals'
import {
  actionsOf,
  apiGet,
  configMaps,
  coreObject,
  configMap,
  failingDeploy,
  jsonDocument,
  liveData,
  job,
  shell,
  liveNames,
  liveSpec,
  RELEASE_WITH_PRUNE,
  scenario,
  statefulSet,
  virtualDeployment,
} from './support/index.js'
import type { TestContext } from './support/test-context.js'

const PVC_SPEC = { accessModes: ['ReadWriteOnce'], resources: { requests: { storage: '1Gi' } } }

const database = (replicas: number): string =>
  statefulSet({
    pod: 'nodeName: virtual',
    spec: `replicas: ${replicas}
persistentVolumeClaimRetentionPolicy: {whenDeleted: Delete, whenScaled: Delete}
volumeClaimTemplates: ${JSON.stringify([{ metadata: { name: 'data' }, spec: PVC_SPEC }])}`,
  })

/** Returns the UID of the owner, which is a ConfigMap. */
async function createPvcOwnedBy(t: TestContext, name: string): Promise<string> {
  const { uid } = (await apiGet(t, `configmaps/${name}`)).metadata
  const ownerReferences = [{ apiVersion: 'v1', kind: 'ConfigMap', name, uid }]
  const metadata = { name: 'data', ownerReferences }
  await t.apply(
    jsonDocument({ apiVersion: 'v1', kind: 'PersistentVolumeClaim', metadata, spec: PVC_SPEC }),
  )
  return uid
}

const using = (name: string): string => `envFrom: [{configMapRef: {name: ${name}}}]`

/** Its Jobs are suspended, so they have no pod, like a Job that is between two pods. */
function nightlyUsing(name: string): string {
  const containers = [
    { name: 'app', image: 'lab.test/app:1', envFrom: [{ configMapRef: { name } }] },
  ]
  const template = { spec: { restartPolicy: 'Never', containers } }
  return jsonDocument({
    apiVersion: 'batch/v1',
    kind: 'CronJob',
    metadata: { name: 'nightly' },
    spec: {
      schedule: '0 0 29 2 *',
      suspend: true,
      jobTemplate: { spec: { suspend: true, template } },
    },
  })
}

scenario("neither a rollback nor pruning deletes a StatefulSet's PVCs", async (t) => {
  await t.given(database(1), RELEASE_WITH_PRUNE)
  await t.given(database(2), RELEASE_WITH_PRUNE)

  const rollback = await t.given(undefined, { ...RELEASE_WITH_PRUNE, mode: 'rollback' })
  expect(rollback.log).toContain('not rolled back, because that could delete data: spec.replicas')
  expect((await liveSpec(t, 'statefulset/web')).replicas).toBe(2)

  const pruning = await t.given(configMaps('a'), RELEASE_WITH_PRUNE)
  expect(pruning.log).toContain('deleting it would delete its PVCs')
  expect(await liveNames(t, 'persistentvolumeclaims')).toEqual(['data-web-0', 'data-web-1'])

  await t.kubectl('annotate statefulset/web kube-rollout/prune=true')
  const allowed = await t.given(configMaps('a'), RELEASE_WITH_PRUNE)
  expect(actionsOf(allowed)['StatefulSet/web']).toBe('Pruned')
})

scenario('a StatefulSet that a rollback cannot scale down is not called restored', async (t) => {
  await t.given(database(1))

  const run = await failingDeploy(t, database(2))

  expect(actionsOf(run)['StatefulSet/web']).toBe('Configured')
  expect(run.log).not.toContain('Restored:')
  expect(run.log).toContain('Left in place: StatefulSet/web (spec.replicas not rolled back).')
  expect(await liveNames(t, 'persistentvolumeclaims')).toEqual(['data-web-0', 'data-web-1'])
})

scenario('an object that owns a PVC is neither recreated nor pruned', async (t) => {
  await t.given(configMaps('a', 'owner'), RELEASE_WITH_PRUNE)
  const uid = await createPvcOwnedBy(t, 'owner')

  const run = await t.deploy(
    coreObject('ConfigMap', 'owner', {}, { 'kube-rollout/recreate': 'always' }),
  )
  expect(run.outputs['failure-message']).toContain('recreating it would delete its PVCs (data)')
  await t.given(configMaps('a'), RELEASE_WITH_PRUNE)
  expect((await apiGet(t, 'configmaps/owner')).metadata.uid).toBe(uid)
})

scenario("an unfinished Job's config is pruned only by a later deploy", async (t) => {
  const version = (v: number): string =>
    configMaps(`job-${v}`, `web-${v}`) +
    nightlyUsing(`job-${v}`) +
    virtualDeployment({ container: using(`web-${v}`) })
  const inputs = { ...RELEASE_WITH_PRUNE, settle: '0s' }
  await t.given(version(1), inputs)
  await t.kubectl('create job tonight --from cronjob/nightly')

  const plan = await t.given(version(2), { ...inputs, mode: 'plan' })
  const run = await t.given(version(2), inputs)
  for (const each of [plan, run]) {
    expect(each.log).toContain(`not pruned: Job ${t.namespace}/tonight still uses it`)
    expect(actionsOf(each)['ConfigMap/web-1']).toBe('Pruned')
  }
  expect(await liveNames(t, 'configmaps')).toEqual(['job-1', 'job-2', 'web-2'])

  await t.kubectl('delete job/tonight')
  await t.given(version(2), inputs)
  expect(await liveNames(t, 'configmaps')).toEqual(['job-2', 'web-2'])
})

scenario("without permission to list Jobs, a failed pod keeps its Job's config", async (t) => {
  const kubeconfig = await t.kubeconfigFor([
    {
      apiGroups: [''],
      resources: ['configmaps', 'secrets'],
      verbs: ['get', 'create', 'patch', 'delete'],
    },
    { apiGroups: [''], resources: ['pods'], verbs: ['list'] },
  ])
  await t.given(configMaps('a', 'unused', 'used'), RELEASE_WITH_PRUNE)
  await t.apply(job({ container: `${shell('exit 1')}\n${using('used')}` }))
  await t.until(async () => (await t.get('job/migrate')).status.failed)

  await t.given(configMaps('a'), RELEASE_WITH_PRUNE, { kubeconfig })
  expect(await liveNames(t, 'configmaps')).toEqual(['a', 'used'])
})

scenario('a file that came out empty stops pruning until it is deleted', async (t) => {
  const inputs = { ...RELEASE_WITH_PRUNE, manifests: 'k8s' }
  t.write('k8s/values.yaml', 'replicas: 1')
  const [, old, web] = ['a', 'old', 'web'].map((name) =>
    t.write(`k8s/${name}.yaml`, configMaps(name)),
  )
  await t.given(undefined, inputs)

  rmSync(old)
  t.write('k8s/web.yaml', '')
  const run = await t.given(undefined, inputs)
  expect(run.log).toMatch(/nothing is pruned.* was skipped: k8s\/web\.yaml/)
  // The revision that this deploy stored lacks the object too.
  await t.given(undefined, { ...RELEASE_WITH_PRUNE, mode: 'rollback', revision: '2' })
  expect(await liveNames(t, 'configmaps')).toEqual(['a', 'old', 'web'])

  rmSync(web)
  await t.given(undefined, inputs)
  expect(await liveNames(t, 'configmaps')).toEqual(['a'])
})

/** A Job that fails once the gate opens. */
const failingAtGate = (t: TestContext): string =>
  job({
    spec: 'backoffLimit: 0',
    ...t.gated(shell('until test -e /gate/open; do sleep 0.2; done; exit 1')),
  })

scenario('an automatic rollback honours an opt-out that was added during the run', async (t) => {
  const version = (v: string): string => configMap({ v }) + configMap({ v }, 'marked')
  await t.given(version('1'))
  const running = t.start(version('2') + failingAtGate(t))
  await t.until(() => t.get('job/migrate'))
  await t.kubectl('annotate configmap/marked kube-rollout/rollback=no')
  t.openGate()

  expect((await running.done).log).toContain('it was excluded from rollbacks during this run')
  expect(await liveData(t)).toEqual({ v: '1' })
  expect(await liveData(t, 'configmap/marked')).toEqual({ v: '2' })
})

scenario('an automatic rollback does not recreate an object that now owns a PVC', async (t) => {
  const owner = (v: string): string =>
    coreObject(
      'ConfigMap',
      'owner',
      { immutable: true, data: { v } },
      { 'kube-rollout/recreate': 'on-immutable' },
    )
  await t.given(owner('1'))
  const running = t.start(owner('2') + failingAtGate(t))
  await t.until(() => t.get('job/migrate'))
  const uid = await createPvcOwnedBy(t, 'owner')
  t.openGate()

  const { outputs, log } = await running.done
  expect(outputs.rollback).toBe('Failed')
  expect(log).toContain('which would delete its PVCs (data)')
  expect((await apiGet(t, 'configmaps/owner')).metadata.uid).toBe(uid)
})
