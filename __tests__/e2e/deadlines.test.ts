// Progress deadlines, the overall timeout, and checking a rollout again with `mode: watch`.
import { expect } from '@jest/globals'
import {
  daemonSet,
  deployment,
  errorsByName,
  job,
  jsonDocument,
  lineOf,
  ON_VIRTUAL_NODE,
  pod,
  READY,
  scenario,
  secret,
  shell,
  statefulSet,
  statesOf,
  TOO_MUCH_CPU,
  waitForEvent,
  waitForLog,
  warningsOf,
} from './support/index.js'

const TIMED_OUT = { phase: 'TimedOut', 'failure-reason': 'ProgressDeadlineExceeded' }

scenario(
  'a Deployment that is already past its progress deadline gets a full new deadline',
  async (t) => {
    const stuck = { spec: 'progressDeadlineSeconds: 3', ...t.gated() }
    await t.apply(deployment(stuck), '--server-side', '--field-manager=kube-rollout')
    await t.kubectl('wait deployment/web --for=condition=Progressing=False --timeout=90s')
    await waitForEvent(t, 'Unhealthy')

    const again = await t.deploy(deployment(stuck))

    expect(again.outputs).toMatchObject({ ...TIMED_OUT, rollback: 'None', 'error-count': '1' })
    expect(Number(again.outputs.duration)).toBeGreaterThanOrEqual(3)
    expect(again.outputs['failure-message']).toContain(
      'readiness probe of container app is failing',
    )
    expect(warningsOf(again)).toContain(
      'the Deployment had already exceeded its progress deadline, so it gets a new deadline of 3s',
    )
    expect(errorsByName(again).web.position?.line).toBe(lineOf(deployment(stuck), /readinessProbe/))

    const { kubeconfig, requests } = await t.faultProxy()
    const withLongerDeadline = deployment({
      ...stuck,
      annotations: { 'kube-rollout/progress-deadline': '1m' },
    })
    const watch = t.start(withLongerDeadline, { mode: 'watch' }, { kubeconfig })
    await waitForLog(t, watch, 'is failing')
    t.openGate()

    expect((await watch.done).outputs).toMatchObject({ phase: 'Completed', changed: 'false' })
    expect(requests.filter(({ method }) => method !== 'GET')).toEqual([])
  },
)

scenario(
  'workloads without a Kubernetes deadline time out too, and report the cause',
  async (t) => {
    const scaled = (replicas: number) =>
      deployment({ spec: `replicas: ${replicas}`, ...TOO_MUCH_CPU })
    await t.given(scaled(0))

    const run = await t.deploy(
      scaled(1) +
        statefulSet({ name: 'db', ...TOO_MUCH_CPU }) +
        daemonSet({ name: 'agent', ...TOO_MUCH_CPU }) +
        job(TOO_MUCH_CPU) +
        pod({ name: 'solo', ...TOO_MUCH_CPU }),
      { 'progress-deadline': '6s', 'failure-grace': '1s' },
    )

    expect(run.outputs).toMatchObject({ ...TIMED_OUT, 'error-count': '5', rollback: 'None' })
    for (const error of Object.values(errorsByName(run))) {
      expect(error).toMatchObject({
        message: 'no progress for 6s: pod cannot be scheduled',
        detail: expect.stringContaining('Insufficient cpu'),
      })
      // The Job is suspended, so watching it again would not help.
      expect(error.next?.includes('`mode: watch`')).toBe(error.object?.kind !== 'Job')
    }
    expect(warningsOf(run)).toEqual([
      ...Array(5).fill('pod cannot be scheduled'),
      'it had not started, and is suspended so that it does not run later by itself',
    ])
  },
)

scenario(
  'an exceeded pod quota is a warning first, and then the cause of the timeout',
  async (t) => {
    const spec = { hard: { pods: '0' } }
    await t.apply(
      jsonDocument({ apiVersion: 'v1', kind: 'ResourceQuota', metadata: { name: 'none' }, spec }),
    )

    const run = await t.deploy(deployment() + statefulSet({ name: 'db' }), {
      'progress-deadline': '6s',
      'failure-grace': '1s',
    })

    expect(run.outputs).toMatchObject(TIMED_OUT)
    expect(warningsOf(run)).toEqual(['pods are over quota', 'pods are over quota'])
    const message = 'no progress for 6s: pods are over quota'
    expect(errorsByName(run)).toMatchObject({ web: { message }, db: { message } })
  },
)

scenario('a slow rollout may run past the progress deadline while it makes progress', async (t) => {
  const strategy = 'strategy: {rollingUpdate: {maxSurge: 1, maxUnavailable: 0}}'
  await t.given(deployment({ ...ON_VIRTUAL_NODE, spec: `replicas: 6\n${strategy}` }))

  const spec = `replicas: 6\nminReadySeconds: 2\n${strategy}`
  const run = await t.deploy(deployment({ ...ON_VIRTUAL_NODE, spec, image: 'lab.test/app:2' }), {
    'progress-deadline': '7s',
  })

  expect(run.outputs.phase).toBe('Completed')
  expect(Number(run.outputs.duration)).toBeGreaterThan(7)
  expect(run.log).toContain('old still running')
})

scenario('a running Job has no progress deadline, and is logged every 30 s', async (t) => {
  const manifest = job(t.gated(shell('until test -e /gate/open; do sleep 1; done')))
  const run = t.start(manifest, { 'progress-deadline': '25s' })

  await waitForLog(t, run, `Still waiting for Job ${t.namespace}/migrate (1 active`)
  t.openGate()

  expect((await run.done).outputs.status).toBe('Completed')
})

scenario(
  'the timeout overrides a longer progress deadline, and ready objects stay Ready',
  async (t) => {
    await t.given(statefulSet({ name: 'db', ...ON_VIRTUAL_NODE }))
    const manifest =
      deployment({ spec: 'progressDeadlineSeconds: 600', ...TOO_MUCH_CPU }) +
      statefulSet({ name: 'db', ...ON_VIRTUAL_NODE })

    const run = await t.deploy(manifest, { timeout: '7s', settle: '1s' })

    expect(run.outputs).toMatchObject({ phase: 'TimedOut', 'failure-reason': 'Timeout' })
    expect(run.outputs['failure-message']).toContain('pod cannot be scheduled')
    expect(statesOf(run)).toEqual({ web: 'TimedOut', db: 'Ready' })
    expect(warningsOf(run)).toContain(
      'the progress deadline of 10m is longer than the timeout of 7s',
    )
  },
)

scenario('watch mode fails if an object is missing or has a different image', async (t) => {
  const same = deployment({ name: 'same', ...ON_VIRTUAL_NODE })
  await t.given(deployment(ON_VIRTUAL_NODE) + same)

  const manifest = deployment({ ...ON_VIRTUAL_NODE, image: 'lab.test/app:2' }) + same + job()
  const run = await t.deploy(manifest, { mode: 'watch' })

  expect(run.code).toBe(1)
  expect(errorsByName(run)).toMatchObject({
    web: { reason: 'NotVerified', position: { line: lineOf(manifest, /app:2/) } },
    migrate: { reason: 'NotVerified', message: 'it is not in the cluster' },
  })
  expect(statesOf(run).same).toBe('Ready')
  expect(await t.get('job/migrate')).toBeUndefined()
})

scenario(
  'watch mode warns if a field other than the image differs from the manifest',
  async (t) => {
    const withValue = (value: string) =>
      deployment({
        ...ON_VIRTUAL_NODE,
        container: `${READY}\nenv: [{name: A, value: '${value}'}]`,
      }) + secret({ password: `correct-horse-${value}` })
    await t.given(withValue('1'))

    const same = await t.deploy(withValue('1'), { mode: 'watch' })
    const other = await t.deploy(withValue('2'), { mode: 'watch' })
    const strict = await t.deploy(withValue('2'), { mode: 'watch', strict: 'true' })

    expect(same.outputs.status).toBe('Completed')
    expect(other.outputs.status).toBe('Completed (2 warnings)')
    expect(other.log).toContain('containers[0].env[0].value differs')
    expect(strict.outputs).toMatchObject({ 'failure-reason': 'NotVerified', 'error-count': '2' })
  },
)
