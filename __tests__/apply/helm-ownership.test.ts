import { expect, test } from '@jest/globals'
import { planAdoption } from '../../src/apply/adoption.js'
import { metadataForHelm } from '../../src/apply/helm-ownership.js'
import { withReleaseStamp } from '../../src/apply/stamps.js'
import type { LiveObject, ManagedFieldsEntry } from '../../src/model/object.js'
import { formatField } from '../../src/ownership/field-keys.js'
import { leavesOf } from '../../src/ownership/field-set.js'
import { liveObject, managerEntry, withManagers } from '../support/objects.js'

const TAKE_OVER = { forceConflicts: 'never', takeOver: 'helm' } as const
const DESIRED = withReleaseStamp(liveObject('ConfigMap', { data: { a: '1' } }), 'shop/web')
const STAMP = 'stamp.kube-rollout/releases'
const NAME = 'meta.helm.sh/release-name'

function installedBy(namespace: string, name: string, data: object = { a: '1' }): LiveObject {
  const annotations = { [NAME]: name, 'meta.helm.sh/release-namespace': namespace }
  const entry = managerEntry(
    'helm',
    Object.keys(data).map((key) => `data.${key}`),
  )
  const fieldsV1 = { ...entry.fieldsV1, 'f:metadata': { 'f:annotations': { [`f:${NAME}`]: {} } } }
  const live = liveObject('ConfigMap', { metadata: { annotations }, data })
  return withManagers(live, { ...entry, fieldsV1 })
}

function ownersIn(entries: ManagedFieldsEntry[] = []): Record<string, string[]> {
  return Object.fromEntries(
    entries.map(({ manager, fieldsV1 = {} }) => [manager, leavesOf(fieldsV1).map(formatField)]),
  )
}

test("a takeover adopts Helm's fields, and keeps its metadata out of every later apply", () => {
  const live = installedBy('shop', 'web', { a: '1', old: '2' })

  const adoption = planAdoption(DESIRED, live, TAKE_OVER)

  expect(ownersIn(adoption?.managedFields)).toEqual({
    'kube-rollout': ['data.a', 'data.old'],
    'kube-rollout-take-over': [`metadata.annotations.${NAME}`],
  })
  expect(adoption?.leftovers.map(({ keys }) => formatField(keys))).toEqual(['data.old'])
  const adopted = withManagers(live, ...(adoption?.managedFields ?? []))
  expect(planAdoption(DESIRED, adopted, { ...TAKE_OVER, forceConflicts: 'always' })).toBeUndefined()
})

test('Helm is replaced on an object where it owns nothing but its metadata', () => {
  const adoption = planAdoption(DESIRED, installedBy('shop', 'web', {}), TAKE_OVER)

  expect(Object.keys(ownersIn(adoption?.managedFields))).toEqual([
    'kube-rollout',
    'kube-rollout-take-over',
  ])
})

test.each([
  ['name', installedBy('shop', 'other')],
  ['namespace', installedBy('staging', 'web')],
])('a takeover leaves the fields of a Helm release with another %s', (_, live) => {
  expect(planAdoption(DESIRED, live, TAKE_OVER)).toBeUndefined()
})

test("giving fields back merges them with Helm's, and leaves our stamps and other managers' fields", () => {
  const live = withManagers(
    liveObject('ConfigMap'),
    managerEntry('kube-rollout', [], {
      fieldsV1: {
        'f:data': { 'f:a': {} },
        'f:metadata': { 'f:annotations': { [`f:${STAMP}`]: {} } },
      },
    }),
    managerEntry('helm', ['data.b'], { operation: 'Apply' }),
    managerEntry('injector', ['data.c']),
  )

  const metadata = metadataForHelm(live, { namespace: 'shop', name: 'web' })

  expect(ownersIn(metadata?.managedFields)).toEqual({
    helm: ['data.a', 'data.b'],
    'kube-rollout': [`metadata.annotations.${STAMP}`],
    injector: ['data.c'],
  })
})
