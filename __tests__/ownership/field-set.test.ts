import { expect, test } from '@jest/globals'
import fc from 'fast-check'
import {
  fieldsPresentIn,
  extract,
  type FieldSet,
  removedPaths,
  subtract,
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
  ['a leaf whole', { 'f:selector': {} }, { selector: { app: 'web' } }],
  ['only the node for a dot', { 'f:selector': { '.': {} } }, { selector: {} }],
  [
    "an item's fields with its keys",
    { 'f:ports': { [PORT]: { 'f:name': {} } } },
    { ports: [{ port: 80, protocol: 'TCP', name: 'http' }] },
  ],
  [
    "an item's keys alone",
    { 'f:ports': { [PORT]: {} } },
    { ports: [{ port: 80, protocol: 'TCP' }] },
  ],
  ['the members of a set', { 'f:finalizers': { 'v:"b"': {} } }, { finalizers: ['b'] }],
  ['nothing for what is not there', { 'f:missing': {} }, {}],
])('extract takes %s', (_, fields, part) => {
  expect(extract(SPEC, fields)).toEqual(part)
})

test('subtract removes what was written and is abandoned, but not defaults or what is kept', () => {
  const abandoned = {
    'f:type': {},
    'f:selector': {},
    'f:ports': { [PORT]: { 'f:name': {}, 'f:targetPort': {} } },
  }
  const written = { selector: { app: 'web' }, ports: [{ port: 80, name: 'http' }] }

  const rest = subtract(SPEC, abandoned, { 'f:ports': { [PORT]: {} } }, written)

  expect(removedPaths(SPEC, rest)).toEqual([['selector'], ['ports', 0, 'name']])
})

test('asWritten leaves out the defaults, and finds an item that lacks one', () => {
  const fields = {
    'f:type': {},
    'f:ports': { [PORT]: { '.': {}, 'f:port': {}, 'f:protocol': {} } },
  }

  expect(fieldsPresentIn(fields, { ports: [{ port: 80 }] })).toEqual({
    'f:ports': { [PORT]: { '.': {}, 'f:port': {} } },
  })
})

test('widen adds what has moved, also within an item', () => {
  const after = { ...SPEC, type: 'NodePort', ports: [{ port: 80, protocol: 'TCP', name: 'http' }] }

  expect(withChangedFields({ 'f:ports': { [PORT]: { 'f:name': {} } } }, SPEC, after)).toEqual({
    'f:type': {},
    'f:ports': { [PORT]: { 'f:name': {}, 'f:targetPort': {} } },
  })
})

test('lostFields blames a list that has lost an item', () => {
  expect(removedPaths(SPEC, { ...SPEC, ports: SPEC.ports.slice(1) })).toEqual([['ports']])
})

test.each<[FieldSet, FieldSet]>([
  [{ a: { b: { c: {} }, d: {} } }, { a: { d: {} } }],
  [{ a: { b: {} }, d: {} }, { d: {} }],
  [{ a: {} }, { a: {} }],
  [{ d: {} }, { d: {} }],
])('without a.b, %j is %j', (fields, rest) => {
  expect(withoutField(fields, ['a', 'b'])).toEqual(rest)
})

test('union is a union', () => {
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
