import { expect, test } from '@jest/globals'
import { suggest } from '../../src/model/suggest.js'

test.each([
  ['namspace', 'namespace'],
  ['NAMESPACE', 'namespace'],
  ['image', 'images'],
  ['progress', 'progress-deadline'],
  ['retry', undefined],
  ['x', undefined],
  ['replicas', undefined],
])('for %s, suggests %s', (typed, expected) => {
  const choices = [
    'image-pull-secrets',
    'images',
    'namespace',
    'progress-deadline',
    'retry-timeout',
    'retry-max-delay',
  ]
  expect(suggest(typed, choices)).toBe(expected)
})
