import { describe, expect, test } from '@jest/globals'
import { assessBuiltIn } from '../../src/health/built-in.js'
import { diagnosePodCreationError } from '../../src/health/findings/pod-creation.js'
import type { HealthContext } from '../../src/health/core/health.js'
import {
  healthContextOf,
  timestampAt,
  conditions,
  crashed,
  deployment,
  event,
  liveObject,
  IMAGE_NOT_FOUND,
  pod,
  podSpec,
  type PartialContainerStatus,
  RUNNING_UNREADY,
  statefulSet,
  formatFindings,
  RUNNING_READY,
  type ObjectTree,
} from './fixtures.js'

const FORBIDDEN = 'pods "web-x2k9" is forbidden:'
const POD_SECURITY_ERROR = `${FORBIDDEN} violates PodSecurity "baseline:latest": host namespaces (hostPID=true)`

function assessFirst(objects: ObjectTree, overrides?: Partial<HealthContext>) {
  return assessBuiltIn(objects[0], healthContextOf(objects, overrides))
}

describe('a Deployment', () => {
  const complete = conditions('Progressing=True/NewReplicaSetAvailable', 'Available=True')
  const exceeded = conditions('Progressing=False/ProgressDeadlineExceeded')
  const allowOneUnavailable = { strategy: { rollingUpdate: { maxUnavailable: 1 } } }

  test.each<[string, ObjectTree, string]>([
    ['with every pod ready', deployment([RUNNING_READY, RUNNING_READY]), 'Ready'],
    ['with no replicas', deployment([]), 'Ready'],
    [
      'whose status is from an older generation',
      deployment([RUNNING_READY], { metadata: { generation: 2 } }),
      'Progressing',
    ],
    [
      'with an unready pod that maxUnavailable allows',
      deployment([RUNNING_READY, RUNNING_UNREADY], { spec: allowOneUnavailable }),
      'Progressing',
    ],
    [
      'with an old pod left',
      deployment([RUNNING_READY], { status: { replicas: 2 } }),
      'Progressing',
    ],
    [
      'being scaled down',
      deployment([RUNNING_READY, RUNNING_READY], { replicas: 1 }),
      'Progressing',
    ],
    [
      'whose pod has not been ready for minReadySeconds',
      deployment([RUNNING_READY], { status: { availableReplicas: 0 } }),
      'Progressing',
    ],
    [
      'whose conditions still report completion, as with the Recreate strategy',
      deployment([], { replicas: 1, status: complete }),
      'Progressing',
    ],
    [
      'whose conditions still report an exceeded deadline',
      deployment([RUNNING_READY], { status: exceeded }),
      'Ready',
    ],
    [
      'paused with a pending change',
      deployment([RUNNING_READY], { spec: { paused: true }, status: { updatedReplicas: 0 } }),
      'Suspended',
    ],
    [
      'paused with no pending change',
      deployment([RUNNING_READY], { spec: { paused: true } }),
      'Ready',
    ],
  ])('%s', (_, objects, state) => {
    expect(assessFirst(objects).state).toBe(state)
  })

  test('counts only its own active pods of the current revision', () => {
    const objects = deployment([RUNNING_UNREADY])
    const template = { spec: podSpec({ image: 'lab.test/app:0' }) }
    const old = liveObject('ReplicaSet', {
      name: 'old',
      owner: objects[0],
      spec: { replicas: 9, template },
    })
    const others = [
      pod(crashed(9), { name: 'old', owner: old }),
      pod(crashed(9), { name: 'unowned' }),
      pod(crashed(9), {
        name: 'terminating',
        owner: objects[1],
        metadata: { deletionTimestamp: timestampAt(1) },
      }),
      pod(crashed(9), { name: 'shut-down', owner: objects[1], status: { phase: 'Succeeded' } }),
    ]
    const { pods, findings } = assessFirst([...objects, old, ...others])
    expect(pods).toEqual([objects[2]])
    expect(findings).toMatchObject([{ subject: objects[2], via: [objects[1]] }])
  })

  test.each<[PartialContainerStatus, string[]]>([
    [RUNNING_READY, []],
    [
      IMAGE_NOT_FOUND,
      ['permanent: image not found', 'transient: pod was stopped by the cluster (Evicted)'],
    ],
  ])('reports an evicted pod only while too few pods are ready (%#)', (appStatus, expected) => {
    const objects = deployment([appStatus])
    const status = { phase: 'Failed', reason: 'Evicted' }
    const evicted = pod(crashed(1), { name: 'evicted', owner: objects[1], status })
    expect(formatFindings(assessFirst([...objects, evicted]).findings)).toEqual(expected)
  })

  test('with no pods reports the pod creation error from its ReplicaSet', () => {
    const [root, set] = deployment([], { replicas: 1 })
    const status = conditions(`ReplicaFailure=True/FailedCreate: ${POD_SECURITY_ERROR}`)
    expect(assessFirst([root, { ...set, status }]).findings).toMatchObject([
      { severity: 'recoverable', reason: 'PodCreationFailed', subject: { kind: 'ReplicaSet' } },
    ])
    // The Deployment's own condition may be about an old ReplicaSet.
    const withoutReplicaSet = deployment([], { replicas: 1, status })[0]
    expect(assessFirst([withoutReplicaSet]).findings).toMatchObject([{ severity: 'transient' }])
  })

  test('reports an old pod that is still terminating', () => {
    const objects = deployment([], { replicas: 1 })
    const terminating = pod(RUNNING_READY, {
      owner: objects[1],
      metadata: { deletionTimestamp: timestampAt(1) },
    })
    expect(formatFindings(assessFirst([...objects, terminating]).findings)).toEqual([
      'waiting: an old pod is still terminating',
    ])
  })
})

describe('a StatefulSet', () => {
  const partition = (ordinal: number) => ({
    updateStrategy: { rollingUpdate: { partition: ordinal } },
  })
  const onDelete = { updateStrategy: { type: 'OnDelete' } }
  const halfUpdated = { updatedReplicas: 1 }

  test.each<[string, ObjectTree, string]>([
    ['with every pod ready', statefulSet([RUNNING_READY, RUNNING_READY]), 'Ready'],
    ['with no replicas', statefulSet([]), 'Ready'],
    [
      'whose status is stale',
      statefulSet([RUNNING_READY], { status: { observedGeneration: 0 } }),
      'Progressing',
    ],
    [
      'half updated',
      statefulSet([RUNNING_READY, RUNNING_READY], { status: halfUpdated }),
      'Progressing',
    ],
    [
      'being scaled down',
      statefulSet([RUNNING_READY, RUNNING_READY], { replicas: 1 }),
      'Progressing',
    ],
    [
      'updated down to its partition',
      statefulSet([RUNNING_READY, RUNNING_READY], { spec: partition(1), status: halfUpdated }),
      'Suspended',
    ],
    [
      'whose canary is not ready',
      statefulSet([RUNNING_READY, RUNNING_UNREADY], { spec: partition(1), status: halfUpdated }),
      'Progressing',
    ],
    [
      'newly created with a partition',
      statefulSet([RUNNING_READY, RUNNING_READY], { spec: partition(5) }),
      'Ready',
    ],
    [
      'with OnDelete and old pods',
      statefulSet([RUNNING_READY, RUNNING_READY], { spec: onDelete, status: halfUpdated }),
      'Suspended',
    ],
    [
      'newly created with OnDelete',
      statefulSet([RUNNING_UNREADY], { spec: onDelete }),
      'Progressing',
    ],
  ])('%s', (_, objects, state) => {
    expect(assessFirst(objects).state).toBe(state)
  })

  test.each<[PartialContainerStatus, string]>([
    [IMAGE_NOT_FOUND, 'transient'],
    [RUNNING_UNREADY, 'waiting'],
  ])('is blocked, but not failed, by an unready old pod (%#)', (appStatus, severity) => {
    const { findings } = assessFirst(
      statefulSet([appStatus], { status: { updateRevision: 'newer', updatedReplicas: 0 } }),
    )
    expect(findings).toMatchObject([
      { severity, next: expect.stringContaining('delete pod db-0 -n shop') },
    ])
  })

  test.each([
    ['after its last pod was created', 1, true, 1],
    ['in the same second as its last pod was created', 0, true, 0],
    ['from before this deploy', 1, false, 0],
  ])('with a FailedCreate event %s', (_, second, isAfterChange, count) => {
    const objects = statefulSet([RUNNING_READY], { replicas: 2 })
    const failedCreate = event(objects[0], 'FailedCreate', POD_SECURITY_ERROR, {
      lastTimestamp: timestampAt(second),
    })
    expect(
      assessFirst([...objects, failedCreate], { isAfterChange: () => isAfterChange }).findings,
    ).toHaveLength(count)
  })
})

test('a ReplicaSet whose template has changed is suspended, because it keeps its old pods', () => {
  const set = deployment([RUNNING_READY])[1]
  const before = deployment([RUNNING_READY], { container: { image: 'lab.test/app:0' } })[1]
  expect(assessFirst([set]).state).toBe('Ready')
  expect(assessFirst([set], { before: set }).state).toBe('Ready')
  expect(assessFirst([set], { before }).state).toBe('Suspended')
  expect(assessFirst([deployment([RUNNING_UNREADY])[1]]).state).toBe('Progressing')
})

test.each([
  ['lab.test/app:12', 'Suspended'],
  ['mirror.test/lab.test/app:1@sha256:ab12', 'Ready'],
])('an unchanged ReplicaSet whose pod runs %s is %s', (image, state) => {
  const owner = deployment([RUNNING_READY])[1]
  expect(
    assessFirst([owner, pod(RUNNING_READY, { owner, container: { image } })], { before: owner })
      .state,
  ).toBe(state)
})

test.each([
  [`${FORBIDDEN} exceeded quota: two, requested: pods=1`, 'transient', 'resources'],
  [`${FORBIDDEN} failed quota: two: must specify limits.cpu for: app`, 'recoverable', 'resources'],
  [
    `${FORBIDDEN} error looking up service account shop/runner: not found`,
    'recoverable',
    'serviceAccountName',
  ],
  [`${FORBIDDEN} no PriorityClass with name high was found`, 'recoverable', 'priorityClassName'],
  [POD_SECURITY_ERROR, 'recoverable', 'hostPID'],
  ['admission webhook "policy" denied the request: no', 'recoverable', undefined],
  [
    'Internal error occurred: failed calling webhook "policy": access denied',
    'transient',
    undefined,
  ],
  ['etcdserver: request timed out', 'transient', undefined],
])('the pod creation error %s is %s', (error, severity, field) => {
  const finding = diagnosePodCreationError(liveObject('ReplicaSet'), error)
  expect([finding.severity, finding.fields?.[0].at(-1)]).toEqual([severity, field])
})
