import { describe, expect, test } from '@jest/globals'
import {
  adoptedManagedFields,
  previousManagersOf,
  staleStrategyField,
} from '../../src/apply/adoption.js'
import { mayForce } from '../../src/apply/conflicts.js'
import { hasTakenEffect } from '../../src/apply/write-confirmation.js'
import { replicasOf, withInheritedReplicas, withLiveReplicas } from '../../src/apply/replicas.js'
import type { Change } from '../../src/plan/plan.js'
import type { LiveObject, ManagedFieldsEntry } from '../../src/model/object.js'
import { changeOf, liveObject, managerEntry, withManagers } from '../support/objects.js'

const DEFAULT = { forceConflicts: 'kubectl' } as const

test.each([
  ['kubectl-edit', '.data.a', true],
  ['kubectl', '.spec.replicas', true],
  ['before-first-apply', '.data.a', true],
  ['kube-controller-manager', '.spec.replicas', true],
  ['kube-controller-manager', '.rules', false],
  ['helm', '.data.a', false],
  ['kubectlish', '.data.a', false],
])('a conflict with %s over %s is forced by default: %s', (manager, field, forced) => {
  const policies = ['kubectl', 'always', 'never'] as const
  expect(
    policies.map((forceConflicts) => mayForce({ manager, field }, { forceConflicts })),
  ).toEqual([forced, true, false])
})

describe('replicas', () => {
  const deploymentWith = (replicas?: number) =>
    liveObject('Deployment', { spec: replicas === undefined ? {} : { replicas } })
  const OURS = managerEntry('kube-rollout', ['spec.replicas'])
  const AUTOSCALER = managerEntry('kube-controller-manager', ['spec.replicas'], {
    subresource: 'scale',
  })
  const PERSON = managerEntry('kubectl', ['spec.replicas'], { subresource: 'scale' })
  const NONE = undefined
  const UNKNOWN = undefined

  test.each<
    [
      string,
      number | undefined,
      number,
      ManagedFieldsEntry,
      boolean | undefined,
      number | undefined,
    ]
  >([
    ['with no autoscaler, the manifest sets the count', 2, 5, PERSON, false, 2],
    ['with no autoscaler, the manifest may omit the count', NONE, 5, OURS, false, NONE],
    ['a count that an autoscaler owns is omitted', 2, 5, AUTOSCALER, true, NONE],
    ['a zero that an autoscaler owns is omitted too', 2, 0, AUTOSCALER, true, NONE],
    ['the live count is sent if the autoscaler has not scaled yet', 2, 5, OURS, true, 5],
    ['the live count is sent even if the manifest omits the count', NONE, 5, OURS, true, 5],
    ["the manifest's count replaces a zero that a person set", 2, 0, PERSON, true, 2],
    [
      'if autoscalers cannot be listed, a controller that scaled counts as one',
      2,
      5,
      AUTOSCALER,
      UNKNOWN,
      NONE,
    ],
    [
      'if autoscalers cannot be listed, a person who scaled does not count as one',
      2,
      5,
      PERSON,
      UNKNOWN,
      2,
    ],
    [
      'if autoscalers cannot be listed, a count removed from the manifest is kept',
      NONE,
      5,
      OURS,
      UNKNOWN,
      5,
    ],
  ])('%s', (_, manifestCount, liveCount, entry, autoscaled, sent) => {
    expect(
      replicasOf(
        withLiveReplicas(
          deploymentWith(manifestCount),
          withManagers(deploymentWith(liveCount), entry),
          autoscaled,
        ),
      ),
    ).toBe(sent)
  })

  test('a replacement inherits only an autoscaled count', () => {
    const old = withManagers(deploymentWith(5), AUTOSCALER)
    const counts = [true, UNKNOWN, false].map((each) =>
      replicasOf(withInheritedReplicas(deploymentWith(2), old, each)),
    )
    expect(counts).toEqual([5, 5, 2])
  })
})

describe('adoption', () => {
  const OURS = managerEntry('kube-rollout', ['data.a'])
  const CLIENT_SIDE = managerEntry('kubectl-client-side-apply', ['data.b'])
  const SERVER_SIDE = managerEntry('kubectl', ['data.c'], { operation: 'Apply' })

  test.each([
    ['a client-side apply', [CLIENT_SIDE], true, true],
    ['a later client-side apply', [OURS, CLIENT_SIDE], true, false],
    ['a server-side apply', [SERVER_SIDE], true, false],
    ['a later server-side apply', [OURS, SERVER_SIDE], false, false],
    ['an edit', [managerEntry('kubectl-edit', ['data.d'])], false, false],
    ['Helm', [managerEntry('helm', ['data.d'], { operation: 'Apply' })], false, false],
  ])('of %s', (_, managers, byDefault, ifNeverForced) => {
    const object = withManagers(liveObject('ConfigMap'), ...managers)
    const adopts = [DEFAULT, { forceConflicts: 'never' } as const].map(
      (policy) => previousManagersOf(object, policy).length > 0,
    )
    expect(adopts).toEqual([byDefault, ifNeverForced])
  })

  test("takes the previous managers' fields, with stringData as data, and leaves other managers' fields", () => {
    const helm = managerEntry('helm', ['data.h'])
    const secret = withManagers(
      liveObject('Secret'),
      helm,
      CLIENT_SIDE,
      managerEntry('kubectl', ['stringData.c'], { operation: 'Apply' }),
    )

    expect(adoptedManagedFields(secret, secret, DEFAULT)).toEqual([
      {
        ...managerEntry('kube-rollout', ['data.b', 'data.c']),
        time: undefined,
        fieldsType: 'FieldsV1',
      },
      helm,
    ])
    expect(adoptedManagedFields(secret, withManagers(secret, OURS, helm), DEFAULT)).toBeUndefined()
  })

  const ROLLING = { type: 'RollingUpdate', rollingUpdate: { maxSurge: 1 } }
  test.each([
    ['Deployment', { strategy: { type: 'Recreate' } }, { strategy: ROLLING }, 'strategy'],
    [
      'StatefulSet',
      { updateStrategy: { type: 'OnDelete' } },
      { updateStrategy: ROLLING },
      'updateStrategy',
    ],
    ['Deployment', {}, { strategy: ROLLING }, undefined],
    ['Deployment', {}, { strategy: { type: 'Recreate' } }, undefined],
    [
      'Deployment',
      { strategy: { ...ROLLING, type: 'Recreate' } },
      { strategy: ROLLING },
      undefined,
    ],
  ])('applying a %s with %j over %j has the stale strategy field %s', (kind, spec, now, field) => {
    expect(staleStrategyField(liveObject(kind, { spec }), liveObject(kind, { spec: now }))).toBe(
      field,
    )
  })
})

describe('whether a write without a response took effect, if', () => {
  const config = (v: string, metadata = {}) =>
    withManagers(
      liveObject('ConfigMap', { data: { v }, metadata }),
      managerEntry('kube-rollout', ['data.v']),
    )
  const UPDATE = { before: config('1'), preview: config('2') }
  const RECREATE = { before: config('1'), action: 'Recreated' } as const

  test.each<[string, Partial<Change>, LiveObject | undefined, boolean]>([
    ['the new content is live', UPDATE, config('2'), true],
    ['the old content is live', UPDATE, config('1'), false],
    ["someone else's content is live", UPDATE, config('3'), false],
    ['we own the new object', { action: 'Created' }, config('2'), true],
    ['someone else owns the new object', { action: 'Created' }, liveObject('ConfigMap'), false],
    ['the replacement exists', RECREATE, config('1', { uid: 'new' }), true],
    ['the old object exists, and was edited', RECREATE, config('3'), false],
    ['no object exists', RECREATE, undefined, false],
  ])('%s', (_, planned, found, tookEffect) => {
    expect(hasTakenEffect(changeOf(config('2'), planned), found)).toBe(tookEffect)
  })
})
