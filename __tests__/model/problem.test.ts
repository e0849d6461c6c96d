import { expect, test } from '@jest/globals'
import { messageWithDetail } from '../../src/model/problem.js'

test.each([
  ['not ready', undefined, 'not ready'],
  ['not ready', 'no node fits\nAlso: a probe fails', 'not ready: no node fits'],
  ['The rollback failed.', 'web is not restored', 'The rollback failed: web is not restored'],
  ['not ready', 'Also: a probe fails: 503', 'not ready. Also: a probe fails: 503'],
])('the message %j with the detail %j reads %j', (message, detail, line) => {
  expect(messageWithDetail({ message, detail })).toBe(line)
})
