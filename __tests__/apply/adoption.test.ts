import { describe, expect, test } from '@jest/globals'
import { planAdoption, previousManagersOf, staleStrategyField } from '../../src/apply/adoption.js'
import { migratedManagedFields } from '../../src/apply/api-versions.js'
import { LAST_APPLIED_ANNOTATION, RESTARTED_AT } from '../../src/model/annotations.js'
import type { LiveObject, ManagedFieldsEntry } from '../../src/model/object.js'
import { formatField } from '../../src/ownership/field-keys.js'
import { leavesOf } from '../../src/ownership/field-set.js'
import { liveObject, managerEntry, withManagers } from '../support/objects.js'

const DEFAULT = { forceConflicts: 'kubectl' } as const
const APPLY = { operation: 'Apply' } as const
const OURS = managerEntry('kube-rollout', ['data.a'])
const CLIENT_SIDE = managerEntry('kubectl-client-side-apply', ['data.b'])
const SERVER_SIDE = managerEntry('kubectl', ['data.c'], APPLY)

test.each<[string, ManagedFieldsEntry[], string]>([
  ['a client-side apply', [CLIENT_SIDE], 'never kubectl always'],
  ['a later client-side apply', [OURS, CLIENT_SIDE], 'kubectl always'],
  ['a server-side apply', [SERVER_SIDE], 'kubectl always'],
  ['a later server-side apply', [OURS, SERVER_SIDE], 'kubectl always'],
  ['rollout undo', [OURS, managerEntry('kubectl', ['data.d'])], 'kubectl always'],
  ['a replace', [OURS, managerEntry('kubectl-replace', ['data.d'])], 'kubectl always'],
  ['Helm 3', [OURS, managerEntry('helm', ['data.d'])], 'always'],
  ['Helm 4', [managerEntry('helm', ['data.d'], APPLY)], 'always'],
  ['a tool that has applied the manifest', [managerEntry('pulumi', ['data.a'], APPLY)], 'always'],
  ['a controller', [OURS, managerEntry('injector', ['data.d'])], ''],
  ['an edit', [managerEntry('kubectl-edit', ['data.d'])], ''],
  ['scaling', [managerEntry('kubectl', ['spec.replicas'], { subresource: 'scale' })], ''],
])('the policies that adopt the fields of %s', (_, managers, expected) => {
  const manifest = liveObject('ConfigMap', { data: { a: '1' } })
  const live = withManagers(manifest, ...managers)
  const adopting = (['never', 'kubectl', 'always'] as const).filter(
    (forceConflicts) => previousManagersOf(live, manifest, { forceConflicts }).length > 0,
  )
  expect(adopting.join(' ')).toBe(expected)
})

describe('an adoption', () => {
  function adopt(manifest: LiveObject, live: LiveObject, unremovable?: string[]) {
    const adoption = planAdoption(manifest, live, DEFAULT, unremovable)
    const owners = adoption?.managedFields.map(({ manager, fieldsV1 = {} }) => [
      manager,
      leavesOf(fieldsV1).map(formatField),
    ])
    // Nothing is left to adopt afterwards, or every deploy would write.
    const adopted = withManagers(live, ...(adoption?.managedFields ?? []))
    expect(planAdoption(manifest, adopted, DEFAULT, unremovable)).toBeUndefined()
    return {
      owners: Object.fromEntries(owners ?? []),
      removed: adoption?.leftovers.map(({ keys }) => formatField(keys)),
    }
  }
  const data = { a: '', b: '', c: '', h: '' }

  test("takes the previous managers' fields, with stringData as data, and leaves other managers' fields", () => {
    const live = withManagers(
      liveObject('Secret', { data }),
      managerEntry('helm', ['data.h']),
      CLIENT_SIDE,
      managerEntry('kubectl', ['stringData.c'], APPLY),
    )

    expect(adopt(liveObject('Secret', { data: { b: '' } }), live)).toEqual({
      owners: { 'kube-rollout': ['data.b', 'data.c'], helm: ['data.h'] },
      removed: ['data.c'],
    })
  })

  test('leaves the keys and the replica count of kubectl create with it', () => {
    const live = withManagers(
      liveObject('Widget', { data, spec: { replicas: 3, size: 1 } }),
      managerEntry('kubectl-create', ['data.a', 'data.b', 'spec.replicas', 'spec.size']),
    )

    expect(adopt(liveObject('Widget', { data: { a: '' }, spec: {} }), live)).toEqual({
      owners: {
        'kube-rollout': ['data.a', 'spec.size'],
        'kubectl-create': ['data.b', 'spec.replicas'],
      },
      removed: ['spec.size'],
    })
  })

  test('leaves a field that the server refuses to remove', () => {
    const live = withManagers(
      liveObject('ConfigMap', { data }),
      managerEntry('kubectl', ['data.a', 'data.b']),
    )

    expect(adopt(liveObject('ConfigMap'), live, ['data.b']).owners).toEqual({
      'kube-rollout': ['data.a'],
      kubectl: ['data.b'],
    })
  })

  test('leaves the time of a restart, because removing it would replace the pods', () => {
    const annotations = { [RESTARTED_AT]: 'noon', old: '1' }
    const fieldsV1 = {
      'f:metadata': { 'f:annotations': { [`f:${RESTARTED_AT}`]: {}, 'f:old': {} } },
    }
    const live = withManagers(
      liveObject('Deployment', { metadata: { annotations } }),
      managerEntry('kubectl', [], { fieldsV1 }),
    )

    expect(adopt(liveObject('Deployment'), live).removed).toEqual(['metadata.annotations.old'])
  })

  test('of an object that had no managedFields takes only what kubectl had applied', () => {
    const annotations = { [LAST_APPLIED_ANNOTATION]: JSON.stringify({ data: { a: '' } }) }
    const live = withManagers(
      liveObject('ConfigMap', { data, metadata: { annotations } }),
      managerEntry('before-first-apply', ['data.a', 'data.b']),
    )

    expect(adopt(liveObject('ConfigMap'), live).removed).toEqual(['data.a'])
  })
})

test("migrating API versions keeps every manager's fields, and merges a manager's entries", () => {
  const old = { apiVersion: 'example.com/v1alpha1' }
  const live = withManagers(
    liveObject('Widget'),
    managerEntry('kube-rollout', ['spec.a'], old),
    managerEntry('operator', ['spec.b'], old),
    managerEntry('operator', ['spec.c'], { apiVersion: 'example.com/v1' }),
    managerEntry('operator', ['status.d'], { ...old, subresource: 'status' }),
  )

  const current = { apiVersion: 'example.com/v1' }
  expect(migratedManagedFields(live)).toEqual([
    managerEntry('kube-rollout', ['spec.a'], current),
    managerEntry('operator', ['spec.b', 'spec.c'], current),
    managerEntry('operator', ['status.d'], { ...current, subresource: 'status' }),
  ])
})

const ROLLING = { type: 'RollingUpdate', rollingUpdate: { maxSurge: 1 } }
test.each([
  ['Deployment', { strategy: { type: 'Recreate' } }, { strategy: ROLLING }, 'strategy'],
  [
    'StatefulSet',
    { updateStrategy: { type: 'OnDelete' } },
    { updateStrategy: ROLLING },
    'updateStrategy',
  ],
  ['Deployment', {}, { strategy: ROLLING }, undefined],
  ['Deployment', {}, { strategy: { type: 'Recreate' } }, undefined],
  ['Deployment', { strategy: { ...ROLLING, type: 'Recreate' } }, { strategy: ROLLING }, undefined],
])('applying a %s with %j over %j has the stale strategy field %s', (kind, spec, now, field) => {
  expect(staleStrategyField(liveObject(kind, { spec }), liveObject(kind, { spec: now }))).toBe(
    field,
  )
})
