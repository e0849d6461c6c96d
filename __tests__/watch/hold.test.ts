import { expect, test } from '@jest/globals'
import { Hold } from '../../src/watch/hold.js'
import type { RolloutStatus } from '../../src/watch/core/rollout-status.js'
import { changeOf, directives, liveObject } from '../support/objects.js'

function statusWith(restartCount: number, { uid = 'a', reason = 'Error', annotations = {} } = {}) {
  const lastState = restartCount > 0 && reason ? { terminated: { exitCode: 137, reason } } : {}
  const pod = liveObject('Pod', {
    metadata: { uid },
    spec: { containers: [{ name: 'app' }] },
    status: {
      phase: 'Running',
      containerStatuses: [
        { name: 'app', restartCount, ready: true, state: { running: {} }, lastState },
      ],
    },
  })
  const applied = changeOf(liveObject('Deployment', directives(annotations)))
  return [{ applied, pods: [pod] } as unknown as RolloutStatus]
}

test.each<[string, RolloutStatus[][], number, string?]>([
  ['ends on time without a restart', [statusWith(0), statusWith(0)], 60],
  ['ignores restarts from before it began', [statusWith(7), statusWith(7)], 60],
  ['ignores a pod that is replaced', [statusWith(0), statusWith(0, { uid: 'b' })], 60],
  ['starts again after a restart', [statusWith(7), statusWith(8), statusWith(8)], 70],
  [
    'finds a crash loop',
    [0, 1, 2, 3].map((count) => statusWith(count)),
    90,
    'CrashLoop: exit code 137, 3 times',
  ],
  [
    'names a lack of memory',
    [statusWith(0), statusWith(3, { reason: 'OOMKilled' })],
    70,
    'OOMKilled: OOMKilled, with no memory limit set, 3 times',
  ],
  [
    'counts restarts whose cause the kubelet no longer knows',
    [0, 3].map((count) => statusWith(count, { reason: '' })),
    70,
    'CrashLoop: its exit code is unknown, 3 times',
  ],
  [
    'honours max-crashes',
    [0, 1].map((count) => statusWith(count, { annotations: { 'max-crashes': '1' } })),
    70,
    'CrashLoop: exit code 137',
  ],
  [
    'leaves a workload with `required` alone',
    [0, 5].map((count) => statusWith(count, { annotations: { required: '1' } })),
    60,
  ],
])('a hold of 60s, observed every 10s, %s', (...[, observations, endsAtSecond, expectedLoop]) => {
  const hold = new Hold(60_000, 0)
  const restarts = observations.flatMap((statuses, index) => hold.observe(statuses, index * 10_000))
  const loops = restarts.flatMap(({ crashLoop }) => crashLoop ?? [])

  expect(hold.endsAt).toBe(endsAtSecond * 1000)
  expect(loops.map(({ reason, detail }) => `${reason}: ${detail}`)).toEqual(
    expectedLoop ? [expectedLoop] : [],
  )
})
