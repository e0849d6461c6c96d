import { expect, test } from '@jest/globals'
import fc from 'fast-check'
import {
  describeObject,
  groupKindOf,
  groupOf,
  objectIdOf,
  objectRefOf,
} from '../../src/model/object.js'

test.each([
  ['v1', 'Service', '', 'Service'],
  ['apps/v1', 'Deployment', 'apps', 'Deployment.apps'],
  ['serving.knative.dev/v1', 'Service', 'serving.knative.dev', 'Service.serving.knative.dev'],
])('finds the API group of %s %s', (apiVersion, kind, group, groupKind) => {
  expect(groupOf(apiVersion)).toBe(group)
  expect(groupKindOf({ apiVersion, kind })).toBe(groupKind)
})

test.each([
  [{ name: 'web', namespace: 'shop' }, 'Job shop/web'],
  [{ name: 'web' }, 'Job web'],
  [{ name: '', generateName: 'migrate-' }, 'Job migrate-'],
  [{ name: 'migrate-x2k9', generateName: 'migrate-' }, 'Job migrate-x2k9'],
])('describes %j as %s', (metadata, text) => {
  expect(describeObject(objectRefOf({ apiVersion: 'batch/v1', kind: 'Job', metadata }))).toBe(text)
})

test('two references have the same ID if and only if everything but the version is equal', () => {
  const parts = fc.tuple(
    fc.constantFrom('', 'a/', 'a.b/'),
    fc.constantFrom('A', 'Aa'),
    fc.constantFrom('', 'a'),
    fc.constantFrom('a', 'a.b'),
  )
  const idOf = (
    [group, kind, namespace, name]: [string, string, string, string],
    version: string,
  ) => objectIdOf({ apiVersion: group + version, kind, namespace, name })
  fc.assert(
    fc.property(parts, parts, (a, b) => {
      expect(idOf(a, 'v1') === idOf(b, 'v2beta1')).toBe(a.join() === b.join())
    }),
    { seed: 1, numRuns: 2000 },
  )
})
