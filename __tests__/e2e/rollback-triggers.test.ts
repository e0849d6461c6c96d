// Which failures start an automatic rollback, and which do not.
import { expect } from '@jest/globals'
import {
  app,
  configMap,
  failFirst,
  failingDeploy,
  isWriteTo,
  job,
  liveData,
  liveImage,
  resultsOf,
  scenario,
  shell,
  UNAVAILABLE,
  UNSCHEDULABLE,
  widgetCrd,
} from './support/index.js'

scenario('a write that exhausts its retries rolls back the objects already applied', async (t) => {
  await t.given(configMap({ v: '1' }) + app(1))
  const { kubeconfig } = await t.faultProxy(failFirst(3, isWriteTo('deployments/web'), UNAVAILABLE))

  const run = await t.deploy(configMap({ v: '2' }) + app(2), { 'max-retries': '2' }, { kubeconfig })

  expect(run.outputs).toMatchObject({ 'failure-reason': 'RetriesExhausted', rollback: 'Succeeded' })
  expect(resultsOf(run)).toEqual({
    'ConfigMap/settings': 'Restored Ready',
    'Deployment/web': 'None Failed',
  })
  expect(await liveData(t)).toEqual({ v: '1' })
})

scenario('with rollback: never, a partly applied deploy stays live', async (t) => {
  await t.given(app(1))

  const run = await failingDeploy(t, app(2), undefined, { rollback: 'never' })

  expect(run.outputs).toMatchObject({ phase: 'PartiallyFailed', rollback: 'None' })
  expect(await liveImage(t)).toBe('lab.test/app:2')
})

scenario(
  'a timeout is rolled back only on request, and the rollback has its own deadline',
  async (t) => {
    await t.given(app(1))
    const stuck = app(2, {
      ...UNSCHEDULABLE,
      annotations: { 'kube-rollout/progress-deadline': '1s' },
    })

    const rolledBack = await t.deploy(stuck, { rollback: 'on-failure-or-timeout' })
    expect(rolledBack.outputs).toMatchObject({ phase: 'TimedOut', rollback: 'Succeeded' })
    expect(await liveImage(t)).toBe('lab.test/app:1')

    const notRolledBack = await t.deploy(stuck)
    expect(notRolledBack.outputs).toMatchObject({ phase: 'TimedOut', rollback: 'None' })
    expect(notRolledBack.log).toContain('`mode: watch` waits for it again')
    expect(await liveImage(t)).toBe('lab.test/app:2')
  },
)

scenario('a failure that existed before the deploy does not start a rollback', async (t) => {
  const failingJob = job({ spec: 'backoffLimit: 0', container: shell('exit 1') })
  await t.deploy(app(1) + failingJob)

  const run = await t.deploy(app(2) + failingJob)

  expect(run.outputs).toMatchObject({
    phase: 'PartiallyFailed',
    'failure-reason': 'JobFailed',
    rollback: 'None',
  })
  expect(await liveImage(t)).toBe('lab.test/app:2')
})

scenario('a failure to list a kind does not start a rollback', async (t) => {
  await t.given(configMap({ v: '1' }))
  const { definition, widget } = widgetCrd(t)
  const { kubeconfig } = await t.faultProxy(({ method, path }) =>
    method === 'GET' && path.endsWith('/widgets') ? UNAVAILABLE : undefined,
  )

  const run = await t.deploy(
    configMap({ v: '2' }) + definition + widget({}, {}),
    { 'max-retries': '1' },
    { kubeconfig },
  )

  expect(run.outputs).toMatchObject({ 'failure-reason': 'RetriesExhausted', rollback: 'None' })
  expect(await liveData(t)).toEqual({ v: '2' })
})

scenario('expired credentials do not start a rollback', async (t) => {
  await t.given(app(1))
  let expired = false
  const proxy = await t.faultProxy(() =>
    expired ? { code: 401, message: 'Unauthorized' } : undefined,
  )

  const running = t.start(app(2, UNSCHEDULABLE), { rollback: 'on-failure-or-timeout' }, proxy)
  await t.until(() => running.log().includes('configured'))
  expired = true
  proxy.cut()

  expect((await running.done).outputs).toMatchObject({
    'failure-reason': 'Unauthorized',
    rollback: 'None',
  })
  expect(await liveImage(t)).toBe('lab.test/app:2')
})
