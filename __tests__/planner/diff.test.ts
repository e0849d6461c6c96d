import { expect, test } from '@jest/globals'
import fc from 'fast-check'
import { diffOf } from '../../src/planner/diff.js'
import type { KubeObject } from '../../src/model/object.js'

function object(kind: string, fields: object, metadata: object = {}): KubeObject {
  return { apiVersion: 'v1', kind, metadata: { name: 'a', ...metadata }, ...fields }
}

const config = (data: object, metadata?: object) => object('ConfigMap', { data }, metadata)

test('a change is shown with its context, and multi-line text is compared line by line', () => {
  expect(diffOf(config({ file: 'a\nb\n' }), config({ file: 'a\nc\n' })).split('\n')).toEqual([
    '@@ -1,6 +1,6 @@',
    ' data:',
    '   file: |',
    '     a',
    '-    b',
    '+    c',
    ' metadata:',
    '   name: a',
  ])
})

test('a created or deleted object is shown in full', () => {
  expect(diffOf(undefined, config({ a: 'b' }))).toBe('+data:\n+  a: b\n+metadata:\n+  name: a')
  expect(diffOf(config({ a: 'b' }), undefined)).toBe('-data:\n-  a: b\n-metadata:\n-  name: a')
})

test('server metadata, stamps, status and the order of keys are ignored', () => {
  const annotations = { 'stamp.kube-rollout/commit': 'a', 'deployment.kubernetes.io/revision': '2' }
  const serverMetadata = {
    uid: 'u',
    resourceVersion: '1',
    generation: 2,
    managedFields: [],
    annotations,
  }
  const live = { ...config({ b: '2', a: '1' }, serverMetadata), status: { ready: true } }
  expect(diffOf(live, config({ a: '1', b: '2' }))).toBe('')
})

test('a Secret shows which keys change', () => {
  const before = object('Secret', { data: { changed: 'MQ==', gone: 'Mg==', same: 'Mw==' } })
  const after = object('Secret', { data: { added: 'NA==', changed: 'NQ==', same: 'Mw==' } })
  expect(diffOf(before, after).split('\n').slice(2, -2)).toEqual([
    '-  changed: (old value, hidden)',
    '-  gone: (old value, hidden)',
    '+  added: (new value, hidden)',
    '+  changed: (new value, hidden)',
    '   same: (hidden)',
  ])
  expect(before.data).toMatchObject({ changed: 'MQ==' })
})

test("a Secret's diff is the same for any values, in data, stringData and annotations", () => {
  const secret = (value: string) =>
    object(
      'Secret',
      { data: { a: value }, stringData: { b: value } },
      { annotations: { c: value } },
    )
  const diffs = (old: string, next: string) => [
    diffOf(secret(old), secret(next)),
    diffOf(undefined, secret(next)),
    diffOf(secret(old), undefined),
  ]
  const property = fc.property(fc.string(), fc.string(), (old, next) => {
    fc.pre(old !== next)
    expect(diffs(old, next)).toEqual(diffs('1', '2'))
  })
  fc.assert(property, { seed: 1 })
})

test('binary data is named, and not printed', () => {
  const logo = (value: string) => object('ConfigMap', { binaryData: { logo: value } })
  expect(diffOf(logo('AAAA'), logo('BBBB'))).toContain('+  logo: (new value, binary)')
})

test('a long diff is cut and counts the omitted lines, even if every line differs', () => {
  const lines = (word: string) =>
    config({ file: Array.from({ length: 2500 }, (_, index) => word + index).join('\n') })
  const diff = diffOf(lines('a'), lines('b')).split('\n')
  expect(diff.slice(399)).toEqual(['-    a397', ' … and 4608 more lines'])
})
