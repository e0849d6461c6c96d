import { expect, test } from '@jest/globals'
import type { LiveObject } from '../../src/model/object.js'
import { type NamespaceContext, placeInNamespaces } from '../../src/planner/namespaces.js'
import { changeOf, liveObject } from '../support/objects.js'

const inNamespace = (namespace?: string, what = 'ConfigMap'): LiveObject =>
  liveObject(what, { metadata: { namespace } })

function place(objects: LiveObject[], settings: Partial<NamespaceContext['settings']> = {}) {
  const warnings: unknown[] = []
  const placed = placeInNamespaces(
    {
      reporter: { warning: (note) => void warnings.push(note) },
      namespace: 'pr',
      settings: { mode: 'deploy', namespace: 'pr', overrideNamespace: false, ...settings },
    },
    objects
      .map((object) => changeOf(object))
      .map(({ manifest, ref }) => ({ manifest, resource: ref.resource })),
  )
  const outside = placed.filter((each) => each.isOutsideNamespace).map(({ ref }) => ref.name)
  return { placed, warnings, outside }
}

const STAGING = inNamespace('staging')
const CLUSTER_ROLE = inNamespace('pr', 'ClusterRole')
const OVERRIDE = { overrideNamespace: true }

test.each<[string, LiveObject[], Partial<NamespaceContext['settings']>, string[], boolean]>([
  ['all elsewhere', [STAGING, CLUSTER_ROLE], {}, ['staging', ''], true],
  ['one without a namespace', [STAGING, inNamespace()], {}, ['staging', 'pr'], false],
  ['only cluster-scoped', [CLUSTER_ROLE], {}, [''], false],
  ['no namespace given', [STAGING], { namespace: undefined }, ['staging'], false],
  ['overridden', [STAGING, inNamespace(), CLUSTER_ROLE], OVERRIDE, ['pr', 'pr', ''], false],
  ['from a revision', [STAGING], { ...OVERRIDE, mode: 'rollback' }, ['staging'], true],
])('placing objects: %s', (_, objects, settings, namespaces, isUnused) => {
  const { placed, warnings, outside } = place(objects, settings)
  expect(placed.map(({ ref }) => ref.namespace)).toEqual(namespaces)
  expect(placed.map(({ manifest }) => manifest.object.metadata.namespace ?? '')).toEqual(namespaces)
  expect(warnings).toHaveLength(isUnused ? 1 : 0)
  expect(outside).toHaveLength(isUnused ? objects.length : 0)
})

test.each<[string, object, object | undefined]>([
  ['ServiceAccount', { namespace: 'staging' }, { namespace: 'pr' }],
  ['ServiceAccount', { namespace: 'monitoring' }, undefined],
  ['ServiceAccount', { name: 'app' }, undefined],
  ['User', { name: 'system:serviceaccount:staging:app' }, { name: 'system:serviceaccount:pr:app' }],
  ['Group', { name: 'system:serviceaccounts:staging' }, { name: 'system:serviceaccounts:pr' }],
  ['Group', { name: 'system:serviceaccounts' }, undefined],
  ['Group', { name: 'staging' }, undefined],
])('overriding the subject %s %j', (kind, subject, moved) => {
  const bindings = ['RoleBinding/local', 'ClusterRoleBinding/shared'].map((what) =>
    liveObject(what, { subjects: [{ kind, ...subject }] }),
  )
  // A cluster-scoped object's namespace means nothing, so it is not one that the deploy leaves.
  const others = [STAGING, inNamespace('monitoring', 'ClusterRole')]
  const { placed, outside } = place([...bindings, ...others], OVERRIDE)

  for (const { manifest } of placed.slice(0, 2)) {
    expect(manifest.object.subjects).toEqual([{ kind, ...(moved ?? subject) }])
  }
  expect(outside).toEqual(moved ? ['shared'] : [])
})

test('a Namespace that objects are moved from may belong to another environment', () => {
  const namespaces = ['staging', 'pr', 'other'].map((name) => liveObject(`Namespace/${name}`))
  expect(place([STAGING, ...namespaces], OVERRIDE).outside).toEqual(['staging'])
})

test("a binding's subject moves with a ServiceAccount that specifies no namespace", () => {
  const subjects = [
    { kind: 'ServiceAccount', name: 'web', namespace: 'staging' },
    { kind: 'ServiceAccount', name: 'prometheus', namespace: 'monitoring' },
  ]
  const objects = [liveObject('RoleBinding', { subjects }), liveObject('ServiceAccount/web')]
  expect(place(objects, OVERRIDE).placed[0].manifest.object.subjects).toMatchObject([
    { namespace: 'pr' },
    { namespace: 'monitoring' },
  ])
})
