import { describe, expect, test } from '@jest/globals'
import type { LiveObject } from '../../src/model/object.js'
import {
  at,
  backingOff,
  conditions,
  deployment,
  job,
  live,
  NOT_FOUND,
  restarted,
  STARTING,
  statefulSet,
  told,
  UP,
  type World,
} from '../health/cluster.js'
import { endOf, type Part, play, timeline } from './simulation.js'

type Status = object | undefined

const READY = conditions('Ready=True')
const BUSY = conditions('Ready=False/Provisioning')
const SUGGESTED = conditions('Ready=False/CreateFailed')
const TERMINAL = { failureMessage: 'no such size' }
const TIMED_OUT = 'ProgressDeadlineExceeded at 600'
const seen = (status: object, observedGeneration = 2) => ({ ...status, observedGeneration })

function database(status: Status, spec = {}, generation = 2): LiveObject {
  return live('Database', { metadata: { generation }, spec, status })
}

/** A custom resource whose spec this deploy changed. */
function changed(statuses: Record<number, Status>, spec?: object): Part {
  return {
    before: database(statuses[0], {}, 1),
    story: (second) => [database(timeline(statuses)(second), spec)],
  }
}

test.each<[string, Record<number, Status>, string]>([
  ['no status', { 0: undefined }, 'Unverified at 10'],
  ['a first status in time', { 0: undefined, 9: BUSY, 40: READY }, 'Ready at 40'],
  ['a quick first status', { 0: undefined, 1: READY }, 'Ready at 1'],
  ["yesterday's Ready, left standing", { 0: READY }, 'Ready at 10'],
  ["yesterday's Ready with a heartbeat", { 0: READY, 1: { ...READY, beat: 1 } }, 'Ready at 10'],
  ["yesterday's Ready, withdrawn", { 0: READY, 9: BUSY, 40: READY }, 'Ready at 40'],
  ['Ready at this generation', { 0: seen(READY, 1), 1: seen(READY) }, 'Ready at 1'],
  ['Ready at the last, for ever', { 0: seen(READY, 1) }, TIMED_OUT],
  ['Ready=False alone', { 0: READY, 1: conditions('Ready=False') }, TIMED_OUT],
  ['a terminal failure', { 0: READY, 2: TERMINAL }, 'ResourceFailed at 2'],
  ['a suggested failure', { 0: READY, 2: SUGGESTED }, 'ResourceFailed at 32'],
  ['one that clears', { 0: READY, 2: SUGGESTED, 31: READY }, 'Ready at 31'],
  ["yesterday's failure, cleared late", { 0: TERMINAL, 100: READY }, 'Ready at 100'],
  ["yesterday's failure, left standing", { 0: TERMINAL }, TIMED_OUT],
  ["yesterday's failure, met again", { 0: TERMINAL, 5: BUSY, 8: TERMINAL }, 'ResourceFailed at 8'],
  [
    "yesterday's failure, stamped anew",
    { 0: seen(TERMINAL, 1), 5: seen(TERMINAL) },
    'ResourceFailed at 35',
  ],
])('%s', async (_, statuses, expected) => {
  expect(await endOf(changed(statuses))).toBe(expected)
})

test('an unchanged object gets no time to speak, unless config has changed', async () => {
  const unchanged = (status: Status): Part => ({
    before: database(status),
    story: () => [database(status)],
  })
  expect(await endOf(unchanged(READY))).toBe('Ready at 0')
  expect(await endOf(unchanged(TERMINAL))).toBe('ResourceFailed at 0')
  expect(await endOf(unchanged(TERMINAL), { config: [live('Secret')] })).toBe(
    'ResourceFailed at 30',
  )
})

test('a suspended object is Suspended, though its operator never looks at it again', async () => {
  expect(await endOf(changed({ 0: seen(READY, 1) }, { suspend: true }))).toBe('Suspended at 10')
})

test("a slow update is progress, though it never passes the old version's counts", async () => {
  const updated = (updatedReplicas: number, generation = 2) =>
    seen({ replicas: 3, readyReplicas: 3, updatedReplicas }, generation)
  const statuses = {
    0: updated(3, 1),
    1: updated(0),
    500: updated(1),
    1000: updated(2),
    1500: updated(3),
  }
  expect(await endOf(changed(statuses, { replicas: 3 }))).toBe('Ready at 1500')
})

test('a rule that cannot be evaluated is trouble to warn of, and no failure', async () => {
  const part = {
    ...changed({ 0: { warm: 'yes' } }),
    directives: { 'failed-when': 'status.warm > 1' },
  }
  const [{ verdict }] = await play([part])
  expect(verdict.state).toBe('TimedOut')
  expect(told(verdict.findings)).toEqual(['transient: its failed-when rule cannot be evaluated'])
})

describe('below the object', () => {
  const owner = database(BUSY)
  const machine = (status: Status, second: number, parent = owner, name = 'a') =>
    live('Machine', { name, owner: parent, status, metadata: { creationTimestamp: at(second) } })
  const failedJob = job([], { owner, status: conditions('Failed=True') })

  /** It says `status` until it is ready at second 100. The children appear at second 1. */
  const above = (children: LiveObject[], status: Status = BUSY): Part => ({
    story: timeline<World>({
      0: [database(status)],
      1: [database(status), ...children],
      100: [database(READY)],
    }),
  })

  test.each<[string, LiveObject[], string]>([
    ["a child's terminal failure", [machine(TERMINAL, 1)], 'ResourceFailed at 1'],
    [
      "a grandchild's",
      [machine(BUSY, 1), machine(TERMINAL, 1, machine(BUSY, 1), 'b')],
      'ResourceFailed at 1',
    ],
    ["a child's suggested failure", [machine(SUGGESTED, 1)], 'Ready at 100'],
    ['a missing image', statefulSet([NOT_FOUND], { owner }), 'ImagePullFailed at 1'],
    ['a crash loop', statefulSet([backingOff(3)], { owner }), 'CrashLoop at 31'],
    [
      'one that the operator rolls by hand',
      statefulSet([backingOff(3)], {
        owner,
        spec: { updateStrategy: { type: 'OnDelete' } },
        status: { replicas: 3 },
      }),
      'CrashLoop at 31',
    ],
    ['one bad pod among good ones', deployment([UP, backingOff(3)], { owner }), 'Ready at 100'],
    ['a failed Job, which may be run again', failedJob, 'JobFailed at 31'],
  ])('%s', async (_, children, expected) => {
    expect(await endOf(above(children))).toBe(expected)
  })

  test('a failure from before this deploy does not count', async () => {
    const story = timeline<World>({ 0: [owner, machine(TERMINAL, -60)], 100: [database(READY)] })
    expect(await endOf({ story })).toBe('Ready at 100')
  })

  test('old restarts of a ready pod count for nothing', async () => {
    const story = (): World => [owner, ...statefulSet([restarted(9, UP), STARTING], { owner })]
    const [{ verdict }] = await play([{ story }])
    expect(told(verdict.findings)).toEqual([
      'waiting: readiness probe of container app has not passed',
    ])
  })

  test('an object that says nothing fails with what was made for it', async () => {
    expect(await endOf(above(statefulSet([NOT_FOUND], { owner }), {}))).toBe('ImagePullFailed at 1')
    expect(await endOf(above(statefulSet([STARTING], { owner }), {}))).toBe('Unverified at 10')
  })

  test('owners that form a loop are followed once', async () => {
    const child = machine(TERMINAL, 1)
    const story = (): World => [live('Database', { owner: child, status: BUSY }), child]
    expect(await endOf({ story })).toBe('ResourceFailed at 0')
  })
})
