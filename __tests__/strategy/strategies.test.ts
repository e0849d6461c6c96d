import { describe, expect, test } from '@jest/globals'
import type { LiveObject } from '../../src/model/object.js'
import { type Change, planOf } from '../../src/plan/plan.js'
import { earlierRevisionStrategy } from '../../src/strategy/earlier-revision.js'
import { pruneStrategy } from '../../src/strategy/prune.js'
import { restartStrategy } from '../../src/strategy/restart.js'
import { cleanUpStrategy, rollbackStrategy } from '../../src/strategy/rollback.js'
import { rollingStrategy } from '../../src/strategy/rolling.js'
import type { Step } from '../../src/strategy/step.js'
import { changeOf, directives, liveObject } from '../support/objects.js'

type ObjectOrName = string | LiveObject

const toObject = (object: ObjectOrName) =>
  typeof object === 'string' ? liveObject(object) : object
const created = (object: ObjectOrName) => changeOf(toObject(object), { action: 'Created' })
const updated = (object: ObjectOrName) => changeOf(toObject(object), { before: toObject(object) })
const staged = (name: string, stage: number) =>
  liveObject(name, directives({ stage: String(stage) }))

/** One line for each step, with the names of its objects and its options. */
function describeSteps(steps: Step[]): string[] {
  const names = (ids: string[]) => ids.map((id) => id.split('/').at(-1)).join(' ')
  const namesOf = (objects: { id: string }[]) => names(objects.map(({ id }) => id))
  const describe = (step: Step) => {
    switch (step.type) {
      case 'section':
        return [step.title]
      case 'begin-revision':
        return [namesOf(step.changes)]
      case 'apply':
        return [namesOf(step.changes)]
      case 'check':
      case 'confirm':
        return [names(step.ids)]
      case 'wait':
        return [
          names(step.ids),
          step.webhookBackends?.length && `(backends: ${names(step.webhookBackends)})`,
          step.deleteStuckPods && '(delete stuck pods)',
        ]
      case 'restore':
        return [namesOf([...step.restores.map(({ write }) => write.change), ...step.reapplies])]
      case 'delete':
      case 'prune':
        return [namesOf(step.objects)]
    }
  }
  return steps.map((step) =>
    [step.type, ...describe(step), step.always && '(always)'].filter(Boolean).join(' '),
  )
}

const BACKEND = liveObject('Deployment/backend', {
  spec: { template: { metadata: { labels: { app: 'hook' } } } },
})
const SERVICE = liveObject('Service/hook', { spec: { selector: { app: 'hook' } } })
const WEBHOOK = liveObject('ValidatingWebhookConfiguration/policy', {
  webhooks: [{ clientConfig: { service: { namespace: 'shop', name: 'hook' } } }],
})

describe('the rolling strategy', () => {
  test.each<[string, Change[], string | undefined, string[]]>([
    [
      'applies config before workloads, and waits only at the end',
      [updated('Deployment/web'), updated('ConfigMap/settings')],
      undefined,
      ['apply settings', 'apply web', 'wait web settings (always)'],
    ],
    [
      'records the revision before the first write',
      [updated('Namespace/shop'), updated('Deployment/web')],
      'shop',
      ['begin-revision shop web', 'apply shop', 'apply web', 'wait shop web (always)'],
    ],
    [
      "creates the release's namespace before it records the revision",
      [created('Namespace/other'), created('Namespace/shop'), created('Deployment/web')],
      'shop',
      [
        'apply shop',
        'begin-revision other shop web',
        'apply other',
        'apply web',
        'wait other shop web (always)',
      ],
    ],
    [
      'waits for a stage before it starts the next',
      [updated('Deployment/web'), updated('Service/front'), created(staged('Job/migrate', -1))],
      undefined,
      [
        'apply migrate',
        'wait migrate',
        'section Applying stage 0',
        'apply front',
        'wait migrate',
        'apply web',
        'wait web front migrate (always)',
      ],
    ],
    [
      'applies a Service after the one whose node port it takes',
      [
        { ...updated('Service/third'), prerequisites: [updated('Service/second').id] },
        { ...updated('Service/second'), prerequisites: [updated('Service/first').id] },
        updated('Service/first'),
      ],
      undefined,
      ['apply first', 'apply second', 'apply third', 'wait third second first (always)'],
    ],
    [
      'does not make a stage wait for a PVC, which may bind only later',
      [created('PersistentVolumeClaim/data'), created(staged('Deployment/web', 1))],
      undefined,
      ['apply data', 'section Applying stage 1', 'apply web', 'wait data web (always)'],
    ],
    [
      'waits for a CRD before it applies anything else',
      [created('Widget/one'), created('CustomResourceDefinition/widgets')],
      undefined,
      ['apply widgets', 'wait widgets', 'apply one', 'wait one widgets (always)'],
    ],
    [
      "waits for a webhook's backends before it applies the configuration",
      [created(WEBHOOK), created(SERVICE), created(BACKEND)],
      undefined,
      [
        'apply hook',
        'apply backend',
        'wait (backends: backend)',
        'apply policy',
        'wait policy hook backend (always)',
      ],
    ],
    [
      'does not wait for the backends of a webhook configuration that needs no write',
      [{ ...updated(WEBHOOK), needsWrite: false }, created(SERVICE), created(BACKEND)],
      undefined,
      ['apply hook', 'apply backend', 'apply policy', 'wait policy hook backend (always)'],
    ],
  ])('%s', (_, changes, releaseNamespace, expected) => {
    const steps = rollingStrategy(planOf(changes), { releaseNamespace })
    const names = changes.map(({ ref }) => ref.name).join(' ')
    expect(describeSteps(steps)).toEqual([
      'section Applying',
      ...expected,
      `check ${names}`,
      `confirm ${names}`,
    ])
  })

  test('gives the same steps for a plan that was stored as JSON, and does not change the plan', () => {
    const plan = planOf([
      created(WEBHOOK),
      created(SERVICE),
      updated(BACKEND),
      created(staged('Job/migrate', -1)),
      created('Namespace/shop'),
    ])
    const json = JSON.stringify(plan)
    const steps = rollingStrategy(plan, { releaseNamespace: 'shop' })

    expect(rollingStrategy(JSON.parse(json), { releaseNamespace: 'shop' })).toEqual(steps)
    expect(JSON.parse(JSON.stringify(steps))).toEqual(steps)
    expect(JSON.stringify(plan)).toBe(json)
  })
})

test('deploying an earlier revision deletes stuck pods during every wait', () => {
  const plan = planOf([updated(staged('StatefulSet/db', -1)), updated('Deployment/web')])
  expect(describeSteps(earlierRevisionStrategy(plan, { releaseNamespace: 'shop' }))).toEqual([
    'section Applying',
    'begin-revision db web',
    'apply db',
    'wait db (delete stuck pods)',
    'section Applying stage 0',
    'apply web',
    'wait db web (delete stuck pods) (always)',
    'check db web',
    'confirm db web',
  ])
})

test('a restart goes stage by stage, and writes no release record', () => {
  const steps = restartStrategy([updated('Deployment/web'), updated(staged('StatefulSet/db', -1))])
  expect(describeSteps(steps)).toEqual([
    'section Restarting',
    'apply db',
    'wait db',
    'section Applying stage 0',
    'apply web',
    'wait web db (always)',
    'check web db',
  ])
  const actions = steps
    .flatMap((step) => (step.type === 'apply' ? step.changes : []))
    .map(({ action }) => action)
  expect(actions).toEqual(['Restarted', 'Restarted'])
})

test.each<[string, ObjectOrName[], string[]]>([
  ['nothing for an empty journal', [], []],
  [
    'config before workloads',
    ['Deployment/web', 'Secret/keys', 'ConfigMap/settings'],
    ['restore keys settings', 'restore web'],
  ],
  [
    'all stages together',
    [staged('StatefulSet/db', -1), 'Deployment/web', staged('ConfigMap/late', 5)],
    ['restore late', 'restore db web'],
  ],
])('a rollback restores %s', (_, objects, expected) => {
  const restores = objects.map((object) => ({ write: { change: updated(object) } }))
  expect(describeSteps(rollbackStrategy({ restores, reapplies: [], toDelete: [] }))).toEqual(
    expected,
  )
})

describe('a rollback with objects to delete', () => {
  const policy = { ...liveObject('NetworkPolicy/deny'), apiVersion: 'networking.k8s.io/v1' }
  const existing = (objects: ObjectOrName[]) =>
    objects.map((object) => ({ ...created(object), live: toObject(object) }))
  const others = existing(['ConfigMap/new', 'Deployment/worker', 'Widget/cache'])

  test('deletes what can reject its writes first, and other policies after its restores', () => {
    const steps = rollbackStrategy({
      restores: [{ write: { change: updated('Deployment/api') } }],
      reapplies: [updated('Deployment/web'), updated('ConfigMap/settings')],
      toDelete: [...others, ...existing([policy, WEBHOOK, 'ResourceQuota/quota'])],
    })
    expect(describeSteps(steps)).toEqual([
      'delete policy quota',
      'restore settings',
      'restore api web',
      'delete deny',
    ])
  })

  test('cleans up custom resources, then workloads, then their config', () => {
    expect(describeSteps(cleanUpStrategy(others))).toEqual([
      'delete cache',
      'delete worker',
      'delete new',
    ])
  })
})

test.each<[string, ObjectOrName[], string[]]>([
  [
    'workloads before their config and their namespace',
    ['Namespace/old', 'ConfigMap/settings', 'Deployment/web'],
    ['prune web', 'prune settings', 'prune old'],
  ],
  [
    'later stages first',
    [staged('StatefulSet/db', -1), 'Deployment/web'],
    ['prune web', 'prune db'],
  ],
  [
    'a webhook configuration before its backend',
    [BACKEND, WEBHOOK, SERVICE],
    ['prune policy', 'prune backend', 'prune hook'],
  ],
])('pruning deletes %s', (_, objects, expected) => {
  const existing = objects.map((object) => ({ ...updated(object), live: toObject(object) }))
  expect(describeSteps(pruneStrategy(existing))).toEqual(expected)
})
