import { expect, test } from '@jest/globals'
import { Peers } from '../../src/watch/peers.js'
import { Tracker } from '../../src/watch/tracker.js'
import {
  at,
  crashed,
  deployment,
  pod,
  podSpec,
  PROBE,
  restarted,
  type Run,
  STARTING,
  UP,
  type WorkloadParts,
  type World,
} from '../health/cluster.js'
import {
  appliedOf,
  endOf,
  limitsOf,
  lookAt,
  type Part,
  type Setting,
  timeline,
} from './simulation.js'

const UNPROBED = { container: {} }

function onePod(changes: Record<number, Run>, parts?: WorkloadParts): Part {
  return { story: (second) => deployment([timeline(changes)(second)], parts) }
}

test.each<[string, WorkloadParts, Setting, number]>([
  ['a probe needs none', {}, {}, 2],
  ['no probe needs 5 s', UNPROBED, {}, 7],
  ['minReadySeconds needs none', { ...UNPROBED, spec: { minReadySeconds: 1 } }, {}, 2],
  ['0s turns it off', UNPROBED, { settle: 0 }, 2],
  ['a duration holds for a probe too', {}, { settle: 20_000 }, 22],
  [
    'a shorter deadline does not cut it short',
    {},
    { settle: 20_000, progressDeadline: 10_000 },
    22,
  ],
])('settle: %s', async (_, parts, setting, second) => {
  expect(await endOf(onePod({ 0: STARTING, 2: UP }, parts), setting)).toBe(`Ready at ${second}`)
})

test('a crash while it settles starts the wait anew', async () => {
  expect(await endOf(onePod({ 0: UP, 3: crashed(1), 4: restarted(1, UP) }, UNPROBED))).toBe(
    'Ready at 9',
  )
})

test('so does a restart that was too quick to show as not ready', async () => {
  expect(await endOf(onePod({ 0: UP, 3: restarted(1, UP) }, UNPROBED))).toBe('Ready at 8')
})

test('a pod with a probe settles too, once it has restarted', async () => {
  expect(await endOf(onePod({ 0: STARTING, 3: restarted(1, UP) }))).toBe('Ready at 8')
})

test("an injected proxy's probe does not speak for the app", async () => {
  const [top, owner] = deployment([UP], UNPROBED)
  const containers = [...podSpec({}).containers, { name: 'proxy', ...PROBE }]
  expect(await endOf({ story: () => [top, owner, pod(UP, { owner, spec: { containers } })] })).toBe(
    'Ready at 5',
  )
})

test('a pod that has long been up needs no settling', async () => {
  const world = deployment([{ ...UP, state: { running: { startedAt: at(-60) } } }], UNPROBED)
  expect(await endOf({ story: () => world, before: world[0] })).toBe('Ready at 0')
})

test("a pod that its node's shutdown left behind is not waited for", async () => {
  const world = deployment([UP])
  const left = pod(crashed(1, { exitCode: 0 }), {
    name: 'left',
    owner: world[1],
    status: { phase: 'Succeeded' },
  })
  expect(await endOf({ story: () => [...world, left] })).toBe('Ready at 0')
})

test('pods that may not be seen get their time by the counts', async () => {
  const story = (): World => [deployment([UP], UNPROBED)[0]]
  expect(await endOf({ story, look: () => ({ seesPods: false }) })).toBe('Ready at 5')
})

test('readiness that rests on nothing having happened asks for a new list', () => {
  const sinceOf = (world: World) => {
    const applied = appliedOf(world[0])
    const tracker = new Tracker(applied, limitsOf(), new Peers(), 0)
    return [0, 5000].map((now) => tracker.judge(lookAt(world, applied, 0), now))[1].since
  }
  expect(sinceOf(deployment([UP], UNPROBED))).toBe(5000)
  expect(sinceOf(deployment([UP]))).toBe(-Infinity)
})

test.each([
  ['1', 10],
  ['2', 20],
  ['34%', 20],
  ['1%', 10],
  ['9', 30],
])('required: %s of three', async (required, second) => {
  const story = (now: number) =>
    deployment([10, 20, 30].map((upAt) => (now < upAt ? STARTING : UP)))
  expect(await endOf({ story, directives: { required } })).toBe(`Ready at ${second}`)
})

test.each<[WorkloadParts, number]>([
  [UNPROBED, 5],
  [{ spec: { minReadySeconds: 8 } }, 8],
])('required counts a pod only once it has stayed up (%#)', async (parts, second) => {
  const story = () => deployment([UP, STARTING], parts)
  expect(await endOf({ story, directives: { required: '1' } })).toBe(`Ready at ${second}`)
})
