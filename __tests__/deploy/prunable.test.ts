import { expect, test } from '@jest/globals'
import { toObjectRef } from '../../src/cluster/api.js'
import { sortDeparted, type Circumstances } from '../../src/deploy/release/prunable.js'
import type { Departed } from '../../src/deploy/release/sparing.js'
import { manifestOf } from '../../src/manifests/directives.js'
import { objectIdOf } from '../../src/model/object.js'

const VERSIONS: Record<string, string> = {
  Deployment: 'apps/v1',
  Job: 'batch/v1',
  CustomResourceDefinition: 'apiextensions.k8s.io/v1',
  Widget: 'example.com/v1',
}
const RELEASES = 'stamp.kube-rollout/releases'
const ALLOWED = { 'kube-rollout/prune': 'true' }

function live(
  what: string,
  annotations: Record<string, string> = {},
  { metadata = {}, ...rest }: { metadata?: object; spec?: object } = {},
): Departed {
  const [kind = '', name = 'old', namespace = 'shop'] = what.split('/')
  const apiVersion = VERSIONS[kind] ?? 'v1'
  const identity = { name, namespace, uid: 'uid', resourceVersion: '1' }
  const noted = { annotations: { [RELEASES]: 'shop/ours', ...annotations } }
  const object = { apiVersion, kind, metadata: { ...identity, ...noted, ...metadata }, ...rest }
  const plural = `${kind.toLowerCase()}s`
  const resource = { apiVersion, kind, plural, namespaced: true, hasStatus: false }
  return { ref: { resource, namespace, name }, live: object, manifest: manifestOf(object) }
}

function user(pod: object, what = 'Deployment/web', annotations = {}) {
  return live(what, annotations, { spec: { template: { spec: pod } } })
}

interface Setting extends Partial<Circumstances> {
  uid?: string
  /** What the record of the release `shop/other` says. */
  other?: 'holds' | 'lacks' | 'unreadable'
  alsoDeparted?: Departed[]
}

function fateOf(found: Departed, setting: Setting = {}): string {
  const { other, alsoDeparted = [] } = setting
  const member = { ...toObjectRef(found.ref), uid: 'uid' in setting ? setting.uid : 'uid' }
  const held = new Set(other === 'holds' ? [objectIdOf(member)] : [])
  const { doomed, spared, released } = sortDeparted(
    {
      departed: [{ member, found }, ...alsoDeparted.map((each) => ({ member, found: each }))],
      others: new Map([['shop/other', other === 'unreadable' ? undefined : held]]),
    },
    { holder: 'shop/ours', mode: 'deploy', staying: [], unsettled: false, ...setting },
  )
  if (doomed.includes(found)) return 'pruned'
  const reason = spared.find((each) => each.found === found)?.reason
  return `${released.length > 0 ? 'forgotten' : 'kept'}: ${reason}`
}

const shared = live('ConfigMap', { [RELEASES]: 'shop/ours,shop/other' })
const adopted = { metadata: { ownerReferences: [{ kind: 'Vault', name: 'v', controller: true }] } }

test.each<[string, Departed, Setting, string]>([
  ['its own', live('ConfigMap'), {}, 'pruned'],
  ['one that a killed run made', live('ConfigMap'), { uid: undefined }, 'pruned'],
  ['a copy', live('ConfigMap'), { uid: 'earlier' }, 'forgotten: it is not one'],
  ['one never written', live('ConfigMap', { [RELEASES]: '' }), {}, 'forgotten: it is not one'],
  ["another release's", shared, { other: 'holds' }, 'forgotten: release shop/other holds it'],
  ['one that the other let go', shared, { other: 'lacks' }, 'pruned'],
  ["maybe another's", shared, { other: 'unreadable' }, 'kept: release shop/other may hold it'],
  ['a marked one', live('Secret', { 'kube-rollout/prune': 'false' }), {}, 'kept: it is marked'],
  ['one that Helm keeps', live('Secret', { 'helm.sh/resource-policy': 'keep' }), {}, 'kept: it is'],
  ["a controller's", live('Secret', {}, adopted), {}, 'kept: Vault v controls it'],
  ['a Job', live('Job'), {}, 'pruned'],
  ['a Job, going back', live('Job'), { mode: 'rollback' }, 'kept: a rollback never'],
  [
    'a claim that may go, going back',
    live('PersistentVolumeClaim', ALLOWED),
    { mode: 'rollback' },
    'kept: a rollback never',
  ],
])('%s', (_, found, setting, fate) => {
  expect(fateOf(found, setting)).toContain(fate)
})

test.each(['PersistentVolumeClaim', 'PersistentVolume', 'Namespace', 'CustomResourceDefinition'])(
  'a %s goes only with permission',
  (kind) => {
    expect(fateOf(live(kind))).toContain(`kept: a ${kind} needs`)
    expect(fateOf(live(kind, ALLOWED))).toBe('pruned')
  },
)

const envFrom = (configMapRef: object) => ({ containers: [{ envFrom: [{ configMapRef }] }] })
const USED = 'kept: Deployment shop/web still uses it'

test.each<[string, Departed, string]>([
  ['ConfigMap', user(envFrom({ name: 'old' })), USED],
  ['ConfigMap', user(envFrom({ name: 'old', optional: true })), 'pruned'],
  ['ConfigMap', user(envFrom({ name: 'old' }), 'Deployment/web/elsewhere'), 'pruned'],
  ['Secret', user(envFrom({ name: 'old' })), 'pruned'],
  ['Secret', user({ imagePullSecrets: [{ name: 'old' }] }), USED],
  ['ServiceAccount', user({ serviceAccountName: 'old' }), USED],
  [
    'PersistentVolumeClaim',
    user({ volumes: [{ persistentVolumeClaim: { claimName: 'old' } }] }),
    USED,
  ],
  ['Namespace/shop/', live('Secret'), 'kept: it would take along Secret shop/old'],
  [
    'CustomResourceDefinition/widgets.example.com/',
    live('Widget'),
    'kept: it would take along Widget shop/old',
  ],
])('%s beside an object that stays (%#)', (what, staying, fate) => {
  expect(fateOf(live(what, ALLOWED), { staying: [staying] })).toBe(fate)
})

test('what a spared workload uses is spared with it, and what a pruned one uses is not', () => {
  const beside = (annotations: object) =>
    fateOf(live('ConfigMap'), {
      alsoDeparted: [user(envFrom({ name: 'old' }), 'Deployment/web', annotations)],
    })
  expect(beside({ 'kube-rollout/prune': 'false' })).toBe(USED)
  expect(beside({})).toBe('pruned')
})

test.each([
  ['uid', true, 1],
  [undefined, false, 1],
  [undefined, true, 0],
])('an absent member with UID %s, the release being unsettled: %s', (uid, unsettled, forgotten) => {
  const member = { ...toObjectRef(live('ConfigMap').ref), uid }
  const { released } = sortDeparted(
    { departed: [{ member }], others: new Map() },
    { holder: 'shop/ours', mode: 'deploy', staying: [], unsettled },
  )
  expect(released).toHaveLength(forgotten)
})
