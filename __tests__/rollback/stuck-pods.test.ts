import { expect, test } from '@jest/globals'
import type { Severity } from '../../src/health/core/health.js'
import type { LiveObject } from '../../src/model/object.js'
import { findStuckPods } from '../../src/rollback/stuck-pods.js'
import { changeOf, liveObject } from '../support/objects.js'

const statefulSet = (updateRevision: string, observedGeneration = 2) =>
  liveObject('StatefulSet', {
    metadata: { generation: 2 },
    status: { updateRevision, observedGeneration },
  })

const pod = (revision: string, ready = 'False', metadata = {}) =>
  liveObject('Pod', {
    metadata: { labels: { 'controller-revision-hash': revision }, ...metadata },
    status: { conditions: [{ type: 'Ready', status: ready }] },
  })

test.each<[string, LiveObject, Severity, LiveObject, boolean[]]>([
  ['a failing pod of the replaced revision', pod('bad'), 'transient', statefulSet('good'), [true]],
  ['an unready pod of the replaced revision', pod('bad'), 'waiting', statefulSet('good'), [false]],
  ['a ready pod', pod('bad', 'True'), 'waiting', statefulSet('good'), []],
  [
    'a pod that is being deleted',
    pod('bad', 'False', { deletionTimestamp: 'now' }),
    'waiting',
    statefulSet('good'),
    [],
  ],
  ['a pod of the restored revision', pod('good'), 'transient', statefulSet('good'), []],
  ['a pod of some other revision', pod('older'), 'transient', statefulSet('good'), []],
  [
    'a pod whose controller has not seen the rollback',
    pod('bad'),
    'transient',
    statefulSet('good', 1),
    [],
  ],
  [
    'a pod whose template the rollback did not change',
    pod('bad'),
    'transient',
    statefulSet('bad'),
    [],
  ],
])('whether %s is stuck, and certainly blocking', (_, subject, severity, live, expected) => {
  const replaced = statefulSet('bad')
  const applied = { ...changeOf(replaced, { before: replaced }), live: replaced }
  const findings = [{ severity, subject, message: '' }]
  const stuck = findStuckPods({ applied, live, findings, state: 'Progressing', message: '' })
  expect(stuck.map(({ isCertainlyBlocking }) => isCertainlyBlocking)).toEqual(expected)
})

test('on the way back to a stored revision, an unready pod of any other revision is stuck', () => {
  const replaced = statefulSet('bad')
  const applied = { ...changeOf(replaced, { before: replaced }), live: replaced }
  const pods = [pod('older'), pod('good')]
  const findings = pods.map((subject) => ({ severity: 'waiting' as const, subject, message: '' }))
  const status = { applied, live: statefulSet('good'), findings, message: '' }

  expect(findStuckPods({ ...status, state: 'Progressing' }, true)).toMatchObject([{ pod: pods[0] }])
})
