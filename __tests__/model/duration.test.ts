import { expect, test } from '@jest/globals'
import fc from 'fast-check'
import { durationHint, formatDuration, parseDuration } from '../../src/model/duration.js'

const FIXED_SEED = { seed: 1, numRuns: 2000 }

test.each([
  ['0', 0],
  ['0s', 0],
  ['90s', 90_000],
  ['1h30m', 5_400_000],
  ['30m1h', 5_400_000],
  ['1s1s', 2000],
  ['1.5h', 5_400_000],
  ['.5s', 500],
  ['5.s', 5000],
  ['007ms', 7],
  ['1m1ms', 60_001],
  ['1000us', 1],
  ['1000\u00b5s', 1],
  ['1000\u03bcs', 1],
  ['1000000ns', 1],
])('parses %s as %d ms', (text, milliseconds) => {
  expect(parseDuration(text)).toBe(milliseconds)
})

test.each([
  ...['', '5', '00', '0.0', 's', '.s', '1h30', '1d', '5M', '1e3s', '1_000s', '1..5s', '1,5s'],
  ...[' 5s', '5s ', '5 s', '5s\n', '1h 30m', '5m junk', '5min', '1h-5m', '-5s', '５s'],
  `${'9'.repeat(400)}s`,
])('rejects %j', (text) => {
  expect(parseDuration(text)).toBeUndefined()
})

/**
 * A reference parser that follows Go's time.ParseDuration, without the sign. It reads a number, and
 * takes everything up to the next number as the unit.
 */
function parseLikeGo(text: string) {
  const units = new Map(Object.entries({ ns: 1e-6, us: 1e-3, ms: 1, s: 1e3, m: 6e4, h: 3.6e6 }))
  if (text === '0') return 0
  let total = 0
  let rest = text
  do {
    const [term = '', number = '', unit = ''] = /^(\d*\.?\d*)([^\d.]*)/.exec(rest) ?? []
    const unitMs = units.get(unit)
    if (!/\d/.test(number) || !unitMs) return undefined
    total += Number(number) * unitMs
    rest = rest.slice(term.length)
  } while (rest)
  return total
}

test("agrees with Go's grammar on unsigned text", () => {
  const piece = fc.constantFrom(
    '0',
    '1',
    '25',
    '.',
    '1s',
    '3m',
    'h',
    'm',
    's',
    'ms',
    'n',
    'u',
    ' ',
    'e',
  )
  fc.assert(
    fc.property(fc.string({ unit: piece, maxLength: 6 }), (text) => {
      expect(parseDuration(text)).toBe(parseLikeGo(text))
    }),
    FIXED_SEED,
  )
})

test.each([
  [0, '0ms'],
  [250, '250ms'],
  [1000, '1s'],
  [4240, '4.2s'],
  [9999, '10s'],
  [59_600, '1m'],
  [3_601_000, '1h1s'],
  [90_000_000, '25h'],
])('formats %d ms as %s', (milliseconds, text) => {
  expect(formatDuration(milliseconds)).toBe(text)
})

test('a formatted duration parses back to the same value, apart from rounding', () => {
  fc.assert(
    fc.property(fc.oneof(fc.nat(20_000), fc.nat()), (milliseconds) => {
      const error = Math.abs(parseDuration(formatDuration(milliseconds))! - milliseconds)
      expect(error).toBeLessThanOrEqual(Math.min(500, milliseconds * 0.051))
    }),
    FIXED_SEED,
  )
})

test.each([
  ['300', '300s for seconds, or 300m'],
  ['1.5', '1.5s for seconds'],
  ['soon', 'such as 90s'],
])('explains how to fix the invalid duration %s', (text, hint) => {
  expect(durationHint(text)).toContain(hint)
})
