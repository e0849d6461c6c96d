import { expect, test } from '@jest/globals'
import { isQuantity, isSameQuantity } from '../../src/model/quantity.js'

test.each<[unknown, unknown, boolean]>([
  ['1000m', 1, true],
  ['0.5Gi', '512Mi', true],
  [0.07, '70m', true],
  ['1e3', '1k', true],
  ['1E', '1e18', true],
  ['100u', '1m', true],
  ['512M', '512Mi', false],
  ['1 GB', '1 GB', false],
  [undefined, 0, false],
])('%p and %p are the same quantity: %s', (a, b, expected) => {
  expect(isSameQuantity(a, b)).toBe(expected)
})

test.each<[unknown, boolean]>([
  ['500m', true],
  [2, true],
  ['1e-3', true],
  ['1Ki', true],
  ['1K', false],
  ['1GB', false],
  ['1e3m', false],
  ['', false],
])('%p is a quantity: %s', (value, expected) => {
  expect(isQuantity(value)).toBe(expected)
})
