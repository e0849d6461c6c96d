import { expect, test } from '@jest/globals'
import { assessPod } from '../../src/health/kinds/pod.js'
import type { Pod } from '../../src/model/kinds.js'
import {
  healthContextOf,
  backingOff,
  conditions,
  crashed,
  IMAGE_NOT_FOUND,
  pod,
  READINESS_PROBE,
  pullError,
  restarted,
  type PartialContainerStatus,
  RUNNING_UNREADY,
  formatFindings,
  RUNNING_READY,
} from './fixtures.js'

const RUN_ONCE = { spec: { restartPolicy: 'Never' } }
const RUN_ONCE_WITHOUT_PROBE = { ...RUN_ONCE, container: {} }
const COMPLETED = crashed(1, { exitCode: 0 })
const SUCCEEDED = { phase: 'Succeeded' }
const POD_FAILED = ['permanent: the pod failed']

test.each<[string, Pod, string, string[]]>([
  ['that is ready', pod(RUNNING_READY), 'Ready', []],
  ['that runs once, with a probe', pod(RUNNING_READY, RUN_ONCE), 'Ready', []],
  [
    'that runs once, without a probe',
    pod(RUNNING_READY, RUN_ONCE_WITHOUT_PROBE),
    'Progressing',
    [],
  ],
  [
    'that has completed',
    pod(COMPLETED, { ...RUN_ONCE_WITHOUT_PROBE, status: SUCCEEDED }),
    'Ready',
    [],
  ],
  [
    'that has failed',
    pod(crashed(1), { ...RUN_ONCE_WITHOUT_PROBE, status: { phase: 'Failed' } }),
    'Progressing',
    POD_FAILED,
  ],
  [
    'that is still running, with a failed container that is never restarted',
    pod(crashed(1), RUN_ONCE_WITHOUT_PROBE),
    'Progressing',
    POD_FAILED,
  ],
  [
    'that was evicted',
    pod(RUNNING_READY, { status: { phase: 'Failed', reason: 'Evicted' } }),
    'Progressing',
    POD_FAILED,
  ],
  [
    'that exited but should keep running',
    pod(COMPLETED, { status: SUCCEEDED }),
    'Progressing',
    POD_FAILED,
  ],
  [
    'that stopped cleanly when its node shut down',
    pod(COMPLETED, {
      ...RUN_ONCE_WITHOUT_PROBE,
      status: { ...SUCCEEDED, ...conditions('DisruptionTarget=True') },
    }),
    'Progressing',
    POD_FAILED,
  ],
])('a Pod %s', (_, subject, state, findings) => {
  const health = assessPod(subject, healthContextOf([]))
  expect([health.state, formatFindings(health.findings)]).toEqual([state, findings])
})

const image = 'lab.test/app:2'
const BAD_COMMAND = backingOff(4, {
  reason: 'StartError',
  message: 'exec: "a": no such file or directory',
})

test.each<[string, PartialContainerStatus, PartialContainerStatus, string, string[]]>([
  ['still ready with the old image', RUNNING_READY, RUNNING_READY, 'Progressing', []],
  ['restarted', RUNNING_READY, restarted(1, RUNNING_READY), 'Ready', []],
  [
    "still reporting the old image's pull error",
    IMAGE_NOT_FOUND,
    IMAGE_NOT_FOUND,
    'Progressing',
    [],
  ],
  ["still reporting the old image's bad command", BAD_COMMAND, BAD_COMMAND, 'Progressing', []],
  [
    'which is not found',
    RUNNING_READY,
    { ...RUNNING_READY, ...pullError(`${image}: not found`, image) },
    'Progressing',
    ['permanent: image not found'],
  ],
  ['crashing', RUNNING_UNREADY, crashed(2), 'Progressing', ['crash: container app crashes']],
])('a Pod with a new image, %s', (_, oldStatus, newStatus, state, findings) => {
  const health = assessPod(
    pod(newStatus, { container: { ...READINESS_PROBE, image } }),
    healthContextOf([], { before: pod(oldStatus) }),
  )
  expect([health.state, formatFindings(health.findings)]).toEqual([state, findings])
})

test('a completed Pod is suspended when its image changes, because it never runs that image', () => {
  const before = pod(COMPLETED, { ...RUN_ONCE_WITHOUT_PROBE, status: SUCCEEDED })
  const changed = pod(COMPLETED, { ...RUN_ONCE, container: { image }, status: SUCCEEDED })
  expect(assessPod(changed, healthContextOf([], { before })).state).toBe('Suspended')
})
