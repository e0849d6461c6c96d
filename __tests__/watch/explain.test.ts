import { expect, test } from '@jest/globals'
import type { Finding } from '../../src/health/core/health.js'
import { blame } from '../../src/watch/blame.js'
import { endOf, mergeEvents } from '../../src/watch/evidence.js'
import { explain } from '../../src/watch/explain.js'
import {
  at,
  crashed,
  DENIED,
  deployment,
  event,
  IMAGE,
  live,
  NO_SECRET,
  NOT_FOUND,
  pod,
  STARTING,
  UP,
  waiting,
  type World,
} from '../health/cluster.js'
import { appliedOf, play } from './simulation.js'

async function explained(world: World) {
  const [{ verdict }] = await play([{ story: () => world }], { progressDeadline: 20_000 })
  return explain(appliedOf(world[0]), verdict, verdict.problem!)
}

test('the worst finding comes first, merged, with its chain', async () => {
  expect(
    await explained(deployment([NO_SECRET, NOT_FOUND, STARTING, NOT_FOUND, NOT_FOUND])),
  ).toMatchObject({
    reason: 'ImagePullFailed',
    message: 'image not found',
    detail: `${IMAGE}: not found (3 of 5 new pods)\nAlso: Secret keys is missing: secret "keys" not found (1 of 5 new pods)`,
    chain: ['Deployment/web', 'ReplicaSet/web', 'Pod/web-1', 'container app'],
    next: 'check that the build pushed this tag before the deploy ran.',
  })
})

test('a few other findings are shown, and the rest counted', async () => {
  const lacking = [...'abcde'].map((name) =>
    waiting('CreateContainerConfigError', `secret "${name}" not found`),
  )
  const { detail = '' } = await explained(deployment([NOT_FOUND, ...lacking]))
  expect(detail.split('\n').map((line) => line.slice(0, 14))).toEqual([
    'lab.test/app:1',
    'Also: Secret a',
    'Also: Secret b',
    'Also: Secret c',
    'And 2 other fi',
  ])
})

test('a timeout names its cause, and how far it got', async () => {
  expect(await explained(deployment([UP, DENIED]))).toMatchObject({
    reason: 'ProgressDeadlineExceeded',
    message: 'no progress for 20s: image pull was denied',
    detail: expect.stringMatching(/\(1 of 2 new pods\)\nIt stands at: 2 of 2 updated, 1 ready$/),
  })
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
])('%j is blamed on %s', (finding, path) => {
  const subject = live('Pod', { spec })
  expect(
    blame(subject, { severity: 'permanent', message: '', subject, ...finding }).join('.'),
  ).toBe(path)
})

test('events are merged, oldest first, and only the latest ten are kept', () => {
  const set = live('ReplicaSet')
  const refused = (name: string, second: number, count: number) =>
    event(set, 'FailedCreate', `pods "${name}" is forbidden`, { lastTimestamp: at(second), count })
  const others = Array.from({ length: 12 }, (_, index) =>
    event(set, 'Other', `${index}`, { lastTimestamp: at(index) }),
  )

  const merged = mergeEvents([refused('b', 20, 3), ...others, refused('a', 1, 2)])

  expect(merged.map(({ message }) => message).join()).toBe(
    '3,4,5,6,7,8,9,10,11,pods "b" is forbidden',
  )
  expect(merged.at(-1)).toMatchObject({ object: 'ReplicaSet/web', count: 5 })
})

test.each([
  ['File', false, 'words'],
  ['FallbackToLogsOnError', true, 'words'],
  ['FallbackToLogsOnError', false, undefined],
])(
  'a termination message from %s, with pod-logs %s',
  (terminationMessagePolicy, podLogs, terminationMessage) => {
    const subject = pod(crashed(1, { message: 'words\n' }), {
      container: { terminationMessagePolicy },
    })
    const finding: Finding = { severity: 'crash', message: '', subject, container: 'app' }
    expect(endOf(finding, podLogs)).toEqual({ exitCode: 1, terminationMessage })
  },
)
