import { describe, expect, test } from '@jest/globals'
import type { HookOperation } from '../../src/model/hook.js'
import type { LiveObject } from '../../src/model/object.js'
import { withoutPreHooks } from '../../src/plan/hooks.js'
import { type Change, type Plan, planOf } from '../../src/plan/plan.js'
import { withDueHooks } from '../../src/planner/hooks.js'
import { rollingStrategy } from '../../src/strategy/rolling.js'
import { changeOf, liveObject } from '../support/objects.js'

function object(name: string, annotations: object = {}, rest: object = {}): LiveObject {
  return liveObject(name, { metadata: { namespace: 'shop', annotations }, ...rest })
}

function hook(name: string, events: string, weight = 0, rest: object = {}): Change {
  const annotations = { 'helm.sh/hook': events, 'helm.sh/hook-weight': String(weight) }
  return changeOf(object(name, annotations, rest))
}

const created = (name: string, rest?: object) => changeOf(object(name, {}, rest))
const existing = (name: string, rest?: object) =>
  changeOf(object(name, {}, rest), { before: object(name, {}, rest) })

const readsKey = (key: string) => {
  const env = [{ name: 'A', valueFrom: { configMapKeyRef: { name: 'settings', key } } }]
  return { spec: { template: { spec: { containers: [{ name: 'app', image: 'app', env }] } } } }
}

const planFor = (operation: HookOperation, changes: Change[]) =>
  planOf(withDueHooks(changes, operation) as Change[])

/** The writes, the waits that can hold back a later write, and the hooks that a policy may delete. */
function describeSteps(plan: Plan): string {
  const names = (ids: string[]) => ids.map((id) => id.split('/').at(-1)).join('+')
  return rollingStrategy(plan, {})
    .flatMap((step) => {
      if (step.type === 'apply') return names(step.changes.map(({ id }) => id))
      if (step.type === 'delete-hooks') return `policy(${names(step.ids)})`
      return step.type === 'wait' ? (step.always ? 'wait' : `wait(${names(step.ids)})`) : []
    })
    .join(' ')
}

const WEB = existing('Deployment/web')

describe('which hooks run', () => {
  const chart = [
    WEB,
    hook('Secret/password', 'pre-install'),
    hook('Job/migrate', 'post-install,pre-upgrade'),
    hook('Job/undo', 'pre-rollback'),
    hook('Job/backup', 'pre-delete'),
  ]
  test.each<[HookOperation, string]>([
    ['install', 'password policy(password) web wait migrate wait(migrate) policy(migrate) wait'],
    ['upgrade', 'migrate wait(migrate) policy(migrate) web wait'],
    ['rollback', 'undo wait(undo) policy(undo) web wait'],
  ])('in an %s', (operation, expected) => {
    expect(describeSteps(planFor(operation, chart))).toBe(expected)
  })

  test("a rollback also restores the upgrade hooks that are its pods' config", () => {
    const changes = [
      existing('Deployment/web', readsKey('a')),
      hook('ConfigMap/settings', 'pre-upgrade'),
      hook('ConfigMap/script', 'pre-upgrade'),
    ]
    expect(describeSteps(planFor('rollback', changes))).toBe('settings policy() web wait')
  })

  test('a continued deploy runs only the post-hooks', () => {
    const plan = planFor('upgrade', [WEB, hook('Job/a', 'pre-upgrade,post-upgrade')])
    expect(describeSteps(withoutPreHooks(plan))).toBe('web wait a wait(a) policy(a) wait')
  })
})

test.each<[string, Change[], string]>([
  [
    'hooks run one at a time, by weight and then by name',
    [
      hook('Job/b', 'pre-upgrade', 10),
      hook('Job/a', 'pre-upgrade', 10),
      hook('Job/c', 'pre-upgrade', 9),
    ],
    'c wait(c) a wait(a) b wait(b) policy(b+a+c) wait',
  ],
  [
    'config comes first within its weight, and only Jobs and Pods are waited for',
    [
      hook('Job/a', 'pre-upgrade'),
      hook('Service/b', 'pre-upgrade'),
      hook('Secret/c', 'pre-upgrade'),
    ],
    'c a wait(a) b policy(b+a+c) wait',
  ],
  [
    'a hook runs at each of its events',
    [WEB, hook('Job/a', 'pre-upgrade,post-upgrade')],
    'a wait(a) policy(a) web wait a wait(a) policy(a) wait',
  ],
  [
    'members, config included, stay as they are until the pre-hooks have succeeded',
    [
      existing('ConfigMap/settings', { data: { a: '1' } }),
      created('Secret/new'),
      hook('Job/a', 'pre-upgrade', 0, readsKey('a')),
    ],
    'a wait(a) policy(a) settings+new wait',
  ],
  [
    'a pre-hook gets the new config that it cannot start without',
    [WEB, created('ConfigMap/settings'), hook('Job/a', 'pre-upgrade', 0, readsKey('a'))],
    'settings a wait(a) policy(a) web wait',
  ],
  [
    'a pre-hook gets a new key of existing config',
    [existing('ConfigMap/settings'), hook('Job/a', 'pre-upgrade', 0, readsKey('a'))],
    'settings a wait(a) policy(a) wait',
  ],
  [
    'new Namespaces and CRDs come before the pre-hooks',
    [
      created('Namespace/shop'),
      created('CustomResourceDefinition/crd'),
      hook('Widget/a', 'pre-upgrade'),
    ],
    'shop+crd wait(crd) a policy(a) wait',
  ],
  [
    'an object that is a hook and a member is applied as both, and is never deleted',
    [created('ConfigMap/settings'), hook('ConfigMap/settings', 'pre-upgrade')],
    'settings policy() settings wait',
  ],
  [
    'a hook with a stage is applied in that stage',
    [WEB, changeOf(object('Job/a', { 'helm.sh/hook': 'post-upgrade', 'kube-rollout/stage': '0' }))],
    'a+web wait',
  ],
])('%s', (_, changes, expected) => {
  expect(describeSteps(planFor('upgrade', changes))).toBe(expected)
})
