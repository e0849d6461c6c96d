import { expect, test } from '@jest/globals'
import fc from 'fast-check'
import {
  extractFields,
  type FieldSet,
  findField,
  leavesOf,
  union,
  withChangedFields,
  withoutField,
} from '../../src/ownership/field-set.js'

const PORT = 'k:{"port":80,"protocol":"TCP"}'
const SPEC = {
  type: 'ClusterIP',
  selector: { app: 'web' },
  ports: [
    { port: 80, protocol: 'TCP', name: 'http', targetPort: 80 },
    { port: 443, protocol: 'TCP' },
  ],
  finalizers: ['a', 'b'],
}

test.each<[string, FieldSet, unknown]>([
  ['the whole value of a leaf field', { 'f:selector': {} }, { selector: { app: 'web' } }],
  ['only the node itself for a "." key', { 'f:selector': { '.': {} } }, { selector: {} }],
  [
    "a list item's fields together with its key fields",
    { 'f:ports': { [PORT]: { 'f:name': {} } } },
    { ports: [{ port: 80, protocol: 'TCP', name: 'http' }] },
  ],
  [
    'only the key fields of a list item with no listed fields',
    { 'f:ports': { [PORT]: {} } },
    { ports: [{ port: 80, protocol: 'TCP' }] },
  ],
  ['the members of a set', { 'f:finalizers': { 'v:"b"': {} } }, { finalizers: ['b'] }],
  ['nothing for a missing field', { 'f:missing': {} }, {}],
])('extractFields returns %s', (_, fields, part) => {
  expect(extractFields(SPEC, fields)).toEqual(part)
})

test.each([
  ['ports[port=80,protocol="TCP"].name', ['f:ports', PORT, 'f:name']],
  ['labels.a.b/c', ['f:labels', 'f:a.b/c']],
  ['labels', ['f:labels']],
  ['labels.b', undefined],
])('findField finds %s', (text, keys) => {
  const fields = {
    'f:labels': { 'f:a': {}, 'f:a.b/c': {} },
    'f:ports': { [PORT]: { 'f:name': {} } },
  }
  expect(findField(fields, text)).toEqual(keys)
})

test('withChangedFields adds the fields that changed, including those inside a list item', () => {
  const after = { ...SPEC, type: 'NodePort', ports: [{ port: 80, protocol: 'TCP', name: 'http' }] }

  expect(withChangedFields({ 'f:ports': { [PORT]: { 'f:name': {} } } }, SPEC, after)).toEqual({
    'f:type': {},
    'f:ports': { [PORT]: { 'f:name': {}, 'f:targetPort': {} } },
  })
})

test('leavesOf returns the fields without children, and not a node that is only owned itself', () => {
  const fields = {
    'f:selector': {},
    'f:labels': { '.': {} },
    'f:ports': { [PORT]: { '.': {}, 'f:name': {} } },
  }
  expect(leavesOf(fields)).toEqual([['f:selector'], ['f:ports', PORT, 'f:name']])
})

test.each<[FieldSet, FieldSet]>([
  [{ a: { b: { c: {} }, d: {} } }, { a: { d: {} } }],
  [{ a: { b: {} }, d: {} }, { d: {} }],
  [{ a: {} }, { a: {} }],
  [{ d: {} }, { d: {} }],
])('without a.b, %j is %j', (fields, rest) => {
  expect(withoutField(fields, ['a', 'b'])).toEqual(rest)
})

test('union is idempotent and commutative, and contains its inputs', () => {
  const { set } = fc.letrec<{ set: FieldSet }>((tie) => ({
    set: fc.dictionary(
      fc.constantFrom('f:a', 'f:b'),
      fc.oneof({ maxDepth: 3 }, fc.constant({}), tie('set')),
      { noNullPrototype: true },
    ),
  }))
  fc.assert(
    fc.property(set, set, (a, b) => {
      expect(union(a, a, {})).toEqual(a)
      expect(union(a, b)).toEqual(union(b, a))
      expect(union(a, b)).toMatchObject(a)
    }),
    { seed: 1 },
  )
})
