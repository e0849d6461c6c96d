import { expect, test } from '@jest/globals'
import { canAdoptPods, findUnchangedParts } from '../../src/apply/stateful-set.js'
import { liveObject } from '../support/objects.js'

const claim = (name: string, spec: object = {}) => ({
  metadata: { name },
  spec: { resources: { requests: { storage: '1Gi' } }, ...spec },
})
const database = (spec: object = {}) =>
  liveObject('StatefulSet/db', {
    spec: {
      replicas: 2,
      serviceName: 'db',
      selector: { matchLabels: { app: 'db' } },
      template: { metadata: { labels: { app: 'db', tier: 'data' } } },
      volumeClaimTemplates: [claim('data')],
      ...spec,
    },
  })
const requiring = (operator: string, key: string, values?: string[]) => ({
  selector: { matchExpressions: [{ key, operator, values }] },
})

test.each<[string, object, boolean]>([
  ['the same selector', {}, true],
  ['another label that the pods have', { selector: { matchLabels: { tier: 'data' } } }, true],
  ['a label that the pods lack', { selector: { matchLabels: { app: 'db', shard: '1' } } }, false],
  ['an In that matches', requiring('In', 'tier', ['data']), true],
  ['a NotIn that excludes them', requiring('NotIn', 'tier', ['data']), false],
  ['an Exists that does not match', requiring('Exists', 'shard'), false],
  ['a DoesNotExist that matches', requiring('DoesNotExist', 'shard'), true],
  ['no claim template', { volumeClaimTemplates: [] }, true],
  ['another claim template', { volumeClaimTemplates: [claim('data'), claim('logs')] }, false],
])('whether a StatefulSet with %s adopts the old pods', (_, spec, adopts) => {
  expect(canAdoptPods(database(spec), database())).toBe(adopts)
})

test.each<[string, object, string[]]>([
  [
    'the same size in another unit',
    { volumeClaimTemplates: [claim('data', { resources: { requests: { storage: '1024Mi' } } })] },
    [],
  ],
  [
    'another class',
    { volumeClaimTemplates: [claim('data', { storageClassName: 'fast' })] },
    ['the new storageClassName applies only to new PVCs, and not to data-db-0, data-db-1'],
  ],
  [
    'another Service',
    { serviceName: 'headless' },
    ['its pods keep the DNS names of the old serviceName until they are replaced'],
  ],
])('the warnings for recreating it with %s', (_, spec, messages) => {
  expect(
    findUnchangedParts(database(spec), database(), true).map(({ message }) => message),
  ).toEqual(messages)
})
