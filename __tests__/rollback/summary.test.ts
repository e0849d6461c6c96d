import { expect, test } from '@jest/globals'
import { rollbackSuccessMessage } from '../../src/rollback/summary.js'
import type { RolloutStatus } from '../../src/watch/core/rollout-status.js'
import { changeOf, liveObject } from '../support/objects.js'

function ready(replicas: number): RolloutStatus {
  const live = liveObject('Deployment', { spec: { replicas } })
  const message = `${replicas} of ${replicas} ready`
  return { applied: { ...changeOf(live), live }, live, state: 'Ready', message, findings: [] }
}

test.each<[number, number | undefined, boolean, string]>([
  [3, undefined, false, 'The previous version is serving, 3 of 3 ready.'],
  [3, 7, false, 'Revision 7 is serving, 3 of 3 ready.'],
  [3, undefined, true, 'The previous version is back, 3 of 3 ready.'],
  [0, undefined, false, 'The previous version is back, 0 of 0 ready.'],
])('%d pods of revision %s, possibly blocked: %s', (replicas, revision, mayBeBlocked, message) => {
  expect(rollbackSuccessMessage([ready(replicas)], { revision, mayBeBlocked })).toBe(message)
})

test('a DaemonSet that matches no node is not serving', () => {
  const live = {
    ...liveObject('Deployment', { status: { desiredNumberScheduled: 0 } }),
    kind: 'DaemonSet',
  }
  expect(rollbackSuccessMessage([{ ...ready(0), live }], { mayBeBlocked: false })).toBe(
    'The previous version is back, 0 of 0 ready.',
  )
})
