import { expect, test } from '@jest/globals'
import { ApiError } from '../../../src/cluster/api-error.js'
import { findDeadlineWarnings } from '../../../src/watch/messages/deadline-warnings.js'
import {
  conditions,
  deployment,
  job,
  type PartialContainerStatus,
  RUNNING_UNREADY,
  statefulSet,
  RUNNING_READY,
  waiting,
} from '../../health/fixtures.js'
import {
  createApplied,
  resultOf,
  createLimits,
  type Rollout,
  simulate,
  timeline,
} from '../simulation.js'

const EXCEEDED = conditions('Progressing=False/ProgressDeadlineExceeded')
const ONE_MINUTE_DEADLINE = { progressDeadline: 60_000 }

function deploymentRollout(changes: Record<number, PartialContainerStatus[]>): Rollout {
  return { stateAt: (second) => deployment(timeline(changes)(second)) }
}

test.each([
  ['the progress-deadline input', {}, {}, 60],
  ['progressDeadlineSeconds, which overrides the input', { progressDeadlineSeconds: 90 }, {}, 90],
  [
    'the annotation, which overrides both',
    { progressDeadlineSeconds: 90 },
    { 'progress-deadline': '20s' },
    20,
  ],
])('the deadline is %s', async (_, spec, directives, second) => {
  const rollout = { stateAt: () => deployment([RUNNING_UNREADY], { spec }), directives }
  expect(await resultOf(rollout, ONE_MINUTE_DEADLINE)).toBe(`ProgressDeadlineExceeded at ${second}`)
})

test('a missed deadline is a timeout that reports what the pods were waiting for', async () => {
  const [{ evaluation }] = await simulate(
    [{ stateAt: () => statefulSet([RUNNING_UNREADY]) }],
    ONE_MINUTE_DEADLINE,
  )
  expect(evaluation).toMatchObject({
    state: 'TimedOut',
    problem: { message: 'no progress for 1m' },
    findings: [{ message: 'readiness probe of container app has not passed' }],
  })
})

test.each([
  [59, 'Ready at 59'],
  [61, 'ProgressDeadlineExceeded at 60'],
])(
  'a Deployment that is already past its deadline gets a full new one: ready at %i s',
  async (readyAt, expected) => {
    const stateAt = (second: number) =>
      deployment([second < readyAt ? RUNNING_UNREADY : RUNNING_READY], { status: EXCEEDED })
    expect(await resultOf({ stateAt, before: stateAt(0)[0] }, ONE_MINUTE_DEADLINE)).toBe(expected)
  },
)

test('the deadline restarts whenever the rollout makes progress', async () => {
  const slow = {
    0: [RUNNING_UNREADY, RUNNING_UNREADY, RUNNING_UNREADY],
    50: [RUNNING_READY, RUNNING_UNREADY, RUNNING_UNREADY],
    100: [RUNNING_READY, RUNNING_READY, RUNNING_UNREADY],
  }
  expect(
    await resultOf(
      deploymentRollout({ ...slow, 150: [RUNNING_READY, RUNNING_READY, RUNNING_READY] }),
      ONE_MINUTE_DEADLINE,
    ),
  ).toBe('Ready at 150')
  expect(await resultOf(deploymentRollout(slow), ONE_MINUTE_DEADLINE)).toBe(
    'ProgressDeadlineExceeded at 160',
  )
})

test('a flapping pod counts as progress only the first time that it is ready', async () => {
  const stateAt = (second: number) =>
    deployment([second % 20 < 10 ? RUNNING_UNREADY : RUNNING_READY, RUNNING_UNREADY])
  expect(await resultOf({ stateAt }, ONE_MINUTE_DEADLINE)).toBe('ProgressDeadlineExceeded at 70')
})

test('the time that an object spends ready does not count against its deadline', async () => {
  const unreadyAgain = deploymentRollout({
    0: [RUNNING_READY],
    100: [RUNNING_UNREADY],
    130: [RUNNING_READY],
  })
  const slow = {
    stateAt: (second: number) => statefulSet([second < 140 ? RUNNING_UNREADY : RUNNING_READY]),
    directives: { 'progress-deadline': '5m' },
  }
  expect(await resultOf([unreadyAgain, slow], ONE_MINUTE_DEADLINE)).toBe(
    'Ready at 130, Ready at 140',
  )
})

test('the timeout ends even a rollout that is making progress', async () => {
  const rollout = deploymentRollout({
    0: [RUNNING_UNREADY, RUNNING_UNREADY],
    50: [RUNNING_READY, RUNNING_UNREADY],
  })
  expect(await resultOf(rollout, { ...ONE_MINUTE_DEADLINE, timeout: 80_000 })).toBe('Timeout at 80')
})

test.each<[string, PartialContainerStatus, Record<string, string>, string]>([
  ['is running has no deadline', RUNNING_UNREADY, {}, 'Ready at 200'],
  [
    'cannot start misses its deadline',
    waiting('ContainerCreating'),
    {},
    'ProgressDeadlineExceeded at 60',
  ],
  [
    'is running misses a deadline that its annotation sets',
    RUNNING_UNREADY,
    { 'progress-deadline': '90s' },
    'ProgressDeadlineExceeded at 90',
  ],
])('a Job that %s', async (_, run, directives, expected) => {
  const stateAt = timeline({ 0: job([run]), 200: job([], { status: conditions('Complete=True') }) })
  expect(await resultOf({ stateAt, directives }, ONE_MINUTE_DEADLINE)).toBe(expected)
})

test.each<[string, number, string]>([
  ['ends before the deadline has no effect', 50, 'Ready at 50'],
  ['outlasts the deadline leaves the state unknown', 99, 'RetriesExhausted at 60'],
])('an outage that %s', async (_, endsAt, expected) => {
  const error = new ApiError('list pods', { code: 500, message: 'no' }, { contacted: true })
  const rollout: Rollout = {
    ...deploymentRollout({ 0: [RUNNING_UNREADY], [endsAt]: [RUNNING_READY] }),
    observationAt: (second) =>
      second >= 20 && second < endsAt ? { listedAt: 0, outage: { since: 20_000, error } } : {},
  }
  expect(await resultOf(rollout, ONE_MINUTE_DEADLINE)).toBe(expected)
})

test('warns about a deadline that was already exceeded, and one longer than the timeout', () => {
  const [object] = deployment([RUNNING_UNREADY], {
    spec: { progressDeadlineSeconds: 7200 },
    status: EXCEEDED,
  })
  expect(
    findDeadlineWarnings(createApplied(object, { before: object }), createLimits()),
  ).toMatchObject([
    {
      message:
        'the Deployment had already exceeded its progress deadline, so it gets a new deadline of 2h',
    },
    { message: 'the progress deadline of 2h is longer than the timeout of 1h' },
  ])
  expect(
    findDeadlineWarnings(
      createApplied(deployment([RUNNING_READY])[0]),
      createLimits({ timeout: 1000 }),
    ),
  ).toEqual([])
})
