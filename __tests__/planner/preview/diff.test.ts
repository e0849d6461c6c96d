import { expect, test } from '@jest/globals'
import fc from 'fast-check'
import * as diff from '../../../src/planner/preview/diff.js'
import type { KubeObject } from '../../../src/model/object.js'
import { Redactor } from '../../../src/redact/redactor.js'

function diffOf(before?: KubeObject, after?: KubeObject, secrets: string[] = []): string {
  const redactor = new Redactor()
  for (const secret of secrets) redactor.addSecret(secret)
  return diff.diffOf(before, after, redactor)
}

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
  const shown = diffOf(lines('a'), lines('b')).split('\n')
  expect(shown.slice(399)).toEqual(['-    a397', ' … and 4608 more lines'])
})

test('a secret in another object is redacted, however YAML would have quoted it', () => {
  const secrets = fc
    .oneof(fc.string({ minLength: 8 }), fc.string({ unit: 'binary-ascii', minLength: 8 }))
    .filter((value) => value.trim() === value)
  const property = fc.property(secrets, (secret) => {
    expect(diffOf(undefined, config({ a: secret, b: `<${secret}>` }), [secret])).toBe(
      '+data:\n+  a: ***\n+  b: <***>\n+metadata:\n+  name: a',
    )
  })
  fc.assert(property, { seed: 1 })
})

test('a line on which only a secret changes is shown as changed', () => {
  const file = (password: string) => config({ file: `a=${password}\nb=same-as-before\n` })
  const secrets = ["it's-the-old-one", "it's-the-new-one", 'same-as-before']
  expect(diffOf(file(secrets[0]), file(secrets[1]), secrets).split('\n').slice(3, 6)).toEqual([
    '-    a=***',
    '+    a=***',
    '     b=***',
  ])
})

test('a change of line endings alone is shown', () => {
  expect(diffOf(config({ a: 'b\n' }), config({ a: 'b\r\n' }), ['correct-horse'])).toContain(
    '+  a: "b\\r\\n"',
  )
})

test('of a large new object, only the strings that can be shown are redacted', () => {
  const redactor = new Redactor()
  redactor.addSecret('correct-horse')
  const redacted: string[] = []
  const redactText: Redactor['redactText'] = (text, mask) => {
    redacted.push(text)
    return redactor.redactText(text, mask)
  }
  // The keys are in the opposite order to the one in which they are shown.
  const entries = Array.from({ length: 2000 }, (_, n) => [`k${9999 - n}`, `correct-horse ${n}`])
  const shown = diff.diffOf(undefined, config(Object.fromEntries(entries)), { redactText })
  expect(shown).not.toContain('horse')
  expect(shown.split('\n').slice(399)).toEqual(['+  k8398: *** 1601', ' … and 1603 more lines'])
  expect(redacted).toHaveLength(400)
})

test('a change at the end of a long line is brought into view', () => {
  const start = `${'a'.repeat(100)}${'b'.repeat(5000)}`
  const lines = diffOf(config({ k: `${start}-old` }), config({ k: `${start}-new` })).split('\n')
  const shortened = `  k: ${'a'.repeat(54)}…${'b'.repeat(59)}`
  expect(lines.slice(2, 4)).toEqual([`-${shortened}-old`, `+${shortened}-new`])
})

test('shortening a line splits neither a mask nor a character', () => {
  for (const padding of ['', 'x', 'xx', 'xxx', 'xxxx']) {
    const text = (end: string) => `${padding}${'correct-horse😀'.repeat(100)}${padding}${end}`
    const shown = diffOf(config({ k: text('1') }), config({ k: text('2') }), ['correct-horse'])
    expect(shown).toMatch(/^\+.*….*2"?$/m)
    expect(shown).not.toMatch(/[\uE000\uE001]|\p{Surrogate}|horse/u)
  }
})
