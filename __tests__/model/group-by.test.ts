import { expect, test } from '@jest/globals'
import { groupBy } from '../../src/model/group-by.js'

test('puts each item in all of its groups, in order', () => {
  const groups = groupBy(['ab', '', 'b'], (word) => [...word])
  expect(Object.fromEntries(groups)).toEqual({ a: ['ab'], b: ['ab', 'b'] })
})
