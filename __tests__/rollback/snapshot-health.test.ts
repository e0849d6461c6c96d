import { expect, test } from '@jest/globals'
import type { LiveObject } from '../../src/model/object.js'
import { toRecoveringObject } from '../../src/rollback/recovery.js'
import { type SnapshotHealth, snapshotHealthOf } from '../../src/rollback/snapshot-health.js'
import { changeOf, directives, liveObject } from '../support/objects.js'

/** A workload that wants 10 pods. */
function workload(
  kind: string,
  availableReplicas: number,
  updatedReplicas = 10,
  replicas = 10,
): LiveObject {
  const status = { replicas, updatedReplicas, availableReplicas }
  return { ...liveObject(kind, { spec: { replicas: 10 }, status }), apiVersion: 'apps/v1' }
}

function daemonSet(numberAvailable: number, updatedNumberScheduled: number): LiveObject {
  const scheduled = { desiredNumberScheduled: 10, currentNumberScheduled: 10 }
  const status = { ...scheduled, numberAvailable, updatedNumberScheduled }
  return { ...liveObject('DaemonSet', { status }), apiVersion: 'apps/v1' }
}

const NEVER_READY = directives({ 'ready-when': 'spec.replicas == 2' }).metadata
const healthy = (availablePods?: number): SnapshotHealth => ({ state: 'Healthy', availablePods })
const degraded = (availablePods: number): SnapshotHealth => ({ state: 'Degraded', availablePods })
const DOWN: SnapshotHealth = { state: 'Down' }

test.each<[string, LiveObject, SnapshotHealth]>([
  ['a ConfigMap', liveObject('ConfigMap'), healthy()],
  ['10 of 10 pods', workload('Deployment', 10), healthy()],
  ['9 of 10 pods', workload('Deployment', 9), healthy(9)],
  ['5 of 10 pods', workload('Deployment', 5), healthy(5)],
  ['4 of 10 pods', workload('Deployment', 4), degraded(4)],
  ['0 of 10 pods', workload('Deployment', 0), DOWN],
  ['a stuck rollout with 8 old pods', workload('Deployment', 8, 5, 13), DOWN],
  ['a rollout with 3 new pods ready', workload('Deployment', 10, 5, 12), degraded(3)],
  ['a StatefulSet with 9 of 10 pods', workload('StatefulSet', 9), healthy(9)],
  ['a StatefulSet that is stuck on its first new pod', workload('StatefulSet', 9, 1), DOWN],
  ['a ReplicaSet with 9 of 10 pods', workload('ReplicaSet', 9), healthy(9)],
  ['a DaemonSet with one node down', daemonSet(9, 10), healthy(9)],
  ['a DaemonSet that is stuck on its first new pod', daemonSet(9, 1), DOWN],
  [
    'a workload that its own rule calls unready',
    liveObject('Deployment', { ...workload('Deployment', 10), metadata: NEVER_READY }),
    DOWN,
  ],
])('the health of a snapshot: %s', (_, before, health) => {
  expect(snapshotHealthOf(changeOf(before, { before }))).toEqual(health)
})

test.each([
  [10, undefined, undefined],
  [9, undefined, { replicas: 9 }],
  [1, undefined, undefined],
  [0, 10_000, undefined],
])(
  'a version that had %d of 10 pods recovers with the deadline %s, and needs %j',
  (available, progressDeadline, required) => {
    const before = workload('Deployment', available)
    const change = changeOf(before, { before })
    const restore = { change, undone: { change }, restored: before }
    const { directives } = toRecoveringObject({ forceConflicts: 'kubectl' }, restore).manifest
    expect([directives.progressDeadline, directives.required]).toEqual([progressDeadline, required])
  },
)
