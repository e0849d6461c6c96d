import { expect, test } from '@jest/globals'
import { JOBS } from '../../../src/cluster/resource.js'
import { keepExtending } from '../../../src/executor/candidates/expiry.js'
import { digNumber } from '../../../src/model/json.js'
import type { LiveObject } from '../../../src/model/object.js'
import { FakeClock } from '../../support/fake-clock.js'

/** Extends a Job that was created at time 0, and records each deadline, in seconds. */
function startExtending(isOutage: (seconds: number) => boolean = () => false) {
  const clock = new FakeClock()
  const run = new AbortController()
  const deadlines: (number | undefined)[] = []
  const patch = async (_ref: unknown, body: object) => {
    if (isOutage(clock.now() / 1000)) throw new Error('connection refused')
    deadlines.push(digNumber(body, 'spec', 'activeDeadlineSeconds'))
    return body as LiveObject
  }
  const job = { resource: JOBS, namespace: 'shop', name: 'expiry' }
  const done = keepExtending({ api: { patch, signal: run.signal }, clock }, job, 0)
  return { clock, run, deadlines, done }
}

test('the deadline stays 90 s ahead, and is no longer extended once the run has ended', async () => {
  const { clock, run, deadlines, done } = startExtending()

  await clock.advance(35_000)
  run.abort()
  await clock.advance(60_000)

  await done
  expect(deadlines).toEqual([100, 110, 120])
})

test('an outage of a minute does not let the canary expire', async () => {
  const { clock, deadlines } = startExtending((seconds) => seconds > 10 && seconds <= 70)

  await clock.advance(80_000)

  expect(deadlines).toEqual([100, 170])
})
