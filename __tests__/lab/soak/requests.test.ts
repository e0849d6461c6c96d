import { expect, test } from '@jest/globals'
import { findFailedRequests } from '../../../lab/soak/oracle/requests.mjs'

const COMMANDS = [
  { version: { id: 'v1' }, strategy: 'rolling' },
  { version: { id: 'v2', flaw: 'failing check' }, strategy: 'rolling' },
  { version: { id: 'v3', flaw: 'failing check' }, strategy: 'canary' },
  { mode: 'rollback' },
]
const OUTAGES = [{ from: 100, to: 200 }]

test.each([
  ['a refused connection', { status: 599, error: 'ECONNREFUSED', sentAt: 99 }, '599 ECONNREFUSED'],
  ['a gateway error', { status: 502, error: 'Bad Gateway', sentAt: 201 }, '502 Bad Gateway'],
  ['an error from a healthy version', { status: 500, version: 'v1', sentAt: 0 }, '500 v1'],
  ['an error from a broken canary', { status: 500, version: 'v3', sentAt: 0 }, '500 v3'],
  ['the same during an outage', { status: 500, version: 'v3', sentAt: 150 }, '500 v3'],
])('counts %s', (_, failure, answer) => {
  expect(findFailedRequests([failure, failure], COMMANDS, OUTAGES)).toEqual([
    { kind: 'failed requests', message: `2 requests failed: ${answer}` },
  ])
})

test.each([
  ['an error from a broken rolling update', { status: 500, version: 'v2', sentAt: 0 }],
  ['a refused connection during an outage', { status: 599, sentAt: 150 }],
])('excuses %s', (_, failure) => {
  expect(findFailedRequests([failure], COMMANDS, OUTAGES)).toEqual([])
})
