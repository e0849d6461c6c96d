import { expect, test } from '@jest/globals'
import fc from 'fast-check'
import type { Note } from '../../src/model/problem.js'
import { Redactor } from '../../src/redact/redactor.js'
import { web } from '../report/runs.js'

const seeded = { seed: 1, numRuns: 300 }
const base64 = (text: string) => Buffer.from(text).toString('base64')

function createRedactor(...values: string[]) {
  const redactor = new Redactor()
  for (const value of values) redactor.addSecret(value)
  return redactor
}

function redactContainerLog(redactor: Redactor, text: string) {
  const logs = [{ pod: 'web', container: 'app', previous: false, text }]
  return redactor.redactNote({ message: '', evidence: { events: [], logs } }).evidence?.logs[0].text
}

const secrets = fc
  .oneof(
    fc.string({ minLength: 12, maxLength: 90 }),
    fc.string({ unit: 'grapheme', minLength: 12 }),
  )
  .filter((value) => value.trim().length >= 12)

test.each<[string, (value: string) => string]>([
  ['in plain text', (value) => value],
  ['in base64', base64],
  ['when JSON-escaped', (value) => JSON.stringify(value).slice(1, -1)],
  ['when URL-encoded', encodeURIComponent],
])('a value is redacted %s, whatever text surrounds it', (_, encode) => {
  const around = fc.stringMatching(/^[α-ω ]{0,5}$/)
  fc.assert(
    fc.property(secrets, around, around, (value, before, after) => {
      expect(createRedactor(value).redactText(`<${before}${encode(value)}${after}>`)).toMatch(
        /^<[α-ω ]*\*\*\*[α-ω ]*>$/,
      )
    }),
    seeded,
  )
})

test('a value is redacted at any alignment inside longer base64', () => {
  fc.assert(
    fc.property(secrets, fc.string(), fc.string(), (value, before, after) => {
      const redacted = createRedactor(value).redactText(base64(before + value + after))
      expect(redacted.length).toBeLessThanOrEqual(base64(before + after).length + '***'.length + 6)
    }),
    seeded,
  )
})

const dockerConfig = JSON.stringify({ auths: { 'ghcr.io': { auth: base64('ci:pull-me-now') } } })

test.each([
  [
    'one line of a private key',
    '-----BEGIN-----\nMIIEvQIBADANBg\nkqhkiG9w0BAQEF\n',
    'bad line kqhkiG9w0BAQEF',
    'bad line ***',
  ],
  ['a value that was stored with a trailing newline', 'hunter2\n', 'tried hunter2.', 'tried ***.'],
  [
    "a URL's password",
    'postgres://app:p%40ss-word@db/shop',
    'app, p@ss-word at db',
    'app, *** at db',
  ],
  [
    'a password in a connection string',
    'Server=db;Password=tiger-lily;',
    'no tiger-lily',
    'no ***',
  ],
  ['a password in JSON', '{"db":{"password":"a \\"b\\" c"}}', 'no a "b" c', 'no ***'],
  [
    'the auth field of a .dockerconfigjson',
    dockerConfig,
    `Basic ${base64('ci:pull-me-now')}`,
    'Basic ***',
  ],
  ['the password in a .dockerconfigjson', dockerConfig, 'ghcr.io: pull-me-now', 'ghcr.io: ***'],
  ['a form-encoded value', "it's a secret", 'q=it%27s+a+secret', 'q=***'],
  ["a value escaped by Go's JSON encoder", 'fish&chips', '"fish\\u0026chips"', '"***"'],
  ['a value split by a colour code', 'correct-horse', 'correct\x1b[31m-horse', '***'],
  ['a value split by an invisible character', 'correct-horse', 'correct\u200b-horse', '***'],
])('redacts %s', (_, value, text, expected) => {
  expect(createRedactor(value).redactText(text)).toBe(expected)
})

test('overlapping values are both redacted completely', () => {
  expect(createRedactor('abcdefgh12', 'gh12345678').redactText('abcdefgh12345678!')).toBe('***!')
})

test.each([
  ['true', 'debug is true', 'debug is true', 'debug is true'],
  ['1', '1 of 1 ready', '1 of 1 ready', '1 of 1 ready'],
  ['', 'a b', 'a b', 'a b'],
  ['x9z', 'pw=x9z ax9z', 'pw=x9z ax9z', 'pw=*** ax9z'],
  ['4711', 'pin 4711, id 147110', 'pin ***, id 147110', 'pin ***, id 1***0'],
  ['secret', 'secret not found', 'secret not found', '*** not found'],
  ['{\n  "a": [\n  ]\n}', '{ [ ] }', '{ [ ] }', '{ [ ] }'],
])(
  'the short value %j in %j: a message shows %j, and a container log shows %j',
  (value, text, message, log) => {
    expect(createRedactor(value).redactText(text)).toBe(message)
    expect(redactContainerLog(createRedactor(value), text)).toBe(log)
  },
)

test('all free text is redacted, and names, codes, positions and chains are not', () => {
  const noteWith = (word: string): Note => ({
    message: word,
    detail: word,
    next: word,
    evidence: {
      terminationMessage: word,
      events: [{ object: 'CrashLoop', reason: 'CrashLoop', message: word, count: 1 }],
      logs: [{ pod: 'CrashLoop', container: 'CrashLoop', previous: false, text: word }],
    },
    reason: 'CrashLoop',
    object: web,
    position: { file: 'CrashLoop' },
    chain: ['CrashLoop'],
  })
  expect(createRedactor('CrashLoop').redactNote(noteWith('CrashLoop'))).toEqual(noteWith('***'))
})

test("an object's namespace stays in a message even if a Secret has the same value", () => {
  expect(createRedactor('shop').redactNote({ object: web, message: 'in shop' }).message).toBe(
    'in shop',
  )
})

test('redacts one value among thousands, and a truncated copy of a long value', () => {
  const values = Array.from({ length: 3000 }, (_, index) => `same-opening-${index}-end`)
  const large = values.join('/').replaceAll('same', 'large')
  const redactor = createRedactor(...values, large)
  expect(redactor.redactText('a same-opening-2999-end b same-opening-3000-end')).toBe(
    'a *** b same-opening-3000-end',
  )
  expect(redactor.redactText(`${large.slice(0, 640)} (cut)`)).toBe('*** (cut)')
})

test('listeners are notified once per credential, and never for a Secret value', () => {
  const redactor = new Redactor()
  const notified: string[] = []
  redactor.onCredential((credential) => notified.push(credential))
  redactor.addSecret('only-in-a-secret')
  redactor.addSecret('a-bearer-token')
  redactor.addCredential('a-bearer-token')
  redactor.addCredential('a-bearer-token')
  expect(notified).toEqual(['a-bearer-token'])
  expect(redactor.redactText('Bearer a-bearer-token')).toBe('Bearer ***')
})
