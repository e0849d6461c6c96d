import { expect, test } from '@jest/globals'
import {
  timestampAt,
  conditions,
  crashed,
  deployment,
  job,
  liveObject,
  pod,
  RUNNING_UNREADY,
  RUNNING_READY,
  type ObjectTree,
} from '../../health/fixtures.js'
import { resultOf, timeline } from '../simulation.js'

const TERMINATING = { deletionTimestamp: timestampAt(5) }
const deletedAtFive = (second: number) => ({ isDeleted: second >= 5 })

function oneOffPod(phase: string, metadata = {}): ObjectTree {
  const run = phase === 'Running' ? RUNNING_READY : crashed(1, { exitCode: 0 })
  return [
    pod(run, { container: {}, spec: { restartPolicy: 'Never' }, metadata, status: { phase } }),
  ]
}

test('an object that is deleted or terminating fails with Deleted', async () => {
  const terminating = timeline({
    0: deployment([RUNNING_UNREADY]),
    5: deployment([RUNNING_READY], { metadata: TERMINATING }),
  })
  expect(await resultOf({ stateAt: terminating })).toBe('Deleted at 5')
  expect(
    await resultOf({ stateAt: () => job([RUNNING_UNREADY]), observationAt: deletedAtFive }),
  ).toBe('Deleted at 5')
})

test.each([
  ['Complete=True', 'Ready at 5'],
  ['Failed=True', 'JobFailed at 5'],
])('a Job that is deleted with %s keeps its result', async (condition, expected) => {
  const stateAt = timeline({
    0: job([RUNNING_UNREADY]),
    5: job([], { status: conditions(condition) }),
  })
  expect(await resultOf({ stateAt, observationAt: deletedAtFive })).toBe(expected)
})

test('a Pod that succeeds only because it is being deleted fails with Deleted', async () => {
  const stateAt = timeline({ 0: oneOffPod('Running'), 5: oneOffPod('Succeeded', TERMINATING) })
  expect(await resultOf({ stateAt })).toBe('Deleted at 5')
})

test('a Pod that is cleaned up after it has succeeded keeps its result', async () => {
  const stateAt = timeline({ 0: oneOffPod('Succeeded'), 5: oneOffPod('Succeeded', TERMINATING) })
  const other = {
    stateAt: timeline({ 0: deployment([RUNNING_UNREADY]), 9: deployment([RUNNING_READY]) }),
  }
  expect(await resultOf([{ stateAt }, other])).toBe('Ready at 0, Ready at 9')
})

test("someone else's image change supersedes the rollout, but scaling does not", async () => {
  const nextGeneration = { metadata: { generation: 2 }, status: { observedGeneration: 2 } }
  const changesTo = (world: ObjectTree) => ({
    stateAt: timeline({ 0: deployment([RUNNING_UNREADY]), 5: world }),
  })
  const container = { image: 'lab.test/app:2' }
  expect(
    await resultOf(changesTo(deployment([RUNNING_READY], { ...nextGeneration, container }))),
  ).toBe('Superseded at 5')
  expect(
    await resultOf(changesTo(deployment([RUNNING_READY, RUNNING_READY], nextGeneration))),
  ).toBe('Ready at 5')
})

test('a different object with the same name supersedes the rollout', async () => {
  const replacement = liveObject('Deployment', { metadata: { uid: 'another' } })
  const observationAt = () => ({ isDeleted: true, replacement })
  expect(await resultOf({ stateAt: () => deployment([RUNNING_READY]), observationAt })).toBe(
    'Superseded at 0',
  )
})
