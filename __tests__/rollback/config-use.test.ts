import { expect, test } from '@jest/globals'
import type { LiveObject } from '../../src/model/object.js'
import { readsConfig } from '../../src/rollback/config-use.js'
import { changeOf, liveObject } from '../support/objects.js'

function deployment(envFrom: object, namespace = 'shop'): LiveObject {
  const containers = [{ name: 'app', image: 'app:1', envFrom: [envFrom] }]
  return liveObject('Deployment', {
    metadata: { namespace },
    spec: { template: { spec: { containers } } },
  })
}
const widget = (spec: object): LiveObject =>
  liveObject('Widget', { metadata: { namespace: 'shop' }, spec })
const name = 'settings'

test.each<[string, LiveObject, boolean]>([
  ['a workload that refers to it', deployment({ configMapRef: { name } }), true],
  [
    'a workload with an optional reference',
    deployment({ configMapRef: { name, optional: true } }),
    true,
  ],
  ['a workload that refers to another', deployment({ configMapRef: { name: 'other' } }), false],
  ['a workload that refers to a Secret of that name', deployment({ secretRef: { name } }), false],
  ['a workload in another namespace', deployment({ configMapRef: { name } }, 'other'), false],
  ['a custom resource that names it', widget({ sources: [{ configMap: name }] }), true],
  ['a custom resource that does not', widget({ size: 1, note: null }), false],
])('whether a ConfigMap is read by %s', (_, object, expected) => {
  expect(readsConfig(object, changeOf(liveObject('ConfigMap/settings')))).toBe(expected)
})
