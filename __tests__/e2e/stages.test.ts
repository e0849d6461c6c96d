// Applying objects in stages, and registering webhooks after their servers.
import { expect } from '@jest/globals'
import {
  app,
  configMap,
  coreObject,
  deployment,
  failFirst,
  failingDeploy,
  FORBIDDEN,
  isWriteTo,
  job,
  jsonDocument,
  LAST_STAGE,
  liveData,
  liveImage,
  MISSING_IMAGE,
  ON_VIRTUAL_NODE,
  resultsOf,
  scenario,
  service,
  shell,
  type TestContext,
  UNSCHEDULABLE,
  warningsOf,
  type WorkloadOptions,
  writesOf,
} from './support/index.js'

const EARLY_STAGE = { 'kube-rollout/stage': '-1' }
const RECREATE_ALWAYS = { 'kube-rollout/recreate': 'always' }
const WAIT_FOR_GATE = shell('until test -e /gate/open; do sleep 0.2; done')

const migration = (options: WorkloadOptions = {}) =>
  job({ annotations: { ...EARLY_STAGE, ...RECREATE_ALWAYS }, spec: 'backoffLimit: 0', ...options })
const lateStageConfig = (v: string) =>
  coreObject('ConfigMap', 'settings', { data: { v } }, { 'kube-rollout/stage': '1' })

scenario(
  'a migration starts after its config is applied, and ends before the app is updated',
  async (t) => {
    await t.given(app(1))

    const running = t.start(app(2) + migration(t.gated(WAIT_FOR_GATE)) + configMap({ v: '2' }))
    await t.until(async () => (await t.get('job/migrate'))?.status.ready)
    expect([await liveData(t), await liveImage(t)]).toEqual([{ v: '2' }, 'lab.test/app:1'])
    t.openGate()

    expect((await running.done).outputs.status).toBe('Completed')
    expect(await liveImage(t)).toBe('lab.test/app:2')
  },
)

scenario('a failed migration skips the later stages, and its config is rolled back', async (t) => {
  await t.given(configMap({ v: '1' }) + app(1))

  const run = await t.deploy(
    configMap({ v: '2' }) + app(2) + migration({ container: shell('exit 1') }),
  )

  expect(run.outputs).toMatchObject({ 'failure-reason': 'JobFailed', rollback: 'Succeeded' })
  expect(resultsOf(run)).toEqual({
    'ConfigMap/settings': 'Restored Ready',
    'Deployment/web': 'None Skipped',
    'Job/migrate': 'Created Failed',
  })
  expect(warningsOf(run)).toContain('what this Job has done cannot be undone')
  expect([await liveData(t), await liveImage(t)]).toEqual([{ v: '1' }, 'lab.test/app:1'])
})

scenario('a stage that times out skips the later stages', async (t) => {
  const database = deployment({ name: 'db', annotations: EARLY_STAGE, ...UNSCHEDULABLE })

  const run = await t.deploy(database + app(1), { 'progress-deadline': '1s' })

  expect(run.outputs.phase).toBe('TimedOut')
  expect(resultsOf(run)).toEqual({
    'Deployment/db': 'Created TimedOut',
    'Deployment/web': 'None Skipped',
  })
})

scenario('a suspended stage blocks the next stage only with strict', async (t) => {
  const manifest = job({ annotations: EARLY_STAGE, spec: 'suspend: true' }) + app(1)

  const run = await t.deploy(manifest, { strict: 'true' })
  expect(run.outputs['failure-reason']).toBe('NotVerified')
  expect(resultsOf(run)['Deployment/web']).toBe('None Skipped')
  expect(resultsOf(await t.given(manifest))['Deployment/web']).toBe('Created Ready')
})

scenario('a skipped stage fails the run, even if the blocking Job later succeeds', async (t) => {
  const READY_WHEN = { 'kube-rollout/ready-when': 'has(metadata.labels)' }
  const slow = coreObject('ConfigMap', 'slow', {}, READY_WHEN)
  const suspendedJob = job({ annotations: EARLY_STAGE, spec: 'suspend: true' })

  const running = t.start(slow + suspendedJob + app(1), { strict: 'true' })
  await t.until(() => running.log().includes('not applied, because an earlier step'))
  await t.kubectl('patch job/migrate -p {"spec":{"suspend":false}}')
  await t.until(async () => (await t.get('job/migrate')).status.succeeded)
  await t.kubectl('label configmap/slow done=yes')

  const run = await running.done
  expect(run.outputs).toMatchObject({ 'failure-reason': 'NotVerified', 'error-count': '1' })
  expect(resultsOf(run)['Deployment/web']).toBe('None Skipped')
})

scenario('a rollback keeps a change that was made while an earlier stage ran', async (t) => {
  await t.given(lateStageConfig('1'))

  const running = failingDeploy(t, lateStageConfig('3') + migration(t.gated(WAIT_FOR_GATE)))
  await t.until(() => t.get('job/migrate'))
  await t.apply(lateStageConfig('2'), '--server-side', '--field-manager=kube-rollout')
  t.openGate()

  expect((await running).outputs.rollback).toBe('Succeeded')
  expect(await liveData(t)).toEqual({ v: '2' })
})

scenario('an object that is deleted while an earlier stage runs is created again', async (t) => {
  await t.given(app(1))

  const running = t.start(app(2) + migration(t.gated(WAIT_FOR_GATE)))
  await t.until(() => t.get('job/migrate'))
  await t.kubectl('delete deployment/web')
  t.openGate()

  expect(resultsOf(await running.done)['Deployment/web']).toBe('Created Ready')
})

scenario(
  "a later stage's write is rolled back to its snapshot even if its response was lost",
  async (t) => {
    await t.given(lateStageConfig('1'))
    const loseOneResponse = failFirst(1, isWriteTo('/settings'), 'lose-reply')
    const { kubeconfig } = await t.faultProxy((request) =>
      isWriteTo('/last')(request) ? FORBIDDEN : loseOneResponse(request),
    )

    const run = await t.deploy(service() + lateStageConfig('2') + LAST_STAGE, {}, { kubeconfig })

    expect(run.outputs.rollback).toBe('Succeeded')
    expect(await liveData(t)).toEqual({ v: '1' })
  },
)

/** A webhook configuration without rules, so that it cannot affect other scenarios. */
function webhook(t: TestContext): string {
  t.defer(() =>
    t.kubectl(`delete validatingwebhookconfiguration ${t.namespace} --ignore-not-found`),
  )
  const clientConfig = { service: { namespace: t.namespace, name: 'web' } }
  return jsonDocument({
    apiVersion: 'admissionregistration.k8s.io/v1',
    kind: 'ValidatingWebhookConfiguration',
    metadata: { name: t.namespace },
    webhooks: [
      { name: 'a.lab.test', clientConfig, sideEffects: 'None', admissionReviewVersions: ['v1'] },
    ],
  })
}

scenario('a webhook is registered once its server is ready', async (t) => {
  let availableAtRegistration: unknown
  const { kubeconfig } = await t.faultProxy(async (request) => {
    if (isWriteTo(`/${t.namespace}`)(request)) {
      availableAtRegistration = (await t.get('deployment/web')).status.availableReplicas
    }
    return undefined
  })

  await t.given(
    webhook(t) + service() + deployment({ ...ON_VIRTUAL_NODE, spec: 'minReadySeconds: 2' }),
    {},
    { kubeconfig },
  )

  expect(availableAtRegistration).toBe(1)
})

scenario(
  'a webhook is registered after failure-grace, in case its server depends on it',
  async (t) => {
    const { kubeconfig, requests } = await t.faultProxy()

    t.start(
      webhook(t) + service() + deployment(UNSCHEDULABLE),
      { 'failure-grace': '1s' },
      { kubeconfig },
    )

    await t.until(() => requests.some(isWriteTo(`/${t.namespace}`)))
    expect(writesOf(requests).slice(0, 2)).toEqual(['services/web', 'deployments/web'])
  },
)

scenario('a webhook is not registered if its server fails', async (t) => {
  const run = await t.deploy(webhook(t) + service() + deployment(MISSING_IMAGE))

  expect(run.outputs['failure-reason']).toBe('ImagePullFailed')
  expect(resultsOf(run)[`ValidatingWebhookConfiguration/${t.namespace}`]).toBe('None Skipped')
})
