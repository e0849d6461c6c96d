import { describe, expect, test } from '@jest/globals'
import { DeployActivity } from '../../../src/watch/evaluator/deploy-activity.js'
import { explainFailure } from '../../../src/watch/messages/explain.js'
import { RolloutEvaluator } from '../../../src/watch/evaluator/rollout-evaluator.js'
import {
  timestampAt,
  backingOff,
  conditions,
  crashed,
  PULL_DENIED,
  deployment,
  event,
  IMAGE,
  job,
  liveObject,
  SECRET_MISSING,
  IMAGE_NOT_FOUND,
  READINESS_PROBE,
  pullError,
  restarted,
  type PartialContainerStatus,
  RUNNING_UNREADY,
  statefulSet,
  formatFindings,
  RUNNING_READY,
  waiting,
  type WorkloadOptions,
  type ObjectTree,
} from '../../health/fixtures.js'
import {
  createApplied,
  resultOf,
  createLimits,
  createObservation,
  type Rollout,
  simulate,
  timeline,
} from '../simulation.js'

const BACK_OFF = `Back-off pulling image "${IMAGE}"`
const TIMED_OUT = 'ProgressDeadlineExceeded at 600'
const COMPLETE = job([], { status: conditions('Complete=True') })

/** A container that the kubelet restarts immediately, and then after 10, 20 and 40 s. */
const CRASH_LOOP = {
  0: RUNNING_UNREADY,
  1: crashed(1),
  2: restarted(1),
  3: backingOff(2),
  13: restarted(2),
  14: crashed(3),
  34: restarted(3),
  35: backingOff(4),
  75: restarted(4),
  76: backingOff(5),
}

function app(changes: Record<number, PartialContainerStatus>, parts?: WorkloadOptions): Rollout {
  return { stateAt: (second) => deployment([timeline(changes)(second)], parts) }
}

function database(changes: Record<number, PartialContainerStatus>): Rollout {
  return { stateAt: (second) => statefulSet([timeline(changes)(second)]) }
}

test.each<[string, Record<number, PartialContainerStatus>, string]>([
  [
    'a missing image fails immediately',
    { 0: RUNNING_UNREADY, 2: IMAGE_NOT_FOUND },
    'ImagePullFailed at 2',
  ],
  [
    'a missing Secret fails after failure-grace',
    { 0: RUNNING_UNREADY, 2: SECRET_MISSING },
    'ContainerConfigError at 32',
  ],
  [
    'a Secret that is created within failure-grace causes no failure',
    { 0: SECRET_MISSING, 29: RUNNING_UNREADY, 50: RUNNING_READY },
    'Ready at 50',
  ],
  [
    'a fault that clears and returns gets a new grace period',
    { 0: SECRET_MISSING, 20: RUNNING_UNREADY, 25: SECRET_MISSING },
    'ContainerConfigError at 55',
  ],
  [
    'a denied pull still fails after ImagePullBackOff replaces its message',
    { 0: PULL_DENIED, 5: waiting('ImagePullBackOff', BACK_OFF) },
    'ImagePullFailed at 30',
  ],
  [
    'the grace period for a denied pull excludes an earlier registry outage',
    { 0: pullError('503 Service Unavailable'), 100: PULL_DENIED },
    'ImagePullFailed at 130',
  ],
  [
    'a registry outage that does not end leads to a timeout',
    { 0: pullError('503 Service Unavailable') },
    TIMED_OUT,
  ],

  ['a crash loop fails after failure-grace', CRASH_LOOP, 'CrashLoop at 31'],
  [
    'a crash loop from running out of memory is OOMKilled',
    { 0: backingOff(3, { reason: 'OOMKilled' }) },
    'OOMKilled at 30',
  ],
  ['two crashes are not a crash loop', { 0: RUNNING_UNREADY, 1: backingOff(2) }, TIMED_OUT],
  [
    'three widely spaced crashes are a crash loop',
    { 0: RUNNING_UNREADY, 40: restarted(1), 80: restarted(2), 120: crashed(3) },
    'CrashLoop at 120',
  ],
  [
    'a container that is running after three crashes may still become ready',
    { 0: crashed(3), 20: restarted(3), 90: restarted(3, RUNNING_READY) },
    'Ready at 95',
  ],
  ['old restarts of a ready pod do not count', { 0: restarted(50, RUNNING_READY) }, 'Ready at 0'],
  [
    'one new crash after very old restarts is not a crash loop',
    { 0: restarted(50, RUNNING_UNREADY, { finishedAt: timestampAt(-86_400) }), 5: crashed(51) },
    TIMED_OUT,
  ],
])('%s', async (_, changes, expected) => {
  expect(await resultOf(app(changes))).toBe(expected)
})

test.each([
  ['succeeds', 'Ready at 90'],
  ['is denied again', 'ImagePullFailed at 90'],
])('waits for a slow retry of a denied pull, which %s', async (result, expected) => {
  const world = deployment([PULL_DENIED])
  const pullEvent = (prefix: string, second: number) =>
    event(world[2], '', `${prefix} image "${IMAGE}": 401 Unauthorized`, {
      lastTimestamp: timestampAt(second),
    })
  const stateAt = timeline<ObjectTree>({
    0: [...world, pullEvent('Pulling', 0), pullEvent('Failed to pull', 0)],
    12: [...world, pullEvent('Pulling', 12), pullEvent('Failed to pull', 0)],
    90:
      result === 'succeeds'
        ? deployment([RUNNING_READY])
        : [...world, pullEvent('Pulling', 12), pullEvent('Failed to pull', 90)],
  })
  expect(await resultOf({ stateAt })).toBe(expected)
})

test('max-crashes and failure-grace must both be met', async () => {
  expect(await resultOf({ ...app(CRASH_LOOP), directives: { 'max-crashes': '5' } })).toBe(
    'CrashLoop at 76',
  )
  expect(await resultOf(app(CRASH_LOOP), { failureGrace: 0 })).toBe('CrashLoop at 14')
})

test('old restarts of a ready pod produce no findings', async () => {
  const [{ evaluation }] = await simulate([app({ 0: restarted(50, RUNNING_READY) })])
  expect(evaluation.findings).toEqual([])
})

test('a pod with no probe that is ready between its crashes is still a crash loop', async () => {
  const changes = {
    ...CRASH_LOOP,
    0: RUNNING_READY,
    2: restarted(1, RUNNING_READY),
    13: restarted(2, RUNNING_READY),
  }
  expect(await resultOf(app(changes, { container: {} }))).toBe('CrashLoop at 31')
})

test("a Job's backoffLimit decides how many crashes are allowed", async () => {
  expect(await resultOf({ stateAt: timeline({ 0: job([backingOff(9)]), 300: COMPLETE }) })).toBe(
    'Ready at 300',
  )
})

test("one pod's fault always fails a StatefulSet, but a Deployment only if no new pod is ready", async () => {
  expect(await resultOf({ stateAt: () => statefulSet([RUNNING_READY, IMAGE_NOT_FOUND]) })).toBe(
    'ImagePullFailed at 0',
  )
  expect(await resultOf({ stateAt: () => deployment([RUNNING_UNREADY, IMAGE_NOT_FOUND]) })).toBe(
    'ImagePullFailed at 0',
  )
  expect(await resultOf({ stateAt: () => deployment([RUNNING_READY, IMAGE_NOT_FOUND]) })).toBe(
    TIMED_OUT,
  )
})

test("ready pods make another pod's fault tolerable, but not the workload's own fault", async () => {
  const directives = { 'failed-when': 'spec.replicas == 1' }
  expect(await resultOf({ ...app({ 0: RUNNING_READY }), directives })).toBe('ResourceFailed at 0')

  const [workload, replicaSet, ...pods] = deployment([RUNNING_READY, IMAGE_NOT_FOUND], {
    replicas: 3,
  })
  const status = conditions('ReplicaFailure=True/FailedCreate: pods "web-2" is forbidden: no')
  const [{ summary, evaluation }] = await simulate([
    { stateAt: () => [workload, { ...replicaSet, status }, ...pods] },
  ])
  expect([summary, evaluation.findings[0].reason]).toEqual([
    'PodCreationFailed at 30',
    'PodCreationFailed',
  ])
})

describe('while other objects in the deploy are starting', () => {
  const slowDatabase = database({ 0: RUNNING_UNREADY, 50: RUNNING_READY })

  test('a crashing app gets one more start after its database is ready', async () => {
    expect(await resultOf([app(CRASH_LOOP), slowDatabase])).toBe('CrashLoop at 76, Ready at 50')
    expect(
      await resultOf([app({ ...CRASH_LOOP, 76: restarted(4, RUNNING_READY) }), slowDatabase]),
    ).toBe('Ready at 81, Ready at 50')
  })

  test('a start just after the database becomes ready does not count as the extra start', async () => {
    expect(
      await resultOf([app(CRASH_LOOP), database({ 0: RUNNING_UNREADY, 33: RUNNING_READY })]),
    ).toBe('CrashLoop at 76, Ready at 33')
  })

  test('the app also gets the extra start if the database recovers from a crash', async () => {
    const recovering = database({ 0: crashed(1), 1: restarted(1), 20: restarted(1, RUNNING_READY) })
    expect(await resultOf([app(CRASH_LOOP), recovering])).toBe('CrashLoop at 35, Ready at 25')
  })

  test('a workload that was ready all along does not postpone the failure', async () => {
    expect(await resultOf([app(CRASH_LOOP), database({ 0: RUNNING_READY })])).toBe(
      'CrashLoop at 31, Ready at 0',
    )
  })

  test('two crashing workloads do not wait for each other', async () => {
    expect(await resultOf([app(CRASH_LOOP), database(CRASH_LOOP)])).toBe(
      'CrashLoop at 31, CrashLoop at 31',
    )
  })

  test('only the first recovery resets the crash count of an app that stays up between crashes', async () => {
    // The container is down for the first 10 s of every 20 s, and ready for the other 10 s.
    const stateAt = (second: number) => {
      const crashes = Math.floor(second / 20) + 1
      return deployment([second % 20 < 10 ? crashed(crashes) : restarted(crashes, RUNNING_READY)])
    }
    expect(await resultOf([{ stateAt }, database({ 0: crashed(1) })])).toBe(
      `CrashLoop at 60, ${TIMED_OUT}`,
    )
  })

  test('the failure for a missing image is never postponed', async () => {
    expect(await resultOf([slowDatabase, app({ 0: IMAGE_NOT_FOUND })])).toBe(
      'Ready at 50, ImagePullFailed at 0',
    )
  })

  test('a running Job postpones the grace period for a missing Secret, but other workloads do not', async () => {
    const secretCreator = { stateAt: timeline({ 0: job([RUNNING_UNREADY]), 100: COMPLETE }) }
    expect(await resultOf([app({ 0: SECRET_MISSING }), secretCreator])).toBe(
      'ContainerConfigError at 130, Ready at 100',
    )
    expect(await resultOf([app({ 0: SECRET_MISSING }), slowDatabase])).toBe(
      'ContainerConfigError at 30, Ready at 50',
    )
  })

  test('a Job that is missing the same Secret does not postpone the grace period', async () => {
    expect(
      await resultOf([app({ 0: SECRET_MISSING }), { stateAt: () => job([SECRET_MISSING]) }]),
    ).toBe('ContainerConfigError at 30, ContainerConfigError at 30')
  })
})

describe('a failure that is postponed past a deadline', () => {
  const migration = { stateAt: timeline({ 0: job([RUNNING_UNREADY]), 55: COMPLETE }) }
  const outOfMemory = { 0: backingOff(3, { reason: 'OOMKilled' }) }

  test.each<[string, Record<number, PartialContainerStatus>, string]>([
    ['a crash loop', CRASH_LOOP, 'CrashLoop at 76'],
    ['a missing Secret', { 0: SECRET_MISSING }, 'ContainerConfigError at 85'],
    ['a denied pull', { 0: PULL_DENIED }, 'ImagePullFailed at 85'],
    ['an app that recovers', { ...CRASH_LOOP, 76: restarted(4, RUNNING_READY) }, 'Ready at 81'],
  ])('gets its own result after the progress deadline: %s', async (_, changes, expected) => {
    for (const progressDeadline of [20_000, 40_000]) {
      expect(await resultOf([app(changes), migration], { progressDeadline })).toBe(
        `${expected}, Ready at 55`,
      )
    }
  })

  test.each<[string, Record<number, PartialContainerStatus>, string]>([
    ['a crash loop', CRASH_LOOP, 'CrashLoop'],
    ['a crash loop that is running', { ...CRASH_LOOP, 45: restarted(4) }, 'CrashLoop'],
    ['running out of memory', outOfMemory, 'OOMKilled'],
    ['a missing Secret', { 0: SECRET_MISSING }, 'ContainerConfigError'],
    ['a denied pull', { 0: PULL_DENIED }, 'ImagePullFailed'],
    ['too few crashes', { 0: backingOff(2) }, 'Timeout'],
    ['a fault within its grace period', { 0: RUNNING_UNREADY, 30: SECRET_MISSING }, 'Timeout'],
  ])('at the timeout: %s', async (_, changes, reason) => {
    expect(await resultOf([app(changes), migration], { timeout: 50_000 })).toBe(
      `${reason} at 50, Timeout at 50`,
    )
  })

  test('is a timeout if the container then keeps running without becoming ready', async () => {
    const stuck = app({ 0: backingOff(3), 45: restarted(3) })
    expect(await resultOf([stuck, migration], { progressDeadline: 40_000 })).toBe(
      'ProgressDeadlineExceeded at 84.5, Ready at 55',
    )
  })

  test('is a timeout if the fault is tolerated because another pod is ready', async () => {
    const oneBadNode = { stateAt: () => deployment([RUNNING_READY, backingOff(3)]) }
    expect(await resultOf([oneBadNode, migration], { progressDeadline: 40_000 })).toBe(
      'ProgressDeadlineExceeded at 40, Ready at 55',
    )
  })
})

test.each<[string, ObjectTree]>([
  ['is still within failure-grace', deployment([backingOff(3)])],
  ['is tolerated because another pod is ready', deployment([RUNNING_READY, backingOff(3)])],
])('a missed deadline names a crash loop that %s', async (_, state) => {
  const [{ evaluation }] = await simulate([{ stateAt: () => state }], { progressDeadline: 20_000 })
  expect(explainFailure(createApplied(state[0]), evaluation, evaluation.problem!)).toMatchObject({
    reason: 'ProgressDeadlineExceeded',
    message: expect.stringMatching(/^no progress for 20s: container app /),
    detail: expect.stringContaining('exit code 1'),
  })
})

describe('when the deploy has changed a Secret that the pod uses', () => {
  const container = { ...READINESS_PROBE, envFrom: [{ secretRef: { name: 'keys' } }] }
  const changedSecret = (name: string) => ({ changedConfig: [liveObject('Secret', { name })] })

  test('a container that is backing off gets one more start', async () => {
    const looping = app(
      { 0: backingOff(9, { finishedAt: timestampAt(-100) }), 200: crashed(10) },
      { container },
    )
    expect(await resultOf(looping, changedSecret('keys'))).toBe('CrashLoop at 200')
    expect(await resultOf(looping, { ...changedSecret('keys'), progressDeadline: 60_000 })).toBe(
      'CrashLoop at 200',
    )
    expect(await resultOf(looping, changedSecret('unrelated'))).toBe('CrashLoop at 30')
  })

  test('a denied pull gets one more attempt', async () => {
    const earlierDenial = waiting('ImagePullBackOff', `${BACK_OFF}: ErrImagePull: 401 Unauthorized`)
    const denied = app({ 0: earlierDenial, 200: PULL_DENIED, 210: earlierDenial }, { container })
    expect(await resultOf(denied, changedSecret('keys'))).toBe('ImagePullFailed at 230')
    expect(await resultOf(denied, { ...changedSecret('keys'), progressDeadline: 60_000 })).toBe(
      'ImagePullFailed at 230',
    )
    expect(await resultOf(denied)).toBe('ImagePullFailed at 30')
  })
})

test('once a missing Secret exists, only the deadline applies', () => {
  const world = deployment([SECRET_MISSING])
  const applied = createApplied(world[0])
  const evaluator = new RolloutEvaluator(
    applied,
    createLimits({ failureGrace: 0 }),
    new DeployActivity(),
    0,
  )
  const evaluateAt = (now: number) =>
    evaluator.evaluate(createObservation(world, applied, now), now)
  expect(evaluateAt(0).state).toBe('Failed')

  evaluator.clearMissingDependency({ kind: 'Secret', name: 'keys' })

  expect(formatFindings(evaluateAt(1000).findings)).toEqual(['transient: Secret keys is missing'])
  expect(evaluateAt(600_000).state).toBe('TimedOut')
})
