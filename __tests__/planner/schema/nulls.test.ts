import { expect, test } from '@jest/globals'
import { withoutDisallowedNulls, withoutNulls } from '../../../src/planner/schema/nulls.js'
import { liveObject } from '../../support/objects.js'

test.each<[string, object, object]>([
  ['a field', { limits: { cpu: null, memory: '1Gi' } }, { limits: { memory: '1Gi' } }],
  ['a field of a list item', { env: [{ name: 'A', value: null }] }, { env: [{ name: 'A' }] }],
  ['a whole map of labels', { metadata: { labels: null } }, { metadata: {} }],
  ['one label', { metadata: { labels: { a: null } } }, { metadata: { labels: { a: '' } } }],
  ['a list item', { args: ['a', null] }, { args: ['a', null] }],
])('in a built-in object, a null for %s', (_, written, sent) => {
  expect(withoutNulls(written)).toEqual(sent)
})

const TEXT = { type: 'string' }

test.each<[string, object | undefined, object, object]>([
  ['a typed field', { properties: { a: TEXT } }, { a: null }, {}],
  [
    'a nullable field',
    { properties: { a: { ...TEXT, nullable: true } } },
    { a: null },
    { a: null },
  ],
  ['a key of a typed map', { additionalProperties: TEXT }, { a: null, b: '' }, { b: '' }],
  [
    'a field of a list item',
    { properties: { l: { items: { properties: { a: TEXT } } } } },
    { l: [{ a: null }] },
    { l: [{}] },
  ],
  [
    'free-form values',
    { 'x-kubernetes-preserve-unknown-fields': true },
    { a: null, b: { c: null } },
    { a: null, b: { c: null } },
  ],
  [
    'a typed field among free-form ones',
    { 'x-kubernetes-preserve-unknown-fields': true, properties: { a: TEXT } },
    { a: null },
    {},
  ],
  ['a field whose schema is unknown', undefined, { a: null }, { a: null }],
])('in a custom resource, a null for %s', (_, specSchema, written, sent) => {
  const schema = specSchema && { properties: { spec: specSchema } }
  expect(withoutDisallowedNulls(liveObject('Widget', { spec: written }), schema).spec).toEqual(sent)
})
