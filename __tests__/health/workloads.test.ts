import { describe, expect, test } from '@jest/globals'
import { builtInHealth } from '../../src/health/built-in.js'
import { refusal } from '../../src/health/findings/pod-creation.js'
import type { HealthContext } from '../../src/health/core/health.js'
import {
  around,
  at,
  conditions,
  crashed,
  deployment,
  event,
  job,
  live,
  NOT_FOUND,
  pod,
  podSpec,
  type Run,
  STARTING,
  statefulSet,
  told,
  UP,
  type World,
} from './cluster.js'

const FORBIDDEN = 'pods "web-x2k9" is forbidden:'
const REFUSED = `${FORBIDDEN} violates PodSecurity "baseline:latest": host namespaces (hostPID=true)`

function healthOf(world: World, more?: Partial<HealthContext>) {
  return builtInHealth(world[0], around(world, more))
}

describe('a Deployment', () => {
  const complete = conditions('Progressing=True/NewReplicaSetAvailable', 'Available=True')
  const exceeded = conditions('Progressing=False/ProgressDeadlineExceeded')
  const lenient = { strategy: { rollingUpdate: { maxUnavailable: 1 } } }

  test.each<[string, World, string]>([
    ['with every pod up', deployment([UP, UP]), 'Ready'],
    ['with no replicas', deployment([]), 'Ready'],
    [
      'whose status is of an older generation',
      deployment([UP], { metadata: { generation: 2 } }),
      'Progressing',
    ],
    [
      'short of no more than maxUnavailable',
      deployment([UP, STARTING], { spec: lenient }),
      'Progressing',
    ],
    ['with an old pod left', deployment([UP], { status: { replicas: 2 } }), 'Progressing'],
    ['being scaled down', deployment([UP, UP], { replicas: 1 }), 'Progressing'],
    [
      'short of minReadySeconds',
      deployment([UP], { status: { availableReplicas: 0 } }),
      'Progressing',
    ],
    [
      'that still says complete, as with Recreate',
      deployment([], { replicas: 1, status: complete }),
      'Progressing',
    ],
    ['that still says it is past its deadline', deployment([UP], { status: exceeded }), 'Ready'],
    [
      'paused with a change held back',
      deployment([UP], { spec: { paused: true }, status: { updatedReplicas: 0 } }),
      'Suspended',
    ],
    ['paused with nothing to do', deployment([UP], { spec: { paused: true } }), 'Ready'],
  ])('%s', (_, world, state) => {
    expect(healthOf(world).state).toBe(state)
  })

  test("counts only its own new revision's pods that are staying", () => {
    const world = deployment([STARTING])
    const template = { spec: podSpec({ image: 'lab.test/app:0' }) }
    const old = live('ReplicaSet', {
      name: 'old',
      owner: world[0],
      spec: { replicas: 9, template },
    })
    const others = [
      pod(crashed(9), { name: 'old', owner: old }),
      pod(crashed(9), { name: 'stray' }),
      pod(crashed(9), { name: 'leaving', owner: world[1], metadata: { deletionTimestamp: at(1) } }),
      pod(crashed(9), { name: 'shut-down', owner: world[1], status: { phase: 'Succeeded' } }),
    ]
    const { pods, findings } = healthOf([...world, old, ...others])
    expect(pods).toEqual([world[2]])
    expect(findings).toMatchObject([{ subject: world[2], via: [world[1]] }])
  })

  test.each<[Run, string[]]>([
    [UP, []],
    [
      NOT_FOUND,
      ['permanent: image not found', 'transient: pod was stopped by the cluster (Evicted)'],
    ],
  ])('tells of an evicted pod only while it is short of pods (%#)', (run, expected) => {
    const world = deployment([run])
    const status = { phase: 'Failed', reason: 'Evicted' }
    const evicted = pod(crashed(1), { name: 'evicted', owner: world[1], status })
    expect(told(healthOf([...world, evicted]).findings)).toEqual(expected)
  })

  test('with no pods has its cause on the ReplicaSet', () => {
    const [top, set] = deployment([], { replicas: 1 })
    const status = conditions(`ReplicaFailure=True/FailedCreate: ${REFUSED}`)
    expect(healthOf([top, { ...set, status }]).findings).toMatchObject([
      { severity: 'recoverable', reason: 'PodCreationFailed', subject: { kind: 'ReplicaSet' } },
    ])
    // Its own condition may be about an old ReplicaSet.
    const alone = deployment([], { replicas: 1, status })[0]
    expect(healthOf([alone]).findings).toMatchObject([{ severity: 'transient' }])
  })

  test('names an old pod that will not go', () => {
    const world = deployment([], { replicas: 1 })
    const leaving = pod(UP, { owner: world[1], metadata: { deletionTimestamp: at(1) } })
    expect(told(healthOf([...world, leaving]).findings)).toEqual([
      'waiting: an old pod is still terminating',
    ])
  })
})

describe('a StatefulSet', () => {
  const partition = (at: number) => ({ updateStrategy: { rollingUpdate: { partition: at } } })
  const onDelete = { updateStrategy: { type: 'OnDelete' } }
  const half = { updatedReplicas: 1 }

  test.each<[string, World, string]>([
    ['with every pod up', statefulSet([UP, UP]), 'Ready'],
    ['with no replicas', statefulSet([]), 'Ready'],
    [
      'whose status is stale',
      statefulSet([UP], { status: { observedGeneration: 0 } }),
      'Progressing',
    ],
    ['half updated', statefulSet([UP, UP], { status: half }), 'Progressing'],
    ['being scaled down', statefulSet([UP, UP], { replicas: 1 }), 'Progressing'],
    [
      'updated down to its partition',
      statefulSet([UP, UP], { spec: partition(1), status: half }),
      'Suspended',
    ],
    [
      'whose canary is not up',
      statefulSet([UP, STARTING], { spec: partition(1), status: half }),
      'Progressing',
    ],
    ['made anew with a partition', statefulSet([UP, UP], { spec: partition(5) }), 'Ready'],
    [
      'with OnDelete and old pods',
      statefulSet([UP, UP], { spec: onDelete, status: half }),
      'Suspended',
    ],
    ['made anew with OnDelete', statefulSet([STARTING], { spec: onDelete }), 'Progressing'],
  ])('%s', (_, world, state) => {
    expect(healthOf(world).state).toBe(state)
  })

  test.each<[Run, string]>([
    [NOT_FOUND, 'transient'],
    [STARTING, 'waiting'],
  ])('is held up, but not failed, by an old pod (%#)', (run, severity) => {
    const { findings } = healthOf(
      statefulSet([run], { status: { updateRevision: 'newer', updatedReplicas: 0 } }),
    )
    expect(findings).toMatchObject([
      { severity, next: expect.stringContaining('delete pod db-0 -n shop') },
    ])
  })

  test.each([
    ['after its last pod was made', 1, true, 1],
    ['overcome within the same second', 0, true, 0],
    ['from before this deploy', 1, false, 0],
  ])('has a refusal %s', (_, second, follows, count) => {
    const world = statefulSet([UP], { replicas: 2 })
    const refused = event(world[0], 'FailedCreate', REFUSED, { lastTimestamp: at(second) })
    expect(healthOf([...world, refused], { isAfterChange: () => follows }).findings).toHaveLength(
      count,
    )
  })
})

describe('a DaemonSet', () => {
  const daemonSet = (desired: number, updated: number, available: number, spec = {}) =>
    live('DaemonSet', {
      metadata: { annotations: { 'deprecated.daemonset.template.generation': '3' } },
      spec,
      status: {
        observedGeneration: 1,
        desiredNumberScheduled: desired,
        currentNumberScheduled: desired,
        updatedNumberScheduled: updated,
        numberAvailable: available,
      },
    })

  test.each([
    [2, 2, 2, 'RollingUpdate', 'Ready'],
    [0, 0, 0, 'RollingUpdate', 'Ready'],
    [2, 1, 2, 'RollingUpdate', 'Progressing'],
    [2, 2, 1, 'RollingUpdate', 'Progressing'],
    [2, 1, 2, 'OnDelete', 'Suspended'],
    [2, 2, 1, 'OnDelete', 'Progressing'],
  ])(
    'on %i nodes, %i updated and %i available, with %s',
    (desired, updated, available, type, state) => {
      expect(
        healthOf([daemonSet(desired, updated, available, { updateStrategy: { type } })]).state,
      ).toBe(state)
    },
  )

  test('counts the pods of the revision that it has gone back to', () => {
    const owner = daemonSet(3, 2, 2)
    const pods = ['a', 'b', 'a'].map((hash, index) => {
      const labels = { 'controller-revision-hash': hash, 'pod-template-generation': `${index + 1}` }
      return pod(UP, { name: `web-${index}`, owner, metadata: { labels } })
    })
    expect(healthOf([owner, ...pods]).pods).toEqual([pods[0], pods[2]])
  })
})

test('a ReplicaSet never gives its pods a new template', () => {
  const set = deployment([UP])[1]
  const before = deployment([UP], { container: { image: 'lab.test/app:0' } })[1]
  expect(healthOf([set]).state).toBe('Ready')
  expect(healthOf([set], { before: set }).state).toBe('Ready')
  expect(healthOf([set], { before }).state).toBe('Suspended')
  expect(healthOf([deployment([STARTING])[1]]).state).toBe('Progressing')
})

test.each([
  ['lab.test/app:12', 'Suspended'],
  ['mirror.test/lab.test/app:1@sha256:ab12', 'Ready'],
])('an unchanged ReplicaSet whose pod runs %s is %s', (image, state) => {
  const owner = deployment([UP])[1]
  expect(healthOf([owner, pod(UP, { owner, container: { image } })], { before: owner }).state).toBe(
    state,
  )
})

describe('a Job', () => {
  const failed = conditions('Failed=True/BackoffLimitExceeded: limit reached')

  test.each<[string, World, string, string[]]>([
    [
      'complete after failures',
      job([crashed(1)], { status: conditions('Complete=True') }),
      'Ready',
      [],
    ],
    ['succeeded but not yet complete', job([], { status: { succeeded: 1 } }), 'Progressing', []],
    ['with a failed pod', job([crashed(1)]), 'Progressing', ['transient: container app crashes']],
    ['about to fail', job([], { status: conditions('FailureTarget=True') }), 'Progressing', []],
    ['failed', job([], { status: failed }), 'Progressing', ['permanent: the Job failed']],
    ['with no image', job([NOT_FOUND]), 'Progressing', ['permanent: image not found']],
    ['suspended', job([], { spec: { suspend: true } }), 'Suspended', []],
  ])('%s', (_, world, state, findings) => {
    const health = healthOf(world)
    expect([health.state, told(health.findings)]).toEqual([state, findings])
  })

  test('that failed points at its latest pod', () => {
    const world = job([crashed(1), crashed(1, { exitCode: 2 })], { status: failed })
    expect(healthOf(world).findings).toMatchObject([
      {
        reason: 'JobFailed',
        subject: world[2],
        detail: 'container app crashes: exit code 2\nBackoffLimitExceeded: limit reached',
      },
    ])
  })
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
  [REFUSED, 'recoverable', 'hostPID'],
  ['admission webhook "policy" denied the request: no', 'recoverable', undefined],
  [
    'Internal error occurred: failed calling webhook "policy": access denied',
    'transient',
    undefined,
  ],
  ['etcdserver: request timed out', 'transient', undefined],
])('the refusal %s is %s', (words, severity, field) => {
  const finding = refusal(live('ReplicaSet'), words)
  expect([finding.severity, finding.fields?.[0].at(-1)]).toEqual([severity, field])
})
