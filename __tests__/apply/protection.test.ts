import { describe, expect, test } from '@jest/globals'
import { pvcsOwnedBy } from '../../src/apply/owned-pvcs.js'
import {
  dataLostBy,
  type Deletion,
  findDataProtection,
  findPruneProtection,
  isExcludedFromRollback,
  withoutDataLoss,
} from '../../src/apply/protection.js'
import type { LiveObject } from '../../src/model/object.js'
import { changeOf, directives, liveObject, managerEntry, withManagers } from '../support/objects.js'

const statefulSet = (policy: object, spec: object = {}): LiveObject =>
  liveObject('StatefulSet', {
    spec: { volumeClaimTemplates: [{}], persistentVolumeClaimRetentionPolicy: policy, ...spec },
  })
const annotated = (key: string, value: string): LiveObject =>
  liveObject('ConfigMap', { metadata: { annotations: { [key]: value } } })
const pvc = (prune?: string): LiveObject =>
  liveObject('PersistentVolumeClaim/data', prune ? directives({ prune }) : {})

const DELETE = { whenDeleted: 'Delete' }
const SNAPSHOT = { ...liveObject('VolumeSnapshot'), apiVersion: 'snapshot.storage.k8s.io/v1' }

test.each<[string, Deletion, string | undefined]>([
  ['a ConfigMap', { live: liveObject('ConfigMap') }, undefined],
  ['a PVC', { live: pvc() }, 'its data'],
  ['a PVC with Orphan', { live: pvc(), propagation: 'Orphan' }, 'its data'],
  ['a volume snapshot', { live: SNAPSHOT }, 'its data'],
  ['a Namespace', { live: liveObject('Namespace') }, 'every object in it'],
  ['a StatefulSet that retains', { live: statefulSet({ whenScaled: 'Delete' }) }, undefined],
  ['a StatefulSet that deletes', { live: statefulSet(DELETE) }, 'its PVCs'],
  [
    'a StatefulSet with Orphan',
    { live: statefulSet(DELETE), ownedPvcs: [pvc()], propagation: 'Orphan' },
    undefined,
  ],
  [
    'a StatefulSet with no claim templates',
    { live: statefulSet(DELETE, { volumeClaimTemplates: [] }) },
    undefined,
  ],
  ['an owner of a PVC', { live: liveObject('Widget'), ownedPvcs: [pvc()] }, 'its PVCs (data)'],
])('the data lost by deleting %s', (_, deletion, data) => {
  expect(dataLostBy(deletion)).toBe(data)
})

test.each<[string | undefined, string | undefined, boolean]>([
  [undefined, undefined, true],
  ['true', undefined, false],
  [undefined, 'true', true],
  ['true', 'false', true],
  ['true', 'ture', true],
  ['false', 'true', true],
])('with prune %s in the manifest and %s live, data is protected: %s', (own, live, expected) => {
  expect(findDataProtection({ manifest: pvc(own), live: pvc(live) }) !== undefined).toBe(expected)
})

test("a PVC's opt-out overrides its owner's opt-in", () => {
  const live = liveObject('Widget', directives({ prune: 'true' }))
  expect(findPruneProtection({ live, ownedPvcs: [pvc()] })).toBeUndefined()
  expect(findPruneProtection({ live, ownedPvcs: [pvc('false')] })).toBe(
    'PVC data would be deleted with it, and it is marked `kube-rollout/prune: "false"`',
  )
})

test.each<[string, string, boolean]>([
  ['kube-rollout/prune', ' False ', true],
  ['kube-rollout/prune', 'no', true],
  ['kube-rollout/prune', '', true],
  ['kube-rollout/prune', 'TRUE', false],
  ['kube-rollout/prun', 'false', true],
  ['kube-rollout/Prune', 'false', true],
  ['kube-rollout/no-prune', 'true', true],
  ['kube-rolout/prune', 'false', true],
  ['kube-rollout.io/prune', 'false', true],
  ['kube-rollout.prune', 'false', true],
  ['kube-rollout/rollback', 'false', false],
  ['kube-rollout/stage', '1', false],
  ['stamp.kube-rollout/run-url', 'x', false],
  ['example.com/prune', 'false', false],
  ['helm.sh/resource-policy', 'Keep', true],
  ['helm.sh/resource-policy', 'kepe', true],
  ['helm.sh/resource-policy', '', false],
])('%s: "%s" protects from pruning: %s', (key, value, expected) => {
  expect(findPruneProtection({ live: annotated(key, value) }) !== undefined).toBe(expected)
})

test.each<[string, string, boolean]>([
  ['kube-rollout/rollback', 'false', true],
  ['kube-rollout/rollback', 'never', true],
  ['kube-rollout/roll-back', 'false', true],
  ['kube-rollout/rollback', 'true', false],
  ['kube-rollout/prune', 'false', false],
])('%s: "%s" on any version excludes from rollbacks: %s', (key, value, expected) => {
  const [plain, marked] = [liveObject('ConfigMap'), annotated(key, value)]
  expect([
    isExcludedFromRollback(changeOf(marked)),
    isExcludedFromRollback(changeOf(plain, { before: marked })),
    isExcludedFromRollback(changeOf(plain), marked),
  ]).toEqual([expected, expected, expected])
})

describe('restoring an earlier version', () => {
  const SCALED = { whenScaled: 'Delete' }
  const RETAIN = { whenDeleted: 'Retain', whenScaled: 'Retain' }
  const three = statefulSet(SCALED, { replicas: 3 })
  const volume = (policy: string): LiveObject =>
    liveObject('PersistentVolume', { spec: { persistentVolumeReclaimPolicy: policy } })

  test.each<[string, LiveObject, LiveObject, object]>([
    ['fewer replicas', statefulSet(SCALED, { replicas: 1 }), three, { replicas: 3 }],
    ['fewer replicas and no policy', statefulSet({}, { replicas: 1 }), three, { replicas: 3 }],
    [
      'no count, where applying would reset it',
      statefulSet(SCALED),
      withManagers(three, managerEntry('kube-rollout', ['spec.replicas'])),
      { replicas: 3 },
    ],
    [
      'other ordinals',
      statefulSet(SCALED, { replicas: 3, ordinals: { start: 1 } }),
      three,
      { replicas: 3, ordinals: { start: 0 } },
    ],
    [
      'policies that delete',
      statefulSet({ ...DELETE, ...SCALED }, { replicas: 1 }),
      statefulSet(RETAIN, { replicas: 3 }),
      { replicas: 1, persistentVolumeClaimRetentionPolicy: RETAIN },
    ],
    [
      'a reclaim policy that deletes',
      volume('Recycle'),
      volume('Retain'),
      { persistentVolumeReclaimPolicy: 'Retain' },
    ],
  ])('with %s keeps the live values', (_, earlier, live, spec) => {
    const { body, keptFields } = withoutDataLoss(earlier, live)
    expect(body.spec).toMatchObject(spec)
    expect(keptFields).not.toEqual([])
  })

  test.each<[string, LiveObject, LiveObject]>([
    ['more replicas', statefulSet(SCALED, { replicas: 4 }), three],
    ['fewer replicas that are retained', statefulSet(RETAIN, { replicas: 1 }), three],
    [
      'no count, where an autoscaler set it',
      statefulSet(SCALED),
      withManagers(three, managerEntry('hpa', ['spec.replicas'], { subresource: 'scale' })),
    ],
    ['a reclaim policy that retains', volume('Retain'), volume('Delete')],
  ])('with %s changes nothing', (_, earlier, live) => {
    expect(withoutDataLoss(earlier, live)).toEqual({ body: earlier, keptFields: [] })
  })
})

test('an object owns its own PVCs and those of its StatefulSets, but not ephemeral volumes', () => {
  const owned = (what: string, owner: string): LiveObject =>
    liveObject(what, { metadata: { uid: what, ownerReferences: [{ uid: owner }] } })
  const pvcs = [
    owned('PersistentVolumeClaim/web-tmp', 'u'),
    owned('PersistentVolumeClaim/indirect', 'StatefulSet/db'),
    owned('PersistentVolumeClaim/foreign', 'other'),
  ]
  const namesOwnedBy = (owner: LiveObject, statefulSets: LiveObject[]): string[] =>
    pvcsOwnedBy(owner, pvcs, statefulSets).map(({ metadata }) => metadata.name)
  const pod = liveObject('Pod', { spec: { volumes: [{ name: 'tmp', ephemeral: {} }] } })

  expect(namesOwnedBy(liveObject('Widget'), [owned('StatefulSet/db', 'u')])).toEqual([
    'web-tmp',
    'indirect',
  ])
  expect(namesOwnedBy(pod, [])).toEqual([])
})
