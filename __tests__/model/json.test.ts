import { expect, test } from '@jest/globals'
import fc from 'fast-check'
import { dig, digList, digMap, digNumber, digString, isMap } from '../../src/model/json.js'

const value = { list: [{ text: 'a' }], zero: 0, nothing: null }

test.each([
  [['list', 0, 'text'], 'a'],
  [['zero'], 0],
  [['nothing'], null],
  [['nothing', 'deeper'], undefined],
  [['list', 1, 'text'], undefined],
  [['list', 0, 'text', 0], undefined],
  [['constructor'], undefined],
  [['__proto__'], undefined],
])('the value at %j is %j', (path, expected) => {
  expect(dig(value, ...path)).toBe(expected)
})

test('returns a value of the expected type unchanged', () => {
  expect(digString(value, 'list', 0, 'text')).toBe('a')
  expect(digNumber(value, 'zero')).toBe(0)
  expect(digList(value, 'list')).toBe(value.list)
  expect(digMap(value)).toBe(value)
})

test('returns the declared type for any JSON and any path', () => {
  const path = fc.array(fc.constantFrom('', 'a', 'toString', 0, 1), { maxLength: 2 })
  fc.assert(
    fc.property(fc.jsonValue(), path, (json, path) => {
      expect(typeof (digString(json, ...path) ?? '')).toBe('string')
      expect(typeof (digNumber(json, ...path) ?? 0)).toBe('number')
      expect(Array.isArray(digList(json, ...path))).toBe(true)
      expect(isMap(digMap(json, ...path))).toBe(true)
    }),
    { seed: 1, numRuns: 300 },
  )
})
