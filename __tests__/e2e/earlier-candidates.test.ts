// What becomes of the candidates of a run that was killed or paused.
import { expect } from '@jest/globals'
import {
  app,
  isWriteTo,
  kindsNamedAfter,
  liveData,
  liveImage,
  liveSpec,
  LOCK_NAME,
  pauseDeploy,
  pauseWrite,
  QUICK_BLUE_GREEN,
  QUICK_CANARY,
  readReleaseRecord,
  RELEASE,
  type Running,
  scenario,
  type TestContext,
  versionedApp,
} from './support/index.js'

/** Also deletes the run's lock, so that the next run need not wait for it to expire. */
async function kill(t: TestContext, run: Running<unknown>): Promise<string> {
  run.child.kill('SIGKILL')
  await run.done
  await t.kubectl(`delete secret ${LOCK_NAME}`)
  return (await readReleaseRecord(t)).candidates?.set.id ?? 'not recorded'
}

scenario('a canary and its config expire once the run stops extending the deadline', async (t) => {
  await t.given(versionedApp(1), RELEASE)
  const run = t.start(versionedApp(2), { ...QUICK_CANARY, hold: '1m' })
  await t.until(() => run.log().includes('has 50% of the traffic'))
  const id = await kill(t, run)
  const job = `job/kube-rollout-expiry-${id}`
  expect((await liveSpec(t, job)).activeDeadlineSeconds).toBeLessThan(120)

  // Instead of waiting for the deadline.
  await t.kubectl(['patch', job, '-p', '{"spec":{"activeDeadlineSeconds":1}}'])

  await t.until(async () => (await kindsNamedAfter(t, id)).length === 0)
  expect(await liveImage(t)).toBe('lab.test/app:1')
  const promotion = await t.deploy(undefined, { ...RELEASE, mode: 'promote' })
  expect(promotion.outputs['failure-message']).toMatch(/unfinished canary .* cannot be promoted/)
})

for (const mode of ['restart', 'rollback', 'delete']) {
  scenario(`a ${mode} first removes a paused candidate`, async (t) => {
    await t.given(versionedApp(1), RELEASE)
    await t.given(versionedApp(2), RELEASE)
    const { candidate } = (await pauseDeploy(t, versionedApp(3))).outputs

    await t.given(undefined, { ...RELEASE, mode, manifests: 'app.yaml' })

    expect(await kindsNamedAfter(t, candidate)).toEqual([])
    // A rollback goes back from the paused version, and not from the stable one.
    expect(await liveData(t)).toEqual(mode === 'delete' ? undefined : { version: '2' })
  })
}

for (const [mode, version] of Object.entries({ promote: '2', abort: '1' })) {
  scenario(`${mode} ends a promotion that was killed half-way`, async (t) => {
    await t.given(versionedApp(1), RELEASE)
    await pauseDeploy(t, versionedApp(2), QUICK_BLUE_GREEN)
    const { kubeconfig, paused } = await pauseWrite(t, isWriteTo('services/web'))
    const promotion = t.start(undefined, { ...RELEASE, mode: 'promote' }, { kubeconfig })
    await paused()
    const candidate = await kill(t, promotion)
    expect(await liveImage(t)).toBe('lab.test/app:2')

    const run = await t.given(undefined, { ...RELEASE, mode, candidate })

    expect(run.outputs.revision).toBe(version)
    expect(await liveImage(t)).toBe(`lab.test/app:${version}`)
    expect(await liveData(t)).toEqual({ version })
    expect((await liveSpec(t, 'service/web')).selector).toEqual({ app: 'web' })
    expect(await kindsNamedAfter(t, candidate)).toEqual([])
  })
}

scenario('a candidate that serves alone stays until another version can take over', async (t) => {
  const inputs = { ...RELEASE, 'failure-grace': '0s' }
  await t.given(versionedApp(1), RELEASE)
  const { candidate } = (await pauseDeploy(t, versionedApp(2))).outputs
  await t.kubectl('delete deployment web')

  const abort = await t.deploy(undefined, { ...inputs, mode: 'abort' })
  expect(abort.outputs).toMatchObject({ 'failure-reason': 'NotVerified', changed: 'false' })

  const { kubeconfig, paused, resume } = await pauseWrite(t, isWriteTo('deployments/web'))
  const deploy = t.start(versionedApp(3), inputs, { kubeconfig })
  await paused()
  expect((await liveSpec(t, `deployment/web-canary-${candidate}`)).replicas).toBe(1)
  resume()

  expect((await deploy.done).outputs.phase).toBe('Completed')
  expect(await kindsNamedAfter(t, candidate)).toEqual([])
})

scenario('a canary does not expire after a promotion that left it serving alone', async (t) => {
  const spec = 'strategy: {rollingUpdate: {maxSurge: 0, maxUnavailable: 1}}'
  await t.kubectl('create serviceaccount web')
  await t.given(app(1, { spec }), RELEASE)
  const withAccount = app(2, { spec, pod: 'nodeName: virtual\nserviceAccountName: web' })
  const { candidate } = (await pauseDeploy(t, withAccount)).outputs
  // The canary's pod keeps running, but no other pod of its version can be created.
  await t.kubectl('delete serviceaccount web')
  const inputs = { ...RELEASE, rollback: 'never', 'failure-grace': '1s' }

  const promotion = await t.deploy(undefined, { ...inputs, mode: 'promote' })

  expect(promotion.report?.candidate).toMatchObject({ state: 'Running' })
  expect(await kindsNamedAfter(t, candidate)).toEqual(['Deployment', 'Secret'])
  await t.given(undefined, { ...inputs, mode: 'abort' })
  expect(await liveImage(t)).toBe('lab.test/app:1')
  expect(await kindsNamedAfter(t, candidate)).toEqual([])
})

scenario(
  'a stopped canary says what is live, and one that was kept is removed by abort',
  async (t) => {
    await t.given(app(1), RELEASE)
    const checks = '- {name: smoke, run: "false"}'

    const run = await t.deploy(app(2), { ...QUICK_CANARY, checks, rollback: 'never' })

    const { id } = run.report?.candidate as { id: string }
    expect(run.stdout.match(/^Now live: .*lab.test\/app:1/gm)).toHaveLength(1)
    expect(run.stdout).toMatch(/was stopped after it had reached 50% .*\nNext: inspect it/)
    expect(await kindsNamedAfter(t, id)).toEqual(['Deployment'])
    await t.given(undefined, { ...RELEASE, mode: 'abort' })
    expect(await kindsNamedAfter(t, id)).toEqual([])
  },
)
