import { describe, expect, test } from '@jest/globals'
import type { LiveObject } from '../../../src/model/object.js'
import {
  timestampAt,
  backingOff,
  conditions,
  deployment,
  job,
  liveObject,
  IMAGE_NOT_FOUND,
  restarted,
  RUNNING_UNREADY,
  statefulSet,
  formatFindings,
  RUNNING_READY,
  type ObjectTree,
} from '../../health/fixtures.js'
import { resultOf, type Rollout, simulate, timeline } from '../simulation.js'

type Status = object | undefined

const READY = conditions('Ready=True')
const PROVISIONING = conditions('Ready=False/Provisioning')
const SUSPECTED_FAILURE = conditions('Ready=False/CreateFailed')
const TERMINAL_FAILURE = { failureMessage: 'no such size' }
const TIMED_OUT = 'ProgressDeadlineExceeded at 600'
const observed = (status: object, observedGeneration = 2) => ({ ...status, observedGeneration })

function database(status: Status, spec = {}, generation = 2): LiveObject {
  return liveObject('Database', { metadata: { generation }, spec, status })
}

/** A custom resource whose spec this deploy changed. */
function changedDatabase(statuses: Record<number, Status>, spec?: object): Rollout {
  return {
    before: database(statuses[0], {}, 1),
    stateAt: (second) => [database(timeline(statuses)(second), spec)],
  }
}

test.each<[string, Record<number, Status>, string]>([
  ['no status is Unverified after the wait for the operator', { 0: undefined }, 'Unverified at 10'],
  [
    'a first status that arrives during the wait is followed',
    { 0: undefined, 9: PROVISIONING, 40: READY },
    'Ready at 40',
  ],
  ['a first status of Ready ends the wait', { 0: undefined, 1: READY }, 'Ready at 1'],
  ['an old Ready that does not change is trusted after the wait', { 0: READY }, 'Ready at 10'],
  ['a heartbeat does not end the wait', { 0: READY, 1: { ...READY, beat: 1 } }, 'Ready at 10'],
  [
    'an old Ready that the operator withdraws does not count',
    { 0: READY, 9: PROVISIONING, 40: READY },
    'Ready at 40',
  ],
  [
    'Ready for the current generation counts immediately',
    { 0: observed(READY, 1), 1: observed(READY) },
    'Ready at 1',
  ],
  ['Ready for the previous generation never counts', { 0: observed(READY, 1) }, TIMED_OUT],
  ['Ready=False alone is not a failure', { 0: READY, 1: conditions('Ready=False') }, TIMED_OUT],
  [
    'a terminal failure counts immediately',
    { 0: READY, 2: TERMINAL_FAILURE },
    'ResourceFailed at 2',
  ],
  [
    'a suspected failure counts after failure-grace',
    { 0: READY, 2: SUSPECTED_FAILURE },
    'ResourceFailed at 32',
  ],
  [
    'a suspected failure that clears in time does not count',
    { 0: READY, 2: SUSPECTED_FAILURE, 31: READY },
    'Ready at 31',
  ],
  [
    'an old failure that clears late does not count',
    { 0: TERMINAL_FAILURE, 100: READY },
    'Ready at 100',
  ],
  ['an old failure that does not change leads to a timeout', { 0: TERMINAL_FAILURE }, TIMED_OUT],
  [
    'an old failure that clears and then recurs counts immediately',
    { 0: TERMINAL_FAILURE, 5: PROVISIONING, 8: TERMINAL_FAILURE },
    'ResourceFailed at 8',
  ],
  [
    'an old failure that is reported for the new generation counts after failure-grace',
    { 0: observed(TERMINAL_FAILURE, 1), 5: observed(TERMINAL_FAILURE) },
    'ResourceFailed at 35',
  ],
])('%s', async (_, statuses, expected) => {
  expect(await resultOf(changedDatabase(statuses))).toBe(expected)
})

test('an unchanged object is evaluated immediately, but changed configuration postpones its failure', async () => {
  const unchanged = (status: Status): Rollout => ({
    before: database(status),
    stateAt: () => [database(status)],
  })
  expect(await resultOf(unchanged(READY))).toBe('Ready at 0')
  expect(await resultOf(unchanged(TERMINAL_FAILURE))).toBe('ResourceFailed at 0')
  expect(
    await resultOf(unchanged(TERMINAL_FAILURE), { changedConfig: [liveObject('Secret')] }),
  ).toBe('ResourceFailed at 30')
})

test('a suspended object is Suspended, even if its operator never reconciles it', async () => {
  expect(await resultOf(changedDatabase({ 0: observed(READY, 1) }, { suspend: true }))).toBe(
    'Suspended at 10',
  )
})

test("a slow update counts as progress, although it never exceeds the old version's counts", async () => {
  const updated = (updatedReplicas: number, generation = 2) =>
    observed({ replicas: 3, readyReplicas: 3, updatedReplicas }, generation)
  const statuses = {
    0: updated(3, 1),
    1: updated(0),
    500: updated(1),
    1000: updated(2),
    1500: updated(3),
  }
  expect(await resultOf(changedDatabase(statuses, { replicas: 3 }))).toBe('Ready at 1500')
})

test('a rule that cannot be evaluated is a warning, not a failure', async () => {
  const rollout = {
    ...changedDatabase({ 0: { warm: 'yes' } }),
    directives: { 'failed-when': 'status.warm > 1' },
  }
  const [{ evaluation }] = await simulate([rollout])
  expect(evaluation.state).toBe('TimedOut')
  expect(formatFindings(evaluation.findings)).toEqual([
    'transient: its failed-when rule cannot be evaluated',
  ])
})

describe('child objects', () => {
  const owner = database(PROVISIONING)
  const machine = (status: Status, second: number, parent = owner, name = 'a') =>
    liveObject('Machine', {
      name,
      owner: parent,
      status,
      metadata: { creationTimestamp: timestampAt(second) },
    })
  const failedJob = job([], { owner, status: conditions('Failed=True') })

  /** An owner that reports `status` until it is ready at second 100. Its children appear at second 1. */
  const ownerOf = (children: LiveObject[], status: Status = PROVISIONING): Rollout => ({
    stateAt: timeline<ObjectTree>({
      0: [database(status)],
      1: [database(status), ...children],
      100: [database(READY)],
    }),
  })

  test.each<[string, LiveObject[], string]>([
    [
      "a child's terminal failure fails the owner",
      [machine(TERMINAL_FAILURE, 1)],
      'ResourceFailed at 1',
    ],
    [
      "a grandchild's terminal failure fails the owner",
      [machine(PROVISIONING, 1), machine(TERMINAL_FAILURE, 1, machine(PROVISIONING, 1), 'b')],
      'ResourceFailed at 1',
    ],
    [
      "a child's suspected failure does not fail the owner",
      [machine(SUSPECTED_FAILURE, 1)],
      'Ready at 100',
    ],
    [
      "a missing image in a child's pod fails the owner",
      statefulSet([IMAGE_NOT_FOUND], { owner }),
      'ImagePullFailed at 1',
    ],
    [
      "a crash loop in a child's pod fails the owner",
      statefulSet([backingOff(3)], { owner }),
      'CrashLoop at 31',
    ],
    [
      'a crash loop also counts in a StatefulSet that uses OnDelete',
      statefulSet([backingOff(3)], {
        owner,
        spec: { updateStrategy: { type: 'OnDelete' } },
        status: { replicas: 3 },
      }),
      'CrashLoop at 31',
    ],
    [
      'one crashing pod among ready pods is tolerated',
      deployment([RUNNING_READY, backingOff(3)], { owner }),
      'Ready at 100',
    ],
    [
      'a failed Job counts only after failure-grace, because the operator may run it again',
      failedJob,
      'JobFailed at 31',
    ],
  ])('%s', async (_, children, expected) => {
    expect(await resultOf(ownerOf(children))).toBe(expected)
  })

  test('a failure from before this deploy does not count', async () => {
    const stateAt = timeline<ObjectTree>({
      0: [owner, machine(TERMINAL_FAILURE, -60)],
      100: [database(READY)],
    })
    expect(await resultOf({ stateAt })).toBe('Ready at 100')
  })

  test('old restarts of a ready pod do not count', async () => {
    const stateAt = (): ObjectTree => [
      owner,
      ...statefulSet([restarted(9, RUNNING_READY), RUNNING_UNREADY], { owner }),
    ]
    const [{ evaluation }] = await simulate([{ stateAt }])
    expect(formatFindings(evaluation.findings)).toEqual([
      'waiting: readiness probe of container app has not passed',
    ])
  })

  test('an owner with an empty status fails if a new child fails', async () => {
    expect(await resultOf(ownerOf(statefulSet([IMAGE_NOT_FOUND], { owner }), {}))).toBe(
      'ImagePullFailed at 1',
    )
    expect(await resultOf(ownerOf(statefulSet([RUNNING_UNREADY], { owner }), {}))).toBe(
      'Unverified at 10',
    )
  })

  test('owner references that form a loop are followed only once', async () => {
    const child = machine(TERMINAL_FAILURE, 1)
    const stateAt = (): ObjectTree => [
      liveObject('Database', { owner: child, status: PROVISIONING }),
      child,
    ]
    expect(await resultOf({ stateAt })).toBe('ResourceFailed at 0')
  })
})
