import { describe, expect, test } from '@jest/globals'
import type { Change } from '../../src/deploy/plan/change.js'
import { isRestorable, rollbackIsDue, type Trouble } from '../../src/deploy/rollback/decision.js'
import { failureOf } from '../../src/deploy/rollback/ending.js'
import { previousOf } from '../../src/deploy/rollback/previous.js'
import { changerOf } from '../../src/deploy/rollback/restore.js'
import type { LiveObject } from '../../src/model/object.js'
import type { FailureReason } from '../../src/model/problem.js'
import { annotated, change, live, owned, owner } from './changes.js'

const trouble = (reason: FailureReason, rest: Trouble = {}): Trouble => ({
  problem: { reason, message: '' },
  ...rest,
})

test.each<[Trouble[], boolean, boolean]>([
  [[{}], false, false],
  [[{}, trouble('CrashLoop')], true, true],
  [[trouble('RetriesExhausted')], true, true],
  [[trouble('AdmissionDenied')], true, true],
  [[trouble('ProgressDeadlineExceeded')], false, true],
  [[trouble('Timeout')], false, true],
  [[trouble('JobFailed', { preexisting: true })], false, false],
  [[trouble('JobFailed', { preexisting: true }), trouble('OOMKilled')], true, true],
  [[trouble('RetriesExhausted', { unobserved: true })], false, false],
  [[trouble('Timeout', { unobserved: true })], false, false],
  [[trouble('Unauthorized'), trouble('ClusterUnreachable')], false, false],
  [[trouble('Cancelled'), trouble('Deleted'), trouble('InternalError')], false, false],
  [[trouble('CrashLoop'), trouble('Superseded')], false, false],
])('a rollback for %j: %s, and with timeouts %s', (troubles, onFailure, onTimeout) => {
  const policies = ['on-failure', 'on-failure-or-timeout', 'never'] as const
  expect(policies.map((rollback) => rollbackIsDue({ rollback }, troubles))).toEqual([
    onFailure,
    onTimeout,
    false,
  ])
})

const DELETES_CLAIMS = {
  persistentVolumeClaimRetentionPolicy: { whenDeleted: 'Delete', whenScaled: 'Delete' },
}

test.each<[string, LiveObject, Partial<Change>, boolean]>([
  ['a Deployment', live('Deployment'), {}, true],
  ['a recreated one', live('Deployment'), { action: 'Recreated' }, true],
  ['a Pod that stays', live('Pod', { spec: { restartPolicy: 'Always' } }), {}, true],
  ['a Pod that ends', live('Pod', { spec: { restartPolicy: 'Never', containers: [] } }), {}, false],
  ['a new object', live('Deployment'), { before: undefined }, false],
  ['a Job', live('Job'), {}, false],
  ['a claim', live('PersistentVolumeClaim'), {}, false],
  ['a CRD', live('CustomResourceDefinition'), {}, false],
  ['a marked Secret', live('Secret', annotated({ rollback: 'false' })), {}, false],
  ['a StatefulSet that owns its claims', live('StatefulSet', { spec: DELETES_CLAIMS }), {}, true],
  [
    'one that was recreated',
    live('StatefulSet', { spec: DELETES_CLAIMS }),
    { action: 'Recreated' },
    false,
  ],
])('restoring %s', (_, object, rest, restorable) => {
  expect(isRestorable({ change: change(object, { before: object, ...rest }) })).toBe(restorable)
})

describe('what is put back', () => {
  const ours = (spec: object) =>
    owned(
      live('StatefulSet', { spec }),
      owner(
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
    const written = { change: change(applied, { before, autoscaled: false, ...rest }), applied }
    return previousOf({ forceConflicts: 'kubectl' }, written, now).spec
  }

  test('has what was removed or taken over, and neither what was added nor what others own', () => {
    const spec = { removed: 1, taken: 1, theirs: 1 }
    const before = owned(
      live('StatefulSet', { spec }),
      owner('kube-rollout', ['spec.removed']),
      owner('helm', ['spec.taken', 'spec.theirs']),
    )
    const applied = owned(
      live('StatefulSet', { spec: { added: 2, taken: 2, theirs: 2 } }),
      owner('kube-rollout', ['spec.added', 'spec.taken']),
      owner('helm', ['spec.theirs'], { time: '2030-01-01T00:00:09Z' }),
    )

    expect(restored(before, applied)).toEqual({ removed: 1, taken: 1 })
    expect(restored(before, applied, applied, { action: 'Recreated' })).toEqual(spec)
  })

  test.each([
    ['the old count', {}, 3, false, 2],
    ['a count that someone has scaled to since', {}, 0, false, 0],
    ['an autoscaled count', {}, 3, true, 3],
    ['a higher count, where scaling down deletes claims', DELETES_CLAIMS, 3, false, 3],
  ])('has %s', (_, spec, now, autoscaled, replicas) => {
    const [before, applied, latest] = [2, 3, now].map((count) => ours({ ...spec, replicas: count }))
    expect(restored(before, applied, latest, { autoscaled })).toMatchObject({ replicas })
  })
})

test('after a recreation that was left half done, only a gap or our own object is ours to mend', () => {
  const before = live('Service')
  const written = { change: change(before, { before, action: 'Recreated' }) }
  const replacement = live('Service', { metadata: { uid: 'new' } })
  const found = [undefined, owned(replacement, owner('kube-rollout', ['spec'])), replacement]

  expect(found.map((each) => changerOf(written, each))).toEqual([
    undefined,
    undefined,
    'someone who deleted it and made it anew',
  ])
})

test.each([
  ['new', 'kubectl rollout undo deployment/web -n shop'],
  ['old', 'kubectl edit deployment/web -n shop'],
])('a Deployment that is left with the %s template is mended by %s', (template, command) => {
  const [before, preview] = ['old', template].map((each) =>
    live('Deployment', { spec: { template: each } }),
  )
  expect(failureOf([change(preview, { before, preview })], [], [], {}).detail).toContain(command)
})
