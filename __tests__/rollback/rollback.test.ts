import { describe, expect, test } from '@jest/globals'
import { Journal } from '../../src/apply/journal.js'
import type { RunError } from '../../src/events/result.js'
import type { Change } from '../../src/plan/plan.js'
import { isRestorable, needsRollback } from '../../src/rollback/decision.js'
import { previousBodyOf } from '../../src/rollback/previous.js'
import { authorOfExternalChange } from '../../src/rollback/restore.js'
import { rollbackFailure } from '../../src/rollback/summary.js'
import type { LiveObject } from '../../src/model/object.js'
import type { FailureReason } from '../../src/model/problem.js'
import { changeOf, directives, liveObject, managerEntry, withManagers } from '../support/objects.js'

const error = (reason: FailureReason): RunError => ({ problem: { reason, message: '' } })
const unrelated = (reason: FailureReason): RunError => ({
  ...error(reason),
  unrelatedToChange: true,
})

test.each<[RunError[], boolean, boolean]>([
  [[], false, false],
  [[error('CrashLoop')], true, true],
  [[error('RetriesExhausted')], true, true],
  [[error('AdmissionDenied')], true, true],
  [[error('ProgressDeadlineExceeded')], false, true],
  [[error('Timeout')], false, true],
  [[unrelated('JobFailed')], false, false],
  [[unrelated('JobFailed'), error('OOMKilled')], true, true],
  [[unrelated('RetriesExhausted')], false, false],
  [[unrelated('Timeout')], false, false],
  [[error('Unauthorized'), error('ClusterUnreachable')], false, false],
  [[error('Cancelled'), error('Deleted'), error('InternalError')], false, false],
  [[error('CrashLoop'), error('Superseded')], false, false],
])(
  'the errors %j need a rollback with on-failure: %s, and with on-failure-or-timeout: %s',
  (errors, onFailure, onTimeout) => {
    const policies = ['on-failure', 'on-failure-or-timeout', 'never'] as const
    expect(policies.map((rollback) => needsRollback(rollback, errors))).toEqual([
      onFailure,
      onTimeout,
      false,
    ])
  },
)

const DELETES_PVCS = {
  persistentVolumeClaimRetentionPolicy: { whenDeleted: 'Delete', whenScaled: 'Delete' },
  volumeClaimTemplates: [{}],
}

test.each<[string, LiveObject, Partial<Change>, boolean]>([
  ['a Deployment', liveObject('Deployment'), {}, true],
  ['a recreated Deployment', liveObject('Deployment'), { action: 'Recreated' }, true],
  ['a long-running Pod', liveObject('Pod', { spec: { restartPolicy: 'Always' } }), {}, true],
  [
    'a Pod that runs to completion',
    liveObject('Pod', { spec: { restartPolicy: 'Never', containers: [{ name: 'app' }] } }),
    {},
    false,
  ],
  ['a new object', liveObject('Deployment'), { before: undefined }, false],
  ['a Job', liveObject('Job'), {}, false],
  ['a PVC', liveObject('PersistentVolumeClaim'), {}, false],
  ['a CRD', liveObject('CustomResourceDefinition'), {}, false],
  ['a Secret that opts out', liveObject('Secret', directives({ rollback: 'false' })), {}, false],
  [
    'a StatefulSet that deletes its PVCs',
    liveObject('StatefulSet', { spec: DELETES_PVCS }),
    {},
    true,
  ],
  [
    'a recreated StatefulSet that deletes its PVCs, and whose pods the old one could not adopt',
    liveObject('StatefulSet', { spec: DELETES_PVCS }),
    {
      action: 'Recreated',
      before: liveObject('StatefulSet', {
        spec: { ...DELETES_PVCS, selector: { matchLabels: { app: 'old' } } },
      }),
    },
    false,
  ],
  [
    'a recreated StatefulSet that can be deleted without its pods and PVCs',
    liveObject('StatefulSet', { spec: DELETES_PVCS }),
    { action: 'Recreated' },
    true,
  ],
])('whether a rollback restores %s', (_, object, rest, restorable) => {
  expect(isRestorable({ change: changeOf(object, { before: object, ...rest }) })).toBe(restorable)
})

describe('the body that undoes a write', () => {
  const ours = (spec: object) =>
    withManagers(
      liveObject('StatefulSet', { spec }),
      managerEntry(
        'kube-rollout',
        Object.keys(spec).map((key) => `spec.${key}`),
      ),
    )

  function restored(
    before: LiveObject,
    applied: LiveObject,
    now = applied,
    rest: Partial<Change> = {},
  ): unknown {
    const write = {
      change: changeOf(applied, { before, autoscaled: false, ...rest }),
      response: applied,
    }
    return previousBodyOf({ forceConflicts: 'kubectl' }, write, now).spec
  }

  test('has the fields that were removed or taken over, but not added fields or those of other managers', () => {
    const spec = { removed: 1, taken: 1, theirs: 1 }
    const before = withManagers(
      liveObject('StatefulSet', { spec }),
      managerEntry('kube-rollout', ['spec.removed']),
      managerEntry('helm', ['spec.taken', 'spec.theirs']),
    )
    const applied = withManagers(
      liveObject('StatefulSet', { spec: { added: 2, taken: 2, theirs: 2 } }),
      managerEntry('kube-rollout', ['spec.added', 'spec.taken']),
      managerEntry('helm', ['spec.theirs'], { time: '2030-01-01T00:00:09Z' }),
    )

    expect(restored(before, applied)).toEqual({ removed: 1, taken: 1 })
    expect(restored(before, applied, applied, { action: 'Recreated' })).toEqual(spec)
  })

  test.each([
    ['the old count', {}, 3, false, 2],
    ['a count that someone has scaled to since', {}, 0, false, 0],
    ['an autoscaled count', {}, 3, true, 3],
    ['a higher count, if scaling down would delete PVCs', DELETES_PVCS, 3, false, 3],
  ])('has %s', (_, spec, now, autoscaled, replicas) => {
    const [before, applied, latest] = [2, 3, now].map((count) => ours({ ...spec, replicas: count }))
    expect(restored(before, applied, latest, { autoscaled })).toMatchObject({ replicas })
  })
})

test('after an incomplete recreation, only a replacement that someone else created is a newer change', () => {
  const before = liveObject('Service')
  const write = { change: changeOf(before, { before, action: 'Recreated' }) }
  const replacement = liveObject('Service', { metadata: { uid: 'new' } })
  const found = [
    undefined,
    withManagers(replacement, managerEntry('kube-rollout', ['spec'])),
    replacement,
  ]

  expect(found.map((each) => authorOfExternalChange(write, each))).toEqual([
    undefined,
    undefined,
    'someone who deleted and recreated it',
  ])
})

test.each([
  ['new', 'kubectl rollout undo deployment/web -n shop'],
  ['old', 'kubectl edit deployment/web -n shop'],
])(
  'if a Deployment with the %s template is not restored, the advice is %s',
  (template, command) => {
    const [before, preview] = ['old', template].map((each) =>
      liveObject('Deployment', { spec: { template: each } }),
    )
    expect(
      rollbackFailure([changeOf(preview, { before, preview })], new Journal(), [], {}).detail,
    ).toContain(command)
  },
)
