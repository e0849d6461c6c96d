// An automatic rollback must not overwrite what someone else changed during the deploy.
import { expect } from '@jest/globals'
import {
  app,
  configMap,
  failingDeploy,
  FORBIDDEN,
  isWriteTo,
  jsonDocument,
  LAST_STAGE,
  liveData,
  liveImage,
  liveSpec,
  scenario,
  UNSCHEDULABLE,
  warningsOf,
} from './support/index.js'

scenario('a newer deploy supersedes a running deploy', async (t) => {
  await t.given(configMap({ v: '1' }) + app(1))
  const older = t.start(configMap({ v: '2' }) + app(2, UNSCHEDULABLE), {
    rollback: 'on-failure-or-timeout',
  })
  await t.until(async () => (await liveImage(t)) === 'lab.test/app:2')

  await t.given(configMap({ v: '2' }) + app(3))

  const { outputs } = await older.done
  expect(outputs).toMatchObject({ 'failure-reason': 'Superseded', rollback: 'None' })
  expect(outputs['failure-message']).toContain('changed during this run by another deploy')
  expect([await liveData(t), await liveImage(t)]).toEqual([{ v: '2' }, 'lab.test/app:3'])
})

scenario('a newer change to one object prevents the rollback of every object', async (t) => {
  await t.given(configMap({ v: '1' }) + app(1))

  const run = await failingDeploy(t, configMap({ v: '2' }) + app(2), () =>
    t.kubectl('patch configmap/settings -p {"data":{"v":"hotfix"}}'),
  )

  expect(run.outputs.rollback).toBe('None')
  expect(warningsOf(run)).toEqual([
    'nothing is rolled back, because the object was changed during this run by kubectl-patch',
  ])
  expect([await liveData(t), await liveImage(t)]).toEqual([{ v: 'hotfix' }, 'lab.test/app:2'])
})

scenario('a change made just before the restore is not overwritten', async (t) => {
  await t.given(app(1))
  let failed = false
  const { kubeconfig } = await t.faultProxy(async (request) => {
    if (failed && request.isWrite) await t.kubectl('set image deployment/web app=lab.test/app:3')
    failed ||= isWriteTo('/last')(request)
    return isWriteTo('/last')(request) ? FORBIDDEN : undefined
  })

  const run = await t.deploy(app(2) + LAST_STAGE, {}, { kubeconfig })

  expect(run.outputs.rollback).toBe('None')
  expect(await liveImage(t)).toBe('lab.test/app:3')
})

scenario(
  'scaling and suspending do not prevent a rollback, and the rollback keeps them',
  async (t) => {
    const nightly = (schedule: string) => {
      const containers = [{ name: 'app', image: 'lab.test/app:1' }]
      const jobTemplate = { spec: { template: { spec: { restartPolicy: 'Never', containers } } } }
      const spec = { schedule, suspend: false, jobTemplate }
      return jsonDocument({
        apiVersion: 'batch/v1',
        kind: 'CronJob',
        metadata: { name: 'nightly' },
        spec,
      })
    }
    await t.given(app(1, { spec: 'replicas: 1' }) + nightly('0 0 30 2 *'))

    const run = await failingDeploy(
      t,
      app(2, { spec: 'replicas: 2' }) + nightly('0 0 31 2 *'),
      async () => {
        await t.kubectl('scale deployment/web --replicas 0')
        await t.kubectl('patch cronjob/nightly -p {"spec":{"suspend":true}}')
      },
    )

    expect(run.outputs.rollback).toBe('Succeeded')
    expect([await liveImage(t), (await liveSpec(t)).replicas]).toEqual(['lab.test/app:1', 0])
    expect(await liveSpec(t, 'cronjob/nightly')).toMatchObject({
      schedule: '0 0 30 2 *',
      suspend: true,
    })
  },
)
