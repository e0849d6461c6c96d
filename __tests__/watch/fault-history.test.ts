import { describe, expect, test } from '@jest/globals'
import { Peers } from '../../src/watch/peers.js'
import { Tracker } from '../../src/watch/tracker.js'
import {
  at,
  backingOff,
  conditions,
  crashed,
  DENIED,
  deployment,
  event,
  IMAGE,
  job,
  live,
  NO_SECRET,
  NOT_FOUND,
  PROBE,
  pullError,
  restarted,
  type Run,
  STARTING,
  statefulSet,
  told,
  UP,
  waiting,
  type WorkloadParts,
  type World,
} from '../health/cluster.js'
import { appliedOf, endOf, limitsOf, lookAt, type Part, play, timeline } from './simulation.js'

const BACK_OFF = `Back-off pulling image "${IMAGE}"`
const TIMED_OUT = 'ProgressDeadlineExceeded at 600'
const COMPLETE = job([], { status: conditions('Complete=True') })

/** As the kubelet restarts it: at once, and then after 10, 20 and 40 s. */
const LOOP = {
  0: STARTING,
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

function app(changes: Record<number, Run>, parts?: WorkloadParts): Part {
  return { story: (second) => deployment([timeline(changes)(second)], parts) }
}

function database(changes: Record<number, Run>): Part {
  return { story: (second) => statefulSet([timeline(changes)(second)]) }
}

test.each<[string, Record<number, Run>, string]>([
  ['a missing image', { 0: STARTING, 2: NOT_FOUND }, 'ImagePullFailed at 2'],
  ['a missing Secret', { 0: STARTING, 2: NO_SECRET }, 'ContainerConfigError at 32'],
  ['one that comes in time', { 0: NO_SECRET, 29: STARTING, 50: UP }, 'Ready at 50'],
  [
    'one that comes and goes',
    { 0: NO_SECRET, 20: STARTING, 25: NO_SECRET },
    'ContainerConfigError at 55',
  ],
  [
    'a denial whose words are lost',
    { 0: DENIED, 5: waiting('ImagePullBackOff', BACK_OFF) },
    'ImagePullFailed at 30',
  ],
  [
    'a denial after a bad day',
    { 0: pullError('503 Service Unavailable'), 100: DENIED },
    'ImagePullFailed at 130',
  ],
  ['a bad day without end', { 0: pullError('503 Service Unavailable') }, TIMED_OUT],

  ['a crash loop', LOOP, 'CrashLoop at 31'],
  ['one for want of memory', { 0: backingOff(3, { reason: 'OOMKilled' }) }, 'OOMKilled at 30'],
  ['two crashes', { 0: STARTING, 1: backingOff(2) }, TIMED_OUT],
  [
    'three slow crashes',
    { 0: STARTING, 40: restarted(1), 80: restarted(2), 120: crashed(3) },
    'CrashLoop at 120',
  ],
  [
    'three crashes and then a slow start',
    { 0: crashed(3), 20: restarted(3), 90: restarted(3, UP) },
    'Ready at 95',
  ],
  ['old restarts of a ready pod', { 0: restarted(50, UP) }, 'Ready at 0'],
  [
    'one crash after restarts of long ago',
    { 0: restarted(50, STARTING, { finishedAt: at(-86_400) }), 5: crashed(51) },
    TIMED_OUT,
  ],
])('%s', async (_, changes, expected) => {
  expect(await endOf(app(changes))).toBe(expected)
})

test.each([
  ['succeeds', 'Ready at 90'],
  ['is denied too', 'ImagePullFailed at 90'],
])('a long pull after a denial is waited for, and %s', async (result, expected) => {
  const world = deployment([DENIED])
  const said = (words: string, second: number) =>
    event(world[2], '', `${words} image "${IMAGE}": 401 Unauthorized`, {
      lastTimestamp: at(second),
    })
  const story = timeline<World>({
    0: [...world, said('Pulling', 0), said('Failed to pull', 0)],
    12: [...world, said('Pulling', 12), said('Failed to pull', 0)],
    90:
      result === 'succeeds'
        ? deployment([UP])
        : [...world, said('Pulling', 12), said('Failed to pull', 90)],
  })
  expect(await endOf({ story })).toBe(expected)
})

test('max-crashes and failure-grace must both be met', async () => {
  expect(await endOf({ ...app(LOOP), directives: { 'max-crashes': '5' } })).toBe('CrashLoop at 76')
  expect(await endOf(app(LOOP), { failureGrace: 0 })).toBe('CrashLoop at 14')
})

test('old restarts of a ready pod are not even mentioned', async () => {
  const [{ verdict }] = await play([app({ 0: restarted(50, UP) })])
  expect(verdict.findings).toEqual([])
})

test('a pod with no probe that is ready between its crashes is still a crash loop', async () => {
  const changes = { ...LOOP, 0: UP, 2: restarted(1, UP), 13: restarted(2, UP) }
  expect(await endOf(app(changes, { container: {} }))).toBe('CrashLoop at 31')
})

test("a Job's crashes are for its backoffLimit to judge", async () => {
  expect(await endOf({ story: timeline({ 0: job([backingOff(9)]), 300: COMPLETE }) })).toBe(
    'Ready at 300',
  )
})

test("one pod's fault fails a StatefulSet always, and a Deployment when no new pod is ready", async () => {
  expect(await endOf({ story: () => statefulSet([UP, NOT_FOUND]) })).toBe('ImagePullFailed at 0')
  expect(await endOf({ story: () => deployment([STARTING, NOT_FOUND]) })).toBe(
    'ImagePullFailed at 0',
  )
  expect(await endOf({ story: () => deployment([UP, NOT_FOUND]) })).toBe(TIMED_OUT)
})

test("ready pods excuse another pod's fault, and not the workload's own", async () => {
  const directives = { 'failed-when': 'spec.replicas == 1' }
  expect(await endOf({ ...app({ 0: UP }), directives })).toBe('ResourceFailed at 0')

  const [top, set, ...pods] = deployment([UP, NOT_FOUND], { replicas: 3 })
  const status = conditions('ReplicaFailure=True/FailedCreate: pods "web-2" is forbidden: no')
  const [{ told: ending, verdict }] = await play([
    { story: () => [top, { ...set, status }, ...pods] },
  ])
  expect([ending, verdict.findings[0].reason]).toEqual([
    'PodCreationFailed at 30',
    'PodCreationFailed',
  ])
})

describe('while the rest of the deploy comes up', () => {
  const slow = database({ 0: STARTING, 50: UP })

  test('a crashing app gets one more start after its database is ready', async () => {
    expect(await endOf([app(LOOP), slow])).toBe('CrashLoop at 76, Ready at 50')
    expect(await endOf([app({ ...LOOP, 76: restarted(4, UP) }), slow])).toBe(
      'Ready at 81, Ready at 50',
    )
  })

  test('a start in the very moment when it became ready is not that one', async () => {
    expect(await endOf([app(LOOP), database({ 0: STARTING, 33: UP })])).toBe(
      'CrashLoop at 76, Ready at 33',
    )
  })

  test('a database that recovers from a crash earns it that start too', async () => {
    const shaky = database({ 0: crashed(1), 1: restarted(1), 20: restarted(1, UP) })
    expect(await endOf([app(LOOP), shaky])).toBe('CrashLoop at 35, Ready at 25')
  })

  test('a workload that was ready all along is no excuse', async () => {
    expect(await endOf([app(LOOP), database({ 0: UP })])).toBe('CrashLoop at 31, Ready at 0')
  })

  test('two that both crash do not excuse each other', async () => {
    expect(await endOf([app(LOOP), database(LOOP)])).toBe('CrashLoop at 31, CrashLoop at 31')
  })

  test('an app that stays up for a while between its crashes is forgiven only once', async () => {
    // Down for the first half of every 20 s, and up for the second.
    const story = (second: number) => {
      const crashes = Math.floor(second / 20) + 1
      return deployment([second % 20 < 10 ? crashed(crashes) : restarted(crashes, UP)])
    }
    expect(await endOf([{ story }, database({ 0: crashed(1) })])).toBe(
      `CrashLoop at 60, ${TIMED_OUT}`,
    )
  })

  test('a missing image is never excused', async () => {
    expect(await endOf([slow, app({ 0: NOT_FOUND })])).toBe('Ready at 50, ImagePullFailed at 0')
  })

  test('the grace for a Secret waits for a Job, and for no other workload', async () => {
    const maker = { story: timeline({ 0: job([STARTING]), 100: COMPLETE }) }
    expect(await endOf([app({ 0: NO_SECRET }), maker])).toBe(
      'ContainerConfigError at 130, Ready at 100',
    )
    expect(await endOf([app({ 0: NO_SECRET }), slow])).toBe(
      'ContainerConfigError at 30, Ready at 50',
    )
  })

  test('but not for a Job that lacks it too', async () => {
    expect(await endOf([app({ 0: NO_SECRET }), { story: () => job([NO_SECRET]) }])).toBe(
      'ContainerConfigError at 30, ContainerConfigError at 30',
    )
  })
})

describe('when this deploy has changed its config', () => {
  const container = { ...PROBE, envFrom: [{ secretRef: { name: 'keys' } }] }
  const changed = (name: string) => ({ config: [live('Secret', { name })] })

  test('a container that is backing off gets one more start', async () => {
    const looping = app(
      { 0: backingOff(9, { finishedAt: at(-100) }), 200: crashed(10) },
      { container },
    )
    expect(await endOf(looping, changed('keys'))).toBe('CrashLoop at 200')
    expect(await endOf(looping, changed('unrelated'))).toBe('CrashLoop at 30')
  })

  test('a denied pull gets one more try', async () => {
    const earlier = waiting('ImagePullBackOff', `${BACK_OFF}: ErrImagePull: 401 Unauthorized`)
    const denied = app({ 0: earlier, 200: DENIED, 210: earlier }, { container })
    expect(await endOf(denied, changed('keys'))).toBe('ImagePullFailed at 230')
    expect(await endOf(denied)).toBe('ImagePullFailed at 30')
  })
})

test('a Secret that has arrived fails nothing more, and the deadline still holds', () => {
  const world = deployment([NO_SECRET])
  const applied = appliedOf(world[0])
  const tracker = new Tracker(applied, limitsOf({ failureGrace: 0 }), new Peers(), 0)
  const judge = (now: number) => tracker.judge(lookAt(world, applied, now), now)
  expect(judge(0).state).toBe('Failed')

  tracker.pardon({ kind: 'Secret', name: 'keys' })

  expect(told(judge(1000).findings)).toEqual(['transient: Secret keys is missing'])
  expect(judge(600_000).state).toBe('TimedOut')
})
