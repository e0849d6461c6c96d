import { expect, test } from '@jest/globals'
import { cautionsFor } from '../../src/watch/preliminaries.js'
import {
  conditions,
  deployment,
  job,
  type Run,
  STARTING,
  statefulSet,
  UP,
  waiting,
} from '../health/cluster.js'
import { appliedOf, endOf, limitsOf, type Part, play, timeline } from './simulation.js'

const EXCEEDED = conditions('Progressing=False/ProgressDeadlineExceeded')
const MINUTE = { progressDeadline: 60_000 }

function rolling(changes: Record<number, Run[]>): Part {
  return { story: (second) => deployment(timeline(changes)(second)) }
}

test.each([
  ['the input', {}, {}, 60],
  ['progressDeadlineSeconds before it', { progressDeadlineSeconds: 90 }, {}, 90],
  [
    'the annotation before both',
    { progressDeadlineSeconds: 90 },
    { 'progress-deadline': '20s' },
    20,
  ],
])('the deadline is %s', async (_, spec, directives, second) => {
  const part = { story: () => deployment([STARTING], { spec }), directives }
  expect(await endOf(part, MINUTE)).toBe(`ProgressDeadlineExceeded at ${second}`)
})

test('a passed deadline is a timeout, which knows what the pods were waiting for', async () => {
  const [{ verdict }] = await play([{ story: () => statefulSet([STARTING]) }], MINUTE)
  expect(verdict).toMatchObject({
    state: 'TimedOut',
    problem: { message: 'no progress for 1m' },
    findings: [{ message: 'readiness probe of container app has not passed' }],
  })
})

test.each([
  [59, 'Ready at 59'],
  [61, 'ProgressDeadlineExceeded at 60'],
])('one that is past its deadline gets a whole new one: up at %i', async (upAt, expected) => {
  const story = (second: number) =>
    deployment([second < upAt ? STARTING : UP], { status: EXCEEDED })
  expect(await endOf({ story, before: story(0)[0] }, MINUTE)).toBe(expected)
})

test('each advance starts the deadline anew', async () => {
  const slow = {
    0: [STARTING, STARTING, STARTING],
    50: [UP, STARTING, STARTING],
    100: [UP, UP, STARTING],
  }
  expect(await endOf(rolling({ ...slow, 150: [UP, UP, UP] }), MINUTE)).toBe('Ready at 150')
  expect(await endOf(rolling(slow), MINUTE)).toBe('ProgressDeadlineExceeded at 160')
})

test('a pod that flaps is progress only the first time', async () => {
  const story = (second: number) => deployment([second % 20 < 10 ? STARTING : UP, STARTING])
  expect(await endOf({ story }, MINUTE)).toBe('ProgressDeadlineExceeded at 70')
})

test('time spent ready, while another is awaited, does not count against it', async () => {
  const relapsing = rolling({ 0: [UP], 100: [STARTING], 130: [UP] })
  const slow = {
    story: (second: number) => statefulSet([second < 140 ? STARTING : UP]),
    directives: { 'progress-deadline': '5m' },
  }
  expect(await endOf([relapsing, slow], MINUTE)).toBe('Ready at 130, Ready at 140')
})

test('the timeout ends even a rollout that advances', async () => {
  const part = rolling({ 0: [STARTING, STARTING], 50: [UP, STARTING] })
  expect(await endOf(part, { ...MINUTE, timeout: 80_000 })).toBe('Timeout at 80')
})

test.each<[string, Run, Record<string, string>, string]>([
  ['is running', STARTING, {}, 'Ready at 200'],
  ['cannot start', waiting('ContainerCreating'), {}, 'ProgressDeadlineExceeded at 60'],
  [
    'is running past its own annotation',
    STARTING,
    { 'progress-deadline': '90s' },
    'ProgressDeadlineExceeded at 90',
  ],
])('a Job that %s', async (_, run, directives, expected) => {
  const story = timeline({ 0: job([run]), 200: job([], { status: conditions('Complete=True') }) })
  expect(await endOf({ story, directives }, MINUTE)).toBe(expected)
})

test('a stale deadline, and one above the timeout, are warned of', () => {
  const [object] = deployment([STARTING], {
    spec: { progressDeadlineSeconds: 7200 },
    status: EXCEEDED,
  })
  expect(cautionsFor(appliedOf(object, { before: object }), limitsOf())).toMatchObject([
    { message: 'it was already past its progress deadline, and gets a whole new one of 2h' },
    { message: 'its deadline of 2h is longer than the timeout of 1h' },
  ])
  expect(cautionsFor(appliedOf(deployment([UP])[0]), limitsOf({ timeout: 1000 }))).toEqual([])
})
