import { expect, test } from '@jest/globals'
import { DeployActivity } from '../../../src/watch/evaluator/deploy-activity.js'
import { RolloutEvaluator } from '../../../src/watch/evaluator/rollout-evaluator.js'
import {
  timestampAt,
  crashed,
  deployment,
  pod,
  podSpec,
  READINESS_PROBE,
  restarted,
  type PartialContainerStatus,
  RUNNING_UNREADY,
  RUNNING_READY,
  type WorkloadOptions,
  type ObjectTree,
} from '../../health/fixtures.js'
import {
  createApplied,
  resultOf,
  createLimits,
  createObservation,
  type Rollout,
  type SimulationOptions,
  timeline,
} from '../simulation.js'

const NO_PROBE = { container: {} }

function onePod(changes: Record<number, PartialContainerStatus>, parts?: WorkloadOptions): Rollout {
  return { stateAt: (second) => deployment([timeline(changes)(second)], parts) }
}

test.each<[string, WorkloadOptions, SimulationOptions, number]>([
  ['a pod with a readiness probe needs no extra time', {}, {}, 2],
  ['a pod without a readiness probe needs 5 s', NO_PROBE, {}, 7],
  [
    'a workload with minReadySeconds needs no extra time',
    { ...NO_PROBE, spec: { minReadySeconds: 1 } },
    {},
    2,
  ],
  ['0s turns settling off', NO_PROBE, { settle: 0 }, 2],
  ['a duration also applies to a pod with a probe', {}, { settle: 20_000 }, 22],
  [
    'a shorter deadline does not interrupt the period',
    {},
    { settle: 20_000, progressDeadline: 10_000 },
    22,
  ],
])('settle: %s', async (_, parts, options, second) => {
  expect(await resultOf(onePod({ 0: RUNNING_UNREADY, 2: RUNNING_READY }, parts), options)).toBe(
    `Ready at ${second}`,
  )
})

test('a crash restarts the settle period', async () => {
  expect(
    await resultOf(
      onePod({ 0: RUNNING_READY, 3: crashed(1), 4: restarted(1, RUNNING_READY) }, NO_PROBE),
    ),
  ).toBe('Ready at 9')
})

test('a restart that is too quick to show as not ready also restarts the settle period', async () => {
  expect(
    await resultOf(onePod({ 0: RUNNING_READY, 3: restarted(1, RUNNING_READY) }, NO_PROBE)),
  ).toBe('Ready at 8')
})

test('a pod with a probe must also settle once it has restarted', async () => {
  expect(await resultOf(onePod({ 0: RUNNING_UNREADY, 3: restarted(1, RUNNING_READY) }))).toBe(
    'Ready at 8',
  )
})

test("an injected proxy's probe does not count as the app's probe", async () => {
  const [workload, owner] = deployment([RUNNING_READY], NO_PROBE)
  const containers = [...podSpec({}).containers, { name: 'proxy', ...READINESS_PROBE }]
  expect(
    await resultOf({
      stateAt: () => [workload, owner, pod(RUNNING_READY, { owner, spec: { containers } })],
    }),
  ).toBe('Ready at 5')
})

test('a pod that was ready long before the deploy does not need to settle', async () => {
  const world = deployment(
    [{ ...RUNNING_READY, state: { running: { startedAt: timestampAt(-60) } } }],
    NO_PROBE,
  )
  expect(await resultOf({ stateAt: () => world, before: world[0] })).toBe('Ready at 0')
})

test('a terminated pod that is left over from a node shutdown is not waited for', async () => {
  const world = deployment([RUNNING_READY])
  const leftover = pod(crashed(1, { exitCode: 0 }), {
    name: 'left',
    owner: world[1],
    status: { phase: 'Succeeded' },
  })
  expect(await resultOf({ stateAt: () => [...world, leftover] })).toBe('Ready at 0')
})

test("without permission to list pods, the workload's status must stay ready instead", async () => {
  const stateAt = (): ObjectTree => [deployment([RUNNING_READY], NO_PROBE)[0]]
  expect(await resultOf({ stateAt, observationAt: () => ({ canListPods: false }) })).toBe(
    'Ready at 5',
  )
})

test('the end of a settle period must be confirmed by a new list', () => {
  const needsListAfterOf = (world: ObjectTree) => {
    const applied = createApplied(world[0])
    const evaluator = new RolloutEvaluator(applied, createLimits(), new DeployActivity(), 0)
    return [0, 5000].map((now) => evaluator.evaluate(createObservation(world, applied, 0), now))[1]
      .needsListAfter
  }
  expect(needsListAfterOf(deployment([RUNNING_READY], NO_PROBE))).toBe(5000)
  expect(needsListAfterOf(deployment([RUNNING_READY]))).toBe(-Infinity)
})

test.each([
  ['1', 10],
  ['2', 20],
  ['34%', 20],
  ['1%', 10],
  ['9', 30],
])('required: %s of three pods', async (required, second) => {
  const stateAt = (now: number) =>
    deployment([10, 20, 30].map((readyAt) => (now < readyAt ? RUNNING_UNREADY : RUNNING_READY)))
  expect(await resultOf({ stateAt, directives: { required } })).toBe(`Ready at ${second}`)
})

test.each<[WorkloadOptions, number]>([
  [NO_PROBE, 5],
  [{ spec: { minReadySeconds: 8 } }, 8],
])(
  'required counts a pod only once it has stayed ready for long enough (%#)',
  async (parts, second) => {
    const stateAt = () => deployment([RUNNING_READY, RUNNING_UNREADY], parts)
    expect(await resultOf({ stateAt, directives: { required: '1' } })).toBe(`Ready at ${second}`)
  },
)
