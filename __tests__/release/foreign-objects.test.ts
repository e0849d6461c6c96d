import { expect, test } from '@jest/globals'
import type { LiveObject } from '../../src/model/object.js'
import { findForeignObjects } from '../../src/release/foreign-objects.js'
import { liveObject } from '../support/objects.js'

const object = (name: string, metadata: object = {}, rest: object = {}) =>
  liveObject(name, { metadata: { namespace: 'pr', uid: name, ...metadata }, ...rest })
const ownedBy = (kind: string, apiVersion = 'apps/v1') => ({
  ownerReferences: [{ apiVersion, kind, name: 'web', uid: kind }],
})
const hookOf = (releases: string, more: object = {}) => ({
  annotations: { 'helm.sh/hook': 'pre-install', 'stamp.kube-rollout/releases': releases, ...more },
})
const recordOf = (release: string, type = 'kube-rollout/release') =>
  object('Secret', { labels: { 'kube-rollout/release': release } }, { type })
const PVC = 'PersistentVolumeClaim'

test.each<[string, LiveObject[], string[]]>([
  [
    'what every namespace has',
    [object('ServiceAccount/default'), object('ConfigMap/kube-root-ca.crt')],
    [],
  ],
  ['anything else', [object('Secret'), object('Widget/default')], ['Secret', 'Widget']],
  ['its own record and lock', [recordOf('shop'), recordOf('shop', 'kube-rollout/lock')], []],
  ["another release's record", [recordOf('other')], ['Secret']],
  ["a Secret that only has the record's label", [recordOf('shop', 'Opaque')], ['Secret']],
  ['what is being deleted', [object(PVC, { deletionTimestamp: '2030-01-01T00:00:00Z' })], []],
  [
    'what has lost its owner',
    [object('Pod', ownedBy('StatefulSet')), object(PVC, ownedBy('StatefulSet'))],
    [],
  ],
  [
    'a foreign owner, named once',
    [object('StatefulSet'), object('Pod', ownedBy('StatefulSet'))],
    ['StatefulSet'],
  ],
  [
    'what has an owner outside the namespace',
    [object('Secret', ownedBy('Tenant', 'example.com/v1'))],
    ['Secret'],
  ],
  [
    'its own hook, with its pod',
    [object('Job', hookOf('pr/shop')), object('Pod', ownedBy('Job', 'batch/v1'))],
    [],
  ],
  ['a hook of two releases', [object('Job', hookOf('pr/shop,pr/other'))], ['Job']],
  ['a hook that is a PVC', [object(PVC, hookOf('pr/shop'))], [PVC]],
  [
    "a hook's PVC",
    [object('Job', hookOf('pr/shop')), object(PVC, ownedBy('Job', 'batch/v1'))],
    [PVC],
  ],
  [
    'a hook that is kept',
    [object('Secret', hookOf('pr/shop', { 'helm.sh/resource-policy': 'keep' }))],
    ['Secret'],
  ],
  ["its Service's Endpoints", [object('Endpoints/web')], []],
  ['other Endpoints', [object('Endpoints/database')], ['Endpoints']],
])('foreign objects in a namespace with %s', (_, objects, expected) => {
  const members = [{ apiVersion: 'v1', kind: 'Service', namespace: 'pr', name: 'web' }]
  const contents = { objects, kinds: ['StatefulSet.apps', 'Job.batch'] }
  expect(findForeignObjects(contents, 'pr/shop', members).map(({ kind }) => kind)).toEqual(expected)
})
