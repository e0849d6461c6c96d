import { expect, test } from '@jest/globals'
import { pluralize, formatList } from '../../src/model/text.js'

test('uses the singular only for a count of 1', () => {
  expect([0, 1, 2].map((count) => pluralize(count, 'error'))).toEqual([
    '0 errors',
    '1 error',
    '2 errors',
  ])
  expect(pluralize(2, 'retry', 'retries')).toBe('2 retries')
})

test.each([
  [[], ''],
  [['a', 'b'], 'a, b'],
  [['a', 'b', 'c', 'd'], 'a, b and 2 more'],
])('formats the list %j as %j', (items, text) => {
  expect(formatList(items, 2)).toBe(text)
})
