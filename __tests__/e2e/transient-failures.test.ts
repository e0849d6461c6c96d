import { expect } from '@jest/globals'
import {
  configMap,
  deployment,
  job,
  NEVER_READY,
  object,
  READY,
  readyWhen,
  scenario,
  secret,
  shell,
  statefulSet,
  STAY,
} from './support/index.js'
import { errorsOf, untilSaid, VIRTUAL, warningsOf } from './verdicts.js'

const HASTY = { 'failure-grace': '1s' }
const annotations = { 'kube-rollout/max-crashes': '1' }

scenario("a registry's 503 is a warning, however short the grace", async (t) => {
  const run = await t.deploy(deployment({ image: `lab.test/app:flaky-${t.namespace}` }), HASTY)

  expect(run.outputs.phase).toBe('Completed')
  expect(warningsOf(run)).toContain('image cannot be pulled for now')
})

scenario('a missing Secret waits for the Job that may be making it', async (t) => {
  const manifest =
    deployment({ container: `${READY}\nenvFrom: [{secretRef: {name: keys}}]` }) +
    job(t.gated(shell('until test -e /gate/open; do sleep 0.5; done')))
  const run = t.start(manifest, { 'failure-grace': '0s' })
  await untilSaid(t, run, 'Secret keys is missing')

  await t.apply(secret({ a: 'b' }))
  t.signal()

  expect((await run.done).outputs.phase).toBe('Completed')
})

scenario('an app that crashes until its database is up gets one more start', async (t) => {
  const app = t.gated(
    `${shell(`test -e /gate/open || exit 1; ${STAY}`)}\n${readyWhen('test -e /gate/open')}`,
  )
  const manifest = deployment({ annotations, ...app }) + statefulSet({ name: 'db', ...t.gated() })
  const run = t.start(manifest, { 'failure-grace': '0s', settle: '0s' })
  await untilSaid(t, run, 'container app crashes')

  t.signal()

  expect((await run.done).outputs.phase).toBe('Completed')
})

scenario('a crash loop whose config this deploy mends gets one more start', async (t) => {
  const container = `${shell(`test $MODE = good || exit 1; ${STAY}`)}\n${readyWhen('test $MODE = good')}`
  const app = deployment({
    annotations,
    container: `${container}\nenvFrom: [{configMapRef: {name: settings}}]`,
  })
  const broken = await t.deploy(configMap({ MODE: 'bad' }) + app, HASTY)
  expect(broken.outputs['failure-reason']).toBe('CrashLoop')

  const run = await t.deploy(configMap({ MODE: 'good' }) + app, {
    'failure-grace': '0s',
    settle: '0s',
  })

  expect(run.outputs.phase).toBe('Completed')
})

scenario("the old revision's broken pods are not held against the new one", async (t) => {
  const broken = await t.deploy(
    deployment({ image: 'lab.test/app:missing', container: NEVER_READY }),
  )
  expect(broken.outputs['failure-reason']).toBe('ImagePullFailed')

  const run = await t.deploy(deployment({ ...VIRTUAL, spec: 'minReadySeconds: 2' }))

  expect(run.outputs.status).toBe('Completed')
})

scenario('one bad node does not fail a rollout whose other pods are ready', async (t) => {
  // The scenario plays the scheduler. The virtual node pulls nothing, so only the real one fails.
  const broken = { image: 'lab.test/app:missing', pod: 'schedulerName: nobody' }
  const run = t.start(deployment({ ...broken, spec: 'replicas: 2' }), {
    'progress-deadline': '10s',
  })
  const pods = await t.until(async () => {
    const { items } = await t.get('pods')
    return items.length === 2 && items
  })
  const bind = (index: number, name: string) => {
    const metadata = { name: pods[index].metadata.name }
    return t.kubectl(
      'create -f -',
      object({ apiVersion: 'v1', kind: 'Binding', metadata, target: { name } }),
    )
  }

  await bind(0, 'virtual')
  await untilSaid(t, run, '1 ready')
  await bind(1, 'real')

  expect(errorsOf(await run.done).web).toMatchObject({
    reason: 'ProgressDeadlineExceeded',
    message: 'no progress for 10s: image not found',
    detail: expect.stringContaining('(1 of 2 new pods)'),
  })
})
