import { expect, test } from '@jest/globals'
import fc from 'fast-check'
import { webhookBackendsOf } from '../../src/plan/webhooks.js'
import { batchesInApplyOrder } from '../../src/plan/order.js'
import type { LiveObject } from '../../src/model/object.js'
import { changeOf, directives, liveObject } from '../support/objects.js'

const staged = (name: string, stage: number, rest = {}) =>
  liveObject(name, { ...directives({ stage: String(stage) }), ...rest })

function orderOf(...objects: (string | LiveObject)[]): string[] {
  const changes = objects.map((each) =>
    changeOf(typeof each === 'string' ? liveObject(each) : each),
  )
  return batchesInApplyOrder(changes).map(
    ({ stage, objects: batch }) =>
      `${stage}: ${batch
        .map(({ desired }) => desired.kind)
        .sort()
        .join(' ')}`,
  )
}

const POD_LABELS = { spec: { template: { metadata: { labels: { app: 'hook', tier: 'a' } } } } }
const SERVICE = liveObject('Service/hook', { spec: { selector: { app: 'hook' } } })
const WEBHOOK = liveObject('ValidatingWebhookConfiguration', {
  webhooks: [{ clientConfig: { service: { namespace: 'shop', name: 'hook' } } }],
})

test('objects come after the kinds that they depend on, in any order of the files', () => {
  const batches = [
    '0: CustomResourceDefinition Namespace',
    '0: ConfigMap Role Secret Service ServiceAccount',
    '0: PersistentVolumeClaim RoleBinding',
    '0: Deployment Job',
    '0: ValidatingWebhookConfiguration',
    '0: Widget',
  ]
  const kinds = batches.flatMap((batch) => batch.split(' ').slice(1))
  const shuffled = fc.shuffledSubarray(kinds, { minLength: kinds.length })
  fc.assert(
    fc.property(shuffled, (each) => expect(orderOf(...each)).toEqual(batches)),
    { seed: 1 },
  )
})

test.each<[string, (string | LiveObject)[], string[]]>([
  [
    'config is applied before the lowest stage, but a Service stays in stage 0',
    ['Deployment', 'Service', staged('Job', -2), 'ConfigMap'],
    ['-2: ConfigMap', '-2: Job', '0: Service', '0: Deployment'],
  ],
  [
    'config with a stage annotation is applied in that stage',
    [staged('ConfigMap', 0), staged('Job', -1)],
    ['-1: Job', '0: ConfigMap'],
  ],
  [
    'stages are sorted as numbers',
    [staged('Job', 10), staged('Pod', 9), 'Secret'],
    ['0: Secret', '9: Pod', '10: Job'],
  ],
  [
    'a token Secret comes after its ServiceAccount',
    [liveObject('Secret', { type: 'kubernetes.io/service-account-token' }), 'ServiceAccount'],
    ['0: ServiceAccount', '0: Secret'],
  ],
  [
    'a webhook configuration moves to the stage of its backend',
    [WEBHOOK, SERVICE, staged('Deployment', 1, POD_LABELS)],
    ['0: Service', '1: Deployment', '1: ValidatingWebhookConfiguration'],
  ],
  [
    'without a webhook, a custom resource is applied with the workloads',
    ['Widget', 'Deployment'],
    ['0: Deployment Widget'],
  ],
])('%s', (_, objects, batches) => {
  expect(orderOf(...objects)).toEqual(batches)
})

test("a webhook's backends are the workloads that its Service selects", () => {
  const others = [
    liveObject('Deployment/hook', POD_LABELS),
    liveObject('Deployment/other'),
    liveObject('Job', POD_LABELS),
  ]
  const changes = [WEBHOOK, SERVICE, ...others].map((each) => changeOf(each))

  expect(webhookBackendsOf(changes[0], changes)).toEqual([changes[2]])
})
