import { expect, test } from '@jest/globals'
import {
  at,
  conditions,
  crashed,
  deployment,
  job,
  live,
  pod,
  STARTING,
  UP,
  type World,
} from '../health/cluster.js'
import { endOf, timeline } from './simulation.js'

const DELETED = { deletionTimestamp: at(5) }
const goneAtFive = (second: number) => ({ gone: second >= 5 })

function task(phase: string, metadata = {}): World {
  const run = phase === 'Running' ? UP : crashed(1, { exitCode: 0 })
  return [
    pod(run, { container: {}, spec: { restartPolicy: 'Never' }, metadata, status: { phase } }),
  ]
}

test('an object that is gone, or going, is Deleted', async () => {
  const going = timeline({ 0: deployment([STARTING]), 5: deployment([UP], { metadata: DELETED }) })
  expect(await endOf({ story: going })).toBe('Deleted at 5')
  expect(await endOf({ story: () => job([STARTING]), look: goneAtFive })).toBe('Deleted at 5')
})

test.each([
  ['Complete=True', 'Ready at 5'],
  ['Failed=True', 'JobFailed at 5'],
])('a Job that vanishes with %s keeps its verdict', async (condition, expected) => {
  const story = timeline({ 0: job([STARTING]), 5: job([], { status: conditions(condition) }) })
  expect(await endOf({ story, look: goneAtFive })).toBe(expected)
})

test('a Pod that succeeds only because it is deleted has not done its work', async () => {
  const story = timeline({ 0: task('Running'), 5: task('Succeeded', DELETED) })
  expect(await endOf({ story })).toBe('Deleted at 5')
})

test('a Pod that is cleaned up after its work keeps its verdict', async () => {
  const story = timeline({ 0: task('Succeeded'), 5: task('Succeeded', DELETED) })
  const other = { story: timeline({ 0: deployment([STARTING]), 9: deployment([UP]) }) }
  expect(await endOf([{ story }, other])).toBe('Ready at 0, Ready at 9')
})

test("another's image is not our success, though scaling is no change of hands", async () => {
  const later = { metadata: { generation: 2 }, status: { observedGeneration: 2 } }
  const then = (world: World) => ({ story: timeline({ 0: deployment([STARTING]), 5: world }) })
  const container = { image: 'lab.test/app:2' }
  expect(await endOf(then(deployment([UP], { ...later, container })))).toBe('Superseded at 5')
  expect(await endOf(then(deployment([UP, UP], later)))).toBe('Ready at 5')
})

test('a namesake is not the object that was applied', async () => {
  const replacement = live('Deployment', { metadata: { uid: 'another' } })
  const look = () => ({ gone: true, replacement })
  expect(await endOf({ story: () => deployment([UP]), look })).toBe('Superseded at 0')
})
