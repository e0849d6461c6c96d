import { expect, test } from '@jest/globals'
import type { Finding } from '../../../src/health/core/health.js'
import { lastTerminationOf, mergeEvents } from '../../../src/watch/evidence/container-output.js'
import { explainFailure } from '../../../src/watch/messages/explain.js'
import { findResponsibleField } from '../../../src/watch/messages/responsible-field.js'
import {
  timestampAt,
  crashed,
  PULL_DENIED,
  deployment,
  event,
  IMAGE,
  liveObject,
  SECRET_MISSING,
  IMAGE_NOT_FOUND,
  pod,
  RUNNING_UNREADY,
  RUNNING_READY,
  waiting,
  type ObjectTree,
} from '../../health/fixtures.js'
import { createApplied, simulate } from '../simulation.js'

async function errorFor(world: ObjectTree) {
  const [{ evaluation }] = await simulate([{ stateAt: () => world }], { progressDeadline: 20_000 })
  return explainFailure(createApplied(world[0]), evaluation, evaluation.problem!)
}

test('an error starts with the worst finding, merged across pods, with its chain of owners', async () => {
  expect(
    await errorFor(
      deployment([
        SECRET_MISSING,
        IMAGE_NOT_FOUND,
        RUNNING_UNREADY,
        IMAGE_NOT_FOUND,
        IMAGE_NOT_FOUND,
      ]),
    ),
  ).toMatchObject({
    reason: 'ImagePullFailed',
    message: 'image not found',
    detail: `${IMAGE}: not found (3 of 5 new pods)\nAlso: Secret keys is missing: secret "keys" not found (1 of 5 new pods)`,
    chain: ['Deployment/web', 'ReplicaSet/web', 'Pod/web-1', 'container app'],
    next: 'check that the build pushed this tag before the deploy ran.',
  })
})

test('an error shows three other problems, and counts the rest', async () => {
  const missingSecrets = [...'abcde'].map((name) =>
    waiting('CreateContainerConfigError', `secret "${name}" not found`),
  )
  const { detail = '' } = await errorFor(deployment([IMAGE_NOT_FOUND, ...missingSecrets]))
  expect(detail.split('\n').map((line) => line.slice(0, 14))).toEqual([
    'lab.test/app:1',
    'Also: Secret a',
    'Also: Secret b',
    'Also: Secret c',
    'And 2 other pr',
  ])
})

test('a timeout names its cause and the last status', async () => {
  expect(await errorFor(deployment([RUNNING_READY, PULL_DENIED]))).toMatchObject({
    reason: 'ProgressDeadlineExceeded',
    message: 'no progress for 20s: image pull was denied',
    detail: expect.stringMatching(/\(1 of 2 new pods\)\nLast status: 2 of 2 updated, 1 ready$/),
  })
})

test('a timeout with no other detail has the last status in its message', async () => {
  const error = await errorFor([liveObject('Service', { spec: { type: 'LoadBalancer' } })])
  expect(error.message).toMatch(/^no progress for 20s: [^:]+ \(last status: [^:]+\)$/)
  expect(error.detail).toBeUndefined()
})

const fromSecret = (key: string) => ({ valueFrom: { secretKeyRef: { name: 'keys', key } } })
const spec = {
  initContainers: [{ name: 'init', image: IMAGE }],
  containers: [{ name: 'app', image: IMAGE, command: [], env: [fromSecret('A'), fromSecret('B')] }],
  volumes: [{ projected: { sources: [{ configMap: { name: 'keys' } }] } }],
}

test.each<[Partial<Finding>, string]>([
  [{ container: 'app', fields: [['command'], ['image']] }, 'spec.containers.0.command'],
  [{ container: 'init', fields: [['command'], ['image']] }, 'spec.initContainers.0.image'],
  [{ container: 'app', fields: [['resources']] }, 'spec.containers.0'],
  [{ container: 'injected', fields: [['image']] }, ''],
  [
    { missing: { kind: 'Secret', name: 'keys' } },
    'spec.containers.0.env.0.valueFrom.secretKeyRef.name',
  ],
  [
    { missing: { kind: 'Secret', name: 'keys', key: 'B' } },
    'spec.containers.0.env.1.valueFrom.secretKeyRef.key',
  ],
  [
    { missing: { kind: 'ConfigMap', name: 'keys' } },
    'spec.volumes.0.projected.sources.0.configMap.name',
  ],
  [{ path: ['metadata', 'annotations'] }, 'metadata.annotations'],
])('the field responsible for %j is "%s"', (finding, path) => {
  const subject = liveObject('Pod', { spec })
  expect(
    findResponsibleField(subject, { severity: 'permanent', message: '', subject, ...finding }).join(
      '.',
    ),
  ).toBe(path)
})

test('events are merged, oldest first, and only the latest ten are kept', () => {
  const replicaSet = liveObject('ReplicaSet')
  const rejected = (name: string, second: number, count: number) =>
    event(replicaSet, 'FailedCreate', `pods "${name}" is forbidden`, {
      lastTimestamp: timestampAt(second),
      count,
    })
  const others = Array.from({ length: 12 }, (_, index) =>
    event(replicaSet, 'Other', `${index}`, { lastTimestamp: timestampAt(index) }),
  )

  const merged = mergeEvents([rejected('b', 20, 3), ...others, rejected('a', 1, 2)])

  expect(merged.map(({ message }) => message).join()).toBe(
    '3,4,5,6,7,8,9,10,11,pods "b" is forbidden',
  )
  expect(merged.at(-1)).toMatchObject({ object: 'ReplicaSet/web', count: 5 })
})

test.each([
  ['File', false, 'out of disk'],
  ['FallbackToLogsOnError', true, 'out of disk'],
  ['FallbackToLogsOnError', false, undefined],
])(
  'a termination message is omitted only if it may be a log: policy %s, pod-logs %s',
  (terminationMessagePolicy, podLogs, terminationMessage) => {
    const subject = pod(crashed(1, { message: 'out of disk\n' }), {
      container: { terminationMessagePolicy },
    })
    const finding: Finding = { severity: 'crash', message: '', subject, container: 'app' }
    expect(lastTerminationOf(finding, podLogs)).toEqual({ exitCode: 1, terminationMessage })
  },
)
