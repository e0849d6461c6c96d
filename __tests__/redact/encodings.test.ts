import { expect, test } from '@jest/globals'
import fc from 'fast-check'
import { Redactor } from '../../src/redact/redactor.js'
import { BYTE_ENCODERS, chain, type Encoder, TEXT_ENCODERS } from './encoders.js'

const seeded = { seed: 1, numRuns: 30 }

const hardCharacters = fc.constantFrom(...'\'"\\\0\n\t\r\x1b %+&;#:$<>/=é\u00a0\u2028😀aZ09nxu')
const textValues = fc
  .oneof(
    fc.string({ minLength: 8, maxLength: 120, size: 'max' }),
    fc.string({ unit: 'grapheme', minLength: 8 }),
    fc.string({ unit: hardCharacters, minLength: 8, maxLength: 60, size: 'max' }),
  )
  .filter((value) => value.replace(/\s/g, '').length >= 8)
  .map((value) => Buffer.from(value))
const binaryValues = fc
  .noBias(fc.uint8Array({ minLength: 8, maxLength: 200, size: 'max' }))
  .map((bytes) => Buffer.from(bytes))
const allValues = fc.oneof(textValues, binaryValues)

function redact(value: Buffer, text: string): string {
  const redactor = new Redactor()
  redactor.addSecret(value.toString('base64'), 'base64')
  return redactor.redactText(text)
}

function countLettersAndDigits(text: string): number {
  return text.match(/[\p{L}\p{N}]/gu)?.length ?? 0
}

/** What is left may be only what the encoder writes around any value, and `slack` more characters. */
function expectRedacted(value: Buffer, encode: Encoder, slack = 0): void {
  const redacted = redact(value, `got « ${encode(value)} » instead`)
  const [, left = ''] = /^got « ([^]*\*\*\*[^]*) » instead$/.exec(redacted) ?? [0, encode(value)]
  // A YAML block can have a digit that gives its indentation.
  const count = countLettersAndDigits(left.replace(/[|>]\d/, ''))
  const allowed = countLettersAndDigits(encode(Buffer.alloc(0))) + slack
  expect({ redacted, excess: Math.max(0, count - allowed) }).toEqual({ redacted, excess: 0 })
  expect(redacted).toContain('***')
}

test.each(Object.entries(BYTE_ENCODERS))('any bytes are redacted in %s', (name, encode) => {
  // The last line of a dump is hidden whole, with the rest of the sentence.
  const encodeLine: Encoder = (value) => encode(value) + (/xxd|dump/.test(name) ? '\n' : '')
  fc.assert(
    fc.property(allValues, (value) => expectRedacted(value, encodeLine)),
    seeded,
  )
})

test.each(Object.entries(TEXT_ENCODERS))('any text is redacted in %s', (_, encode) => {
  fc.assert(
    fc.property(textValues, (value) => expectRedacted(value, encode)),
    seeded,
  )
})

test.each(
  [
    ['Go JSON', 'Go %q'],
    ['Go %q', 'Go JSON'],
    ['Go %q', 'Go %q', 'JavaScript JSON'],
    ['JavaScript JSON', 'JavaScript JSON', 'JavaScript JSON', 'JavaScript JSON'],
    ['Python repr', 'Python JSON'],
    ['POSIX single quotes', 'Go JSON'],
    ['JavaScript JSON', 'POSIX single quotes'],
    ['YAML single-quoted', 'Go %q'],
    ['URL', 'URL'],
    ['Go JSON', 'HTML with names'],
    ['base64', 'URL'],
    ['base64', 'base64'],
    ['base64 wrapped at 76', 'Go %q'],
    ['base64', 'PHP JSON'],
    ['Go JSON', 'base64url'],
    ['Go %v of bytes', 'Go JSON'],
    ['JavaScript JSON', 'Go %v of bytes'],
  ].map((names) => [names.join(', then '), chain(...names)] as const),
)('any text is redacted in %s', (_, encode) => {
  fc.assert(
    // An outer encoder writes the inner one's quotes and padding with letters and digits.
    fc.property(textValues, (value) => expectRedacted(value, encode, 6)),
    seeded,
  )
})

test.each(['base64', 'base64url', 'base64 wrapped at 76', 'hex'])(
  'bytes are redacted at any alignment inside longer %s',
  (name) => {
    const around = fc.uint8Array({ maxLength: 80, size: 'max' })
    fc.assert(
      fc.property(allValues, around, around, (value, before, after) => {
        const encode: Encoder = (bytes) =>
          BYTE_ENCODERS[name](Buffer.concat([before, bytes, after]))
        const redacted = redact(value, encode(value)).replace(/\s/g, '')
        expect(redacted.length).toBeLessThanOrEqual(encode(Buffer.alloc(0)).length + '***=='.length)
      }),
      seeded,
    )
  },
)

test.each(['plain text', 'Go JSON'])(
  'a binary key is redacted when it is printed as %s',
  (name) => {
    const keys = fc.noBias(fc.uint8Array({ minLength: 32, maxLength: 200, size: 'max' }))
    fc.assert(
      fc.property(keys, (key) => {
        const redacted = redact(Buffer.from(key), TEXT_ENCODERS[name](Buffer.from(key)))
        // Control characters at the very ends of the key can be left.
        expect(redacted.replace(/\\(u....|[bfnrt])/g, '')).not.toMatch(/(\w.*){3}/s)
      }),
      seeded,
    )
  },
)

test.each(["it's", 'a"b\\c', 'p&ss', 'pä55', 'pin\0\x01'])(
  'the short value %j is redacted in each encoding',
  (text) => {
    const encoders = Object.entries({ ...BYTE_ENCODERS, ...TEXT_ENCODERS })
    const missed = encoders.filter(([, encode]) => {
      const value = Buffer.from(text)
      return !redact(value, `got ${encode(value)} instead`).includes('***')
    })
    expect(missed.map(([name]) => name)).toEqual([])
  },
)

test('a large binary value is redacted whole, and in the last lines of its base64', () => {
  const [bytes] = fc.sample(fc.noBias(fc.uint8Array({ minLength: 140_000, maxLength: 140_000 })), {
    seed: 1,
    numRuns: 1,
  })
  const value = Buffer.from(bytes)
  const lines = BYTE_ENCODERS['base64 wrapped at 76'](value).split('\n')
  expect(redact(value, lines.join('\n'))).toBe('***')
  expect(redact(value, lines.slice(-40).join('\n'))).toMatch(/^.{0,20}\*\*\*$/)
})
