// Pod failures that may resolve by themselves, and so must not fail the deploy early.
import { expect } from '@jest/globals'
import {
  configMap,
  deployment,
  errorsByName,
  job,
  NEVER_READY,
  ON_VIRTUAL_NODE,
  podBinding,
  READY,
  readyWhen,
  RUN_FOREVER,
  scenario,
  secret,
  shell,
  statefulSet,
  waitForLog,
  warningsOf,
} from './support/index.js'

const SHORT_GRACE = { 'failure-grace': '1s' }
const ONE_CRASH_LIMIT = { 'kube-rollout/max-crashes': '1' }

scenario("a registry's 503 is only a warning, even with a short failure-grace", async (t) => {
  const run = await t.deploy(
    deployment({ image: `lab.test/app:flaky-${t.namespace}` }),
    SHORT_GRACE,
  )

  expect(run.outputs.phase).toBe('Completed')
  expect(warningsOf(run)).toContain('image cannot be pulled for now')
})

scenario(
  'a missing Secret is not a failure while a Job that may create it is running',
  async (t) => {
    const manifest =
      deployment({ container: `${READY}\nenvFrom: [{secretRef: {name: keys}}]` }) +
      job(t.gated(shell('until test -e /gate/open; do sleep 0.5; done')))
    const run = t.start(manifest, { 'failure-grace': '0s' })
    await waitForLog(t, run, 'Secret keys is missing')

    await t.apply(secret({ a: 'b' }))
    t.openGate()

    expect((await run.done).outputs.phase).toBe('Completed')
  },
)

scenario('an app that crashes until its database is ready may restart once more', async (t) => {
  const app = t.gated(
    `${shell(`test -e /gate/open || exit 1; ${RUN_FOREVER}`)}\n${readyWhen('test -e /gate/open')}`,
  )
  const manifest =
    deployment({ annotations: ONE_CRASH_LIMIT, ...app }) + statefulSet({ name: 'db', ...t.gated() })
  const run = t.start(manifest, { 'failure-grace': '0s', settle: '0s' })
  await waitForLog(t, run, 'container app crashes')

  t.openGate()

  expect((await run.done).outputs.phase).toBe('Completed')
})

scenario(
  'a crash-looping app may restart once more after the deploy fixes its config',
  async (t) => {
    const container = `${shell(`test $MODE = good || exit 1; ${RUN_FOREVER}`)}\n${readyWhen('test $MODE = good')}`
    const app = deployment({
      annotations: ONE_CRASH_LIMIT,
      container: `${container}\nenvFrom: [{configMapRef: {name: settings}}]`,
    })
    const broken = await t.deploy(configMap({ MODE: 'bad' }) + app, SHORT_GRACE)
    expect(broken.outputs['failure-reason']).toBe('CrashLoop')

    const run = await t.deploy(configMap({ MODE: 'good' }) + app, {
      'failure-grace': '0s',
      settle: '0s',
    })

    expect(run.outputs.phase).toBe('Completed')
  },
)

scenario("the old revision's broken pods do not fail the new revision", async (t) => {
  const broken = await t.deploy(
    deployment({ image: 'lab.test/app:missing', container: NEVER_READY }),
  )
  expect(broken.outputs['failure-reason']).toBe('ImagePullFailed')

  const run = await t.deploy(deployment({ ...ON_VIRTUAL_NODE, spec: 'minReadySeconds: 2' }))

  expect(run.outputs.status).toBe('Completed')
})

scenario(
  'an image pull failure on one node does not fail early if other pods are ready',
  async (t) => {
    // The test binds the pods itself. The virtual node pulls no images, so only the real node fails.
    const broken = { image: 'lab.test/app:missing', pod: 'schedulerName: nobody' }
    const run = t.start(deployment({ ...broken, spec: 'replicas: 2' }), {
      'progress-deadline': '10s',
    })
    const pods = await t.until(async () => {
      const { items } = await t.get('pods')
      return items.length === 2 && items
    })
    const bindPod = (index: number, nodeName: string) =>
      t.kubectl('create -f -', podBinding(pods[index].metadata.name, nodeName))

    await bindPod(0, 'virtual')
    await waitForLog(t, run, '1 ready')
    await bindPod(1, 'real')

    expect(errorsByName(await run.done).web).toMatchObject({
      reason: 'ProgressDeadlineExceeded',
      message: 'no progress for 10s: image not found',
      detail: expect.stringContaining('(1 of 2 new pods)'),
    })
  },
)
