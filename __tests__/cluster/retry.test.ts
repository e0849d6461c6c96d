import { expect, test } from '@jest/globals'
import fc from 'fast-check'
import { ApiError, type RequestFailure } from '../../src/cluster/api-error.js'
import { getBackoffMs, withRetries, type RetryOptions } from '../../src/cluster/retry.js'
import { FakeClock } from '../support/fake-clock.js'

const POLICY = {
  maxRetries: 20,
  retryBaseDelay: 100,
  retryMaxDelay: 30_000,
  retryTimeout: 3e5,
}
const BUSY = { code: 503, message: 'busy' }

/**
 * Retries an operation that fails with each of `failures` in turn and then succeeds. Returns the
 * result or error, the start time of each attempt, and the delays passed to `onRetry`.
 */
async function runWithFailures(
  failures: RequestFailure[],
  options: Partial<RetryOptions> = {},
  contacted = true,
) {
  const clock = (options.clock ?? new FakeClock()) as FakeClock
  const attemptTimes: number[] = []
  const reportedDelays: number[] = []
  async function attempt() {
    const failure = failures[attemptTimes.push(clock.now()) - 1]
    if (failure) throw new ApiError('test', failure, { contacted })
    return 'done'
  }
  const work = withRetries(attempt, {
    policy: POLICY,
    random: () => 0,
    signal: new AbortController().signal,
    onRetry: (_error, delay) => reportedDelays.push(delay),
    ...options,
    clock,
  })
  return { outcome: await clock.run(work).catch((error) => error), attemptTimes, reportedDelays }
}

const repeatFailure = (failure: RequestFailure) => Array<RequestFailure>(100).fill(failure)

test('the delays double, and each is reported', async () => {
  expect(await runWithFailures([BUSY, BUSY, BUSY])).toEqual({
    outcome: 'done',
    attemptTimes: [0, 100, 300, 700],
    reportedDelays: [100, 200, 400],
  })
})

test('retry n waits base × 2ⁿ × [1, 2), and still has jitter at the cap', () => {
  const randomValue = fc.double({ min: 0, max: 0.999, noNaN: true })
  const property = fc.property(fc.nat(2000), randomValue, (n, random) => {
    const delayMs = getBackoffMs(n, POLICY, () => random)
    const minDelayMs = Math.min(100 * 2 ** n, 15_000)
    expect(delayMs).toBeGreaterThanOrEqual(minDelayMs)
    expect(delayMs).toBeLessThan(2 * minDelayMs)
    expect(getBackoffMs(n, POLICY, () => 0.9)).toBeGreaterThan(getBackoffMs(n, POLICY, () => 0.1))
  })
  fc.assert(property, { seed: 1 })
})

test('a permanent error stops the retries immediately, even after transient ones', async () => {
  const { outcome, attemptTimes } = await runWithFailures([BUSY, { code: 403, message: 'no' }])
  expect(outcome).toMatchObject({ reason: 'Forbidden', attempts: 2 })
  expect(attemptTimes).toHaveLength(2)
})

test.each([0, 3])('max-retries %d limits the number of attempts', async (maxRetries) => {
  const { outcome } = await runWithFailures(repeatFailure(BUSY), {
    policy: { ...POLICY, maxRetries },
  })
  expect(outcome).toMatchObject({ reason: 'RetriesExhausted', attempts: maxRetries + 1 })
})

test('the last attempt is made when retry-timeout expires', async () => {
  const { attemptTimes } = await runWithFailures(repeatFailure(BUSY), {
    policy: { ...POLICY, retryTimeout: 1000 },
  })
  expect(attemptTimes).toEqual([0, 100, 300, 700, 1000])
})

test('Retry-After is honoured, even above retry-max-delay', async () => {
  const { attemptTimes } = await runWithFailures([{ code: 429, message: '', retryAfterMs: 60_000 }])
  expect(attemptTimes).toEqual([0, 60_000])
})

test('a Retry-After longer than retry-timeout fails the request immediately', async () => {
  const { outcome, attemptTimes } = await runWithFailures([
    { code: 429, message: '', retryAfterMs: 3_600_000 },
  ])
  expect(outcome.reason).toBe('RetriesExhausted')
  expect(attemptTimes).toEqual([0])
})

test("one class of error does not use up another's retry budget", async () => {
  const unauthorized = { code: 401, message: 'Unauthorized' }
  expect((await runWithFailures([BUSY, BUSY, unauthorized, BUSY])).outcome).toBe('done')
})

test('a 401 is final only if the attempt with renewed credentials gets one too', async () => {
  const unauthorized = { code: 401, message: 'Unauthorized' }
  expect((await runWithFailures([unauthorized, BUSY, unauthorized])).outcome).toBe('done')
  expect((await runWithFailures([BUSY, unauthorized, unauthorized])).outcome.reason).toBe(
    'Unauthorized',
  )
})

test('a cluster that has never responded is retried for 15 s', async () => {
  const { outcome, attemptTimes } = await runWithFailures(
    repeatFailure({ code: 'ECONNREFUSED', message: '' }),
    {},
    false,
  )
  expect(outcome.reason).toBe('ClusterUnreachable')
  expect(attemptTimes.at(-1)).toBe(15_000)
})

test('an error that the caller expects is not retried', async () => {
  expect((await runWithFailures([BUSY], { expects: () => true })).attemptTimes).toEqual([0])
})

test('an abort ends the delay immediately', async () => {
  const clock = new FakeClock()
  const interruption = new AbortController()
  void clock.sleep(150).then(() => interruption.abort(new Error('stop')))
  const { outcome, attemptTimes } = await runWithFailures(repeatFailure(BUSY), {
    clock,
    signal: interruption.signal,
  })
  expect([outcome.message, attemptTimes, clock.now()]).toEqual(['stop', [0, 100], 150])
})
