import { expect, test } from '@jest/globals'
import { describeReportingError } from '../../src/model/crash.js'

test.each<[string, unknown]>([
  ['its message', new TypeError('cannot read correct-horse')],
  ['a line that looks like a frame', new Error('failed\n    at correct-horse')],
  ['its cause', new Error('failed', { cause: 'correct-horse' })],
  ['a message that was replaced', Object.assign(new Error('correct-horse'), { message: 'other' })],
  ['a thrown string', 'correct-horse'],
])('an error in the reporting code does not show a secret in %s', (_, error) => {
  expect(describeReportingError(error)).not.toContain('correct-horse')
})

test('an error in the reporting code shows its type and where it was thrown', () => {
  expect(describeReportingError(new TypeError('failed'))).toMatch(
    /\nTypeError\n {4}at .*crash\.test\.ts/,
  )
})
