import { expect, test } from '@jest/globals'
import { toObjectRef } from '../../src/cluster/api.js'
import { manifestOf } from '../../src/manifests/directives.js'
import { objectIdOf } from '../../src/model/object.js'
import { type ExistingObject, resolvedObject } from '../../src/plan/plan.js'
import { decidePruning, type PruneInput } from '../../src/release/prune-plan.js'

const VERSIONS: Record<string, string> = {
  Deployment: 'apps/v1',
  Job: 'batch/v1',
  PriorityClass: 'scheduling.k8s.io/v1',
  CustomResourceDefinition: 'apiextensions.k8s.io/v1',
  Widget: 'example.com/v1',
}
const RELEASES = 'stamp.kube-rollout/releases'
const DEFAULTS = {
  releaseId: 'shop/ours',
  isRollback: false,
  remaining: [],
  hasUnfinishedRun: false,
} as const
const ALLOWED = { 'kube-rollout/prune': 'true' }

function existing(
  what: string,
  annotations: Record<string, string> = {},
  { metadata = {}, ...rest }: { metadata?: object; spec?: object } = {},
): ExistingObject {
  const [kind = '', name = 'old', namespace = 'shop'] = what.split('/')
  const apiVersion = VERSIONS[kind] ?? 'v1'
  const identity = { name, namespace, uid: 'uid', resourceVersion: '1' }
  const stamps = { annotations: { [RELEASES]: 'shop/ours', ...annotations } }
  const object = { apiVersion, kind, metadata: { ...identity, ...stamps, ...metadata }, ...rest }
  const plural = `${kind.toLowerCase()}s`
  const resource = { apiVersion, kind, plural, namespaced: true, hasStatus: false }
  return { ...resolvedObject({ resource, namespace, name }, manifestOf(object)), live: object }
}

function workloadUsing(pod: object, what = 'Deployment/web', annotations = {}) {
  return existing(what, annotations, { spec: { template: { spec: pod } } })
}

interface Options extends Partial<PruneInput> {
  uid?: string
  /** What the record of the release `shop/other` says. */
  other?: 'holds' | 'lacks' | 'unreadable'
  alsoRemoved?: ExistingObject[]
}

function decisionFor(object: ExistingObject, options: Options = {}): string {
  const { other, alsoRemoved = [] } = options
  const member = { ...toObjectRef(object.ref), uid: 'uid' in options ? options.uid : 'uid' }
  const otherMembers = new Set(other === 'holds' ? [objectIdOf(member)] : [])
  const { toDelete, toKeep, toRemoveFromRecord } = decidePruning({
    ...DEFAULTS,
    removed: [object, ...alsoRemoved].map((each) => ({ member, object: each })),
    otherReleases: new Map([['shop/other', other === 'unreadable' ? undefined : otherMembers]]),
    ...options,
  })
  if (toDelete.includes(object)) return 'pruned'
  const reason = toKeep.find((kept) => kept.object === object)?.reason
  return `${toRemoveFromRecord.length > 0 ? 'forgotten' : 'kept'}: ${reason}`
}

const shared = existing('ConfigMap', { [RELEASES]: 'shop/ours,shop/other' })
const adopted = { metadata: { ownerReferences: [{ kind: 'Vault', name: 'v', controller: true }] } }

test.each<[string, ExistingObject, Options, string]>([
  ['an object that the release applied', existing('ConfigMap'), {}, 'pruned'],
  ['an object that a killed run created', existing('ConfigMap'), { uid: undefined }, 'pruned'],
  [
    'an object that someone else recreated',
    existing('ConfigMap'),
    { uid: 'earlier' },
    'forgotten: this release did not apply',
  ],
  [
    'an object that was recorded but never applied',
    existing('ConfigMap', { [RELEASES]: '' }),
    {},
    'forgotten: this release did not apply',
  ],
  [
    'an object that another release has',
    shared,
    { other: 'holds' },
    'forgotten: it belongs to release shop/other',
  ],
  ['an object that another release no longer has', shared, { other: 'lacks' }, 'pruned'],
  [
    'an object whose other release cannot be read',
    shared,
    { other: 'unreadable' },
    'kept: it may belong to release shop/other',
  ],
  [
    'an object that opts out',
    existing('Secret', { 'kube-rollout/prune': 'false' }),
    {},
    'kept: it is marked',
  ],
  [
    'an object that Helm would keep',
    existing('Secret', { 'helm.sh/resource-policy': 'keep' }),
    {},
    'kept: it is',
  ],
  [
    'an object that a controller adopted',
    existing('Secret', {}, adopted),
    {},
    'kept: Vault v controls it',
  ],
  ['a Job', existing('Job'), {}, 'pruned'],
  [
    'a Job in a rollback',
    existing('Job'),
    { isRollback: true },
    'kept: it is excluded from rollbacks',
  ],
  [
    'a prunable PVC in a rollback',
    existing('PersistentVolumeClaim', ALLOWED),
    { isRollback: true },
    'kept: it is excluded from rollbacks',
  ],
])('pruning %s', (_, object, options, decision) => {
  expect(decisionFor(object, options)).toContain(decision)
})

test.each(['PersistentVolumeClaim', 'PersistentVolume', 'Namespace', 'CustomResourceDefinition'])(
  'a %s is pruned only if it opts in',
  (kind) => {
    expect(decisionFor(existing(kind))).toContain(`kept: a ${kind} needs`)
    expect(decisionFor(existing(kind, ALLOWED))).toBe('pruned')
  },
)

const envFrom = (configMapRef: object) => ({ containers: [{ envFrom: [{ configMapRef }] }] })
const USED = 'kept: Deployment shop/web still uses it'

test.each<[string, ExistingObject, string]>([
  ['ConfigMap', workloadUsing(envFrom({ name: 'old' })), USED],
  ['ConfigMap', workloadUsing(envFrom({ name: 'old', optional: true })), 'pruned'],
  ['ConfigMap', workloadUsing(envFrom({ name: 'old' }), 'Deployment/web/elsewhere'), 'pruned'],
  ['Secret', workloadUsing(envFrom({ name: 'old' })), 'pruned'],
  ['Secret', workloadUsing({ imagePullSecrets: [{ name: 'old' }] }), USED],
  ['ServiceAccount', workloadUsing({ serviceAccountName: 'old' }), USED],
  [
    'PersistentVolumeClaim',
    workloadUsing({ volumes: [{ persistentVolumeClaim: { claimName: 'old' } }] }),
    USED,
  ],
  ['Namespace/shop/', existing('Secret'), 'kept: deleting it would also delete Secret shop/old'],
  [
    'CustomResourceDefinition/widgets.example.com/',
    existing('Widget'),
    'kept: deleting it would also delete Widget shop/old',
  ],
])('pruning %s while another object remains (%#)', (what, remaining, decision) => {
  expect(decisionFor(existing(what, ALLOWED), { remaining: [remaining] })).toBe(decision)
})

test.each<[string, object]>([
  ['Secret', { volumes: [{ csi: { nodePublishSecretRef: { name: 'old' } } }] }],
  ['Secret', { volumes: [{ cephfs: { secretRef: { name: 'old' } } }] }],
  ['ServiceAccount', { serviceAccount: 'old' }],
  ['PriorityClass/old/', { priorityClassName: 'old' }],
])('a %s is kept for the pod spec %j', (what, pod) => {
  expect(decisionFor(existing(what), { remaining: [workloadUsing(pod)] })).toBe(USED)
})

test('an object that owns a PVC is kept, and so is its config', () => {
  const owner = workloadUsing(envFrom({ name: 'old' }))
  const ownedPvcs = new Map([[owner.id, [existing('PersistentVolumeClaim/data').live]]])
  expect(decisionFor(owner, { ownedPvcs })).toContain('would delete its PVCs (data)')
  expect(decisionFor(existing('ConfigMap'), { ownedPvcs, alsoRemoved: [owner] })).toBe(USED)
})

test('running work keeps what it needs, directly or not, unless it is pruned too', () => {
  const account = existing('ServiceAccount')
  account.live.imagePullSecrets = [{ name: 'old' }]
  const owner = existing('Job/tonight')
  const runningWork = [{ lineage: ['Pod/shop/p', owner.id], needs: [account.id], reason: 'in use' }]

  expect(decisionFor(account, { runningWork })).toBe('kept: in use')
  expect(decisionFor(existing('Secret'), { runningWork, alsoRemoved: [account] })).toBe(
    'kept: ServiceAccount shop/old still uses it',
  )
  expect(decisionFor(account, { runningWork, alsoRemoved: [owner] })).toBe('pruned')
})

test('config is kept for a protected workload, but not for one that is pruned too', () => {
  const decisionWith = (annotations: object) =>
    decisionFor(existing('ConfigMap'), {
      alsoRemoved: [workloadUsing(envFrom({ name: 'old' }), 'Deployment/web', annotations)],
    })
  expect(decisionWith({ 'kube-rollout/prune': 'false' })).toBe(USED)
  expect(decisionWith({})).toBe('pruned')
})

test.each([
  ['uid', true, 1],
  [undefined, false, 1],
  [undefined, true, 0],
])(
  'a member that is not in the cluster, with UID %s, when an unfinished run is %s',
  (uid, hasUnfinishedRun, forgotten) => {
    const member = { ...toObjectRef(existing('ConfigMap').ref), uid }
    const { toRemoveFromRecord } = decidePruning({
      ...DEFAULTS,
      removed: [{ member }],
      otherReleases: new Map(),
      hasUnfinishedRun: hasUnfinishedRun,
    })
    expect(toRemoveFromRecord).toHaveLength(forgotten)
  },
)
