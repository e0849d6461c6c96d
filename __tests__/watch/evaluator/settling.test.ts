// Which containers must settle, and for how long after a probe has killed them.
import { describe, expect, test } from '@jest/globals'
import {
  backingOff,
  deployment,
  event,
  type ObjectTree,
  type PartialContainerStatus,
  READINESS_PROBE,
  restarted,
  RUNNING_READY,
  RUNNING_UNREADY,
  timestampAt,
  type WorkloadOptions,
} from '../../health/fixtures.js'
import { resultOf, type Rollout, type SimulationOptions, timeline } from '../simulation.js'

const PROBED = { name: 'probed', ...READINESS_PROBE }
const UNPROBED = { name: 'unprobed' }
const NATIVE = { restartPolicy: 'Always' }

test.each<[string, object[], object[], number]>([
  ['only a sidecar has a probe', [UNPROBED, PROBED], [], 5],
  ['only a native sidecar has a probe', [UNPROBED], [{ ...PROBED, ...NATIVE }], 5],
  ['only a native sidecar has no probe', [PROBED], [{ ...UNPROBED, ...NATIVE }], 5],
  ['every container has a probe', [PROBED, PROBED], [{ ...PROBED, ...NATIVE }], 0],
  ['only an init container has no probe', [PROBED], [UNPROBED], 0],
])('settling when %s', async (_, containers, initContainers, second) => {
  const [workload, replicaSet, pod] = deployment([RUNNING_READY])
  const spec = { replicas: 1, template: { spec: { containers, initContainers } } }
  const world: ObjectTree = [{ ...workload, spec }, { ...replicaSet, spec }, pod]
  expect(await resultOf({ stateAt: () => world })).toBe(`Ready at ${second}`)
})

describe('a container with a liveness or startup probe', () => {
  /** With the default settings, this kills a container 20 to 30 s after it starts to fail. */
  const PROBE = { httpGet: { port: 80 } }
  const LIVENESS = { container: { ...READINESS_PROBE, livenessProbe: PROBE } }

  const run = (from: number, to: number): object => ({
    exitCode: 137,
    startedAt: timestampAt(from),
    finishedAt: timestampAt(to),
  })
  const readySince = (second: number): PartialContainerStatus => ({
    ...RUNNING_READY,
    state: { running: { startedAt: timestampAt(second) } },
  })
  const readyAfterRun = (times: number, from: number, to: number): PartialContainerStatus =>
    restarted(times, readySince(to), run(from, to))
  const app = (
    changes: Record<number, PartialContainerStatus>,
    options: WorkloadOptions = LIVENESS,
  ): Rollout => ({ stateAt: (second) => deployment([timeline(changes)(second)], options) })

  test.each<[string, WorkloadOptions, SimulationOptions, number]>([
    ['a liveness probe', LIVENESS, {}, 73],
    ['a startup probe', { container: { ...READINESS_PROBE, startupProbe: PROBE } }, {}, 73],
    ['a probe, with minReadySeconds', { ...LIVENESS, spec: { minReadySeconds: 1 } }, {}, 73],
    ['a probe, with a shorter settle', LIVENESS, { settle: 10_000 }, 73],
    ['a probe, with a shorter deadline', LIVENESS, { progressDeadline: 35_000 }, 73],
    ['a probe, with settling turned off', LIVENESS, { settle: 0 }, 30],
    [
      'something else, because its probe is too slow',
      { container: { livenessProbe: { ...PROBE, initialDelaySeconds: 60 } } },
      {},
      35,
    ],
  ])('that is killed after 30 s by %s', async (_, options, limits, second) => {
    const killedOnce = app({ 0: RUNNING_UNREADY, 30: readyAfterRun(1, 0, 30) }, options)
    expect(await resultOf(killedOnce, limits)).toBe(`Ready at ${second}`)
  })

  test('is a crash loop if it is ready between the kills', async () => {
    const changes = {
      0: RUNNING_UNREADY,
      25: readyAfterRun(1, 0, 25),
      58: readyAfterRun(2, 25, 58),
      88: backingOff(3, run(58, 88)),
    }
    expect(await resultOf(app(changes))).toBe('CrashLoop at 88')
  })

  test('need not repeat a run of days', async () => {
    const changes = { 0: RUNNING_UNREADY, 10: readyAfterRun(1, -200_000, 10) }
    expect(await resultOf(app(changes))).toBe('Ready at 83')
  })

  test.each([
    [-3, 41.5],
    [-600, 0],
  ])('gets credit for having run since %i s, before the deploy', async (since, second) => {
    const world = deployment([readyAfterRun(1, since - 30, since)], LIVENESS)
    expect(await resultOf({ stateAt: () => world, before: world[0] })).toBe(`Ready at ${second}`)
  })

  test('has not settled while the kubelet is stopping it, although it is still ready', async () => {
    const container = { livenessProbe: { ...PROBE, periodSeconds: 1 } }
    const { stateAt } = app({ 0: readySince(0), 33: readyAfterRun(1, 0, 33) }, { container })
    const message = 'Container app failed liveness probe, will be restarted'
    const killing = event(stateAt(0)[2], 'Killing', message, { lastTimestamp: timestampAt(3) })
    expect(
      await resultOf({
        stateAt: (second) => [...stateAt(second), ...(second < 3 ? [] : [killing])],
      }),
    ).toBe('Ready at 70')
  })
})
