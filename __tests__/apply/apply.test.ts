import { describe, expect, test } from '@jest/globals'
import { mayForce } from '../../src/apply/conflicts.js'
import { hasTakenEffect } from '../../src/apply/write-confirmation.js'
import { replicasOf, withInheritedReplicas, withLiveReplicas } from '../../src/apply/replicas.js'
import type { Change } from '../../src/plan/plan.js'
import type { LiveObject, ManagedFieldsEntry } from '../../src/model/object.js'
import { changeOf, liveObject, managerEntry, withManagers } from '../support/objects.js'

const POLICIES = ['kubectl', 'always', 'never'] as const

test.each([
  ['kubectl-edit', 'data.a', true],
  ['kubectl', 'spec.replicas', true],
  ['before-first-apply', 'data.a', true],
  ['kube-controller-manager', 'rules', false],
  ['helm', 'data.a', false],
  ['helm', 'spec.replicas', false],
  ['kubectlish', 'data.a', false],
])('a conflict with %s over %s is forced by default: %s', (manager, field, forced) => {
  expect(
    POLICIES.map((forceConflicts) => mayForce({ manager, field }, { forceConflicts }, false)),
  ).toEqual([forced, true, false])
})

test.each([
  ['kube-controller-manager', false],
  ['k3s', true],
  ['keda', true],
])('a count that %s set is no conflict once its autoscaler has gone', (manager, isFromScaling) => {
  const conflict = { manager, field: 'spec.replicas', isFromScaling }
  expect(POLICIES.map((forceConflicts) => mayForce(conflict, { forceConflicts }, false))).toEqual([
    true,
    true,
    true,
  ])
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
          { autoscaled },
        ),
      ),
    ).toBe(sent)
  })

  test.each([
    [true, 0],
    [false, 2],
  ])(
    'if the autoscaler scales to zero is %s, a zero without an owner becomes %i',
    (scalesToZero, sent) => {
      const [manifest, live] = [deploymentWith(2), deploymentWith(0)]
      const autoscaling = { autoscaled: true, scalesToZero }
      expect(replicasOf(withLiveReplicas(manifest, live, autoscaling))).toBe(sent)
      expect(replicasOf(withInheritedReplicas(manifest, live, autoscaling))).toBe(sent)
    },
  )

  test('a replacement inherits only an autoscaled count', () => {
    const old = withManagers(deploymentWith(5), AUTOSCALER)
    const counts = [true, UNKNOWN, false].map((each) =>
      replicasOf(withInheritedReplicas(deploymentWith(2), old, { autoscaled: each })),
    )
    expect(counts).toEqual([5, 5, 2])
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
