import { expect, test } from '@jest/globals'
import type { LiveObject } from '../../../src/model/object.js'
import { resultOf, timeline } from '../../watch/simulation.js'
import { liveObject, type ObjectTree, podSpec } from '../fixtures.js'

const GOOD = { image: 'lab.test/job:1', jarName: 'job.jar', parallelism: 2 }
const BAD_IMAGE = { ...GOOD, image: 'lab.test/job:2' }
const RUNNING_JOB = { state: 'RUNNING', jarName: 'job.jar', parallelism: 2 }
const RUNNING = { phase: 'Running', deployHash: 'good', jobStatus: RUNNING_JOB }
const FAILED = { ...RUNNING, phase: 'DeployFailed', failedDeployHash: 'bad' }

/** Builds an application, and the Deployment that runs the good image. */
function application(generation: number, spec: object, status: object): ObjectTree {
  const owner: LiveObject = {
    ...liveObject('FlinkApplication', { metadata: { generation }, spec, status }),
    apiVersion: 'flink.k8s.io/v1beta1',
  }
  const jobManager = liveObject('Deployment', {
    owner,
    metadata: { labels: { 'flink-app-hash': 'good' } },
    spec: { template: { spec: podSpec({ image: GOOD.image }) } },
  })
  return [owner, jobManager]
}

test('an update that fails is a failure, although the old job is running', async () => {
  const [before] = application(1, GOOD, RUNNING)
  const stateAt = timeline({
    0: application(2, { ...GOOD, restartNonce: 'a' }, { ...RUNNING, phase: 'Updating' }),
    20: application(2, { ...GOOD, restartNonce: 'a' }, FAILED),
  })
  expect(await resultOf({ before, stateAt })).toBe('ResourceFailed at 20')
})

test('a second update that fails is a failure too', async () => {
  const [before] = application(2, BAD_IMAGE, FAILED)
  const stateAt = timeline({
    0: application(3, GOOD, FAILED),
    2: application(3, GOOD, { ...FAILED, phase: 'Updating' }),
    20: application(3, GOOD, { ...FAILED, failedDeployHash: 'other' }),
  })
  expect(await resultOf({ before, stateAt })).toBe('ResourceFailed at 20')
})

test.each([
  ['the good spec is restored', BAD_IMAGE, GOOD, 'Unverified at 10'],
  ['the failed spec is applied again', GOOD, BAD_IMAGE, 'ProgressDeadlineExceeded at 600'],
])('the phase stays DeployFailed when %s', async (_, oldSpec, spec, expected) => {
  const [before] = application(2, oldSpec, FAILED)
  const tree = application(3, spec, FAILED)
  expect(await resultOf({ before, stateAt: () => tree })).toBe(expected)
})

test.each<[string, object, object, string]>([
  ['the spec of its running job', GOOD, FAILED, 'Unverified at 5'],
  ['another image', BAD_IMAGE, FAILED, 'ResourceFailed at 0'],
  ['another parallelism', { ...GOOD, parallelism: 9 }, FAILED, 'ResourceFailed at 0'],
  ['no running job', GOOD, { ...FAILED, jobStatus: { state: 'CANCELED' } }, 'ResourceFailed at 0'],
  [
    'the spec of its blue version',
    GOOD,
    {
      ...FAILED,
      jobStatus: {},
      versionStatuses: [{ versionHash: 'good', jobStatus: RUNNING_JOB }],
    },
    'Unverified at 5',
  ],
])('an unchanged application in DeployFailed with %s', async (_, spec, status, expected) => {
  const tree = application(2, spec, status)
  expect(await resultOf({ before: tree[0], stateAt: () => tree })).toBe(expected)
})
