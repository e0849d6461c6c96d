import { expect, test } from '@jest/globals'
import fc from 'fast-check'
import { ApiError, type Failure } from '../../src/cluster/api-error.js'
import { backOff, withRetries, type Retrying } from '../../src/cluster/retry.js'
import { FakeClock } from '../support/fake-clock.js'

const DEFAULTS = {
  maxReattempts: 20,
  retryBaseDelay: 100,
  retryMaxDelay: 30_000,
  retryTimeout: 3e5,
}
const BUSY = { code: 503, message: 'busy' }

/** Fails with each of `failures` in turn, then works. Gives the outcome and when each try began. */
async function retrying(failures: Failure[], options: Partial<Retrying> = {}, contacted = true) {
  const clock = (options.clock ?? new FakeClock()) as FakeClock
  const times: number[] = []
  const announced: number[] = []
  async function attempt() {
    const failure = failures[times.push(clock.now()) - 1]
    if (failure) throw new ApiError('try', failure, { contacted })
    return 'done'
  }
  const work = withRetries(attempt, {
    policy: DEFAULTS,
    random: () => 0,
    signal: new AbortController().signal,
    onRetry: (_error, delay) => announced.push(delay),
    ...options,
    clock,
  })
  return { outcome: await clock.run(work).catch((error) => error), times, announced }
}

const always = (failure: Failure) => Array<Failure>(100).fill(failure)

test('the waits double, and each is announced', async () => {
  expect(await retrying([BUSY, BUSY, BUSY])).toEqual({
    outcome: 'done',
    times: [0, 100, 300, 700],
    announced: [100, 200, 400],
  })
})

test('retry n waits base × 2ⁿ × [1, 2), and is still jittered within the cap', () => {
  const chance = fc.double({ min: 0, max: 0.999, noNaN: true })
  const property = fc.property(fc.nat(2000), chance, (n, random) => {
    const wait = backOff(n, DEFAULTS, () => random)
    const least = Math.min(100 * 2 ** n, 15_000)
    expect(wait).toBeGreaterThanOrEqual(least)
    expect(wait).toBeLessThan(2 * least)
    expect(backOff(n, DEFAULTS, () => 0.9)).toBeGreaterThan(backOff(n, DEFAULTS, () => 0.1))
  })
  fc.assert(property, { seed: 1 })
})

test('a permanent error ends it at once, even after transient ones', async () => {
  const { outcome, times } = await retrying([BUSY, { code: 403, message: 'no' }])
  expect(outcome).toMatchObject({ reason: 'Forbidden', attempts: 2 })
  expect(times).toHaveLength(2)
})

test.each([0, 3])('max-retries %d bounds the tries', async (maxRetries) => {
  const { outcome } = await retrying(always(BUSY), { policy: { ...DEFAULTS, maxRetries } })
  expect(outcome).toMatchObject({ reason: 'RetriesExhausted', attempts: maxRetries + 1 })
})

test('the last try is made as retry-timeout ends', async () => {
  const { times } = await retrying(always(BUSY), { policy: { ...DEFAULTS, retryTimeout: 1000 } })
  expect(times).toEqual([0, 100, 300, 700, 1000])
})

test('Retry-After is obeyed, even above the cap', async () => {
  const { times } = await retrying([{ code: 429, message: '', retryAfter: 60_000 }])
  expect(times).toEqual([0, 60_000])
})

test('a Retry-After beyond retry-timeout is not waited for', async () => {
  const { outcome, times } = await retrying([{ code: 429, message: '', retryAfter: 3_600_000 }])
  expect(outcome.reason).toBe('RetriesExhausted')
  expect(times).toEqual([0])
})

test("one class of error does not spend another's budget", async () => {
  const stale = { code: 401, message: 'Unauthorized' }
  expect((await retrying([BUSY, BUSY, stale, BUSY])).outcome).toBe('done')
  expect((await retrying([stale, BUSY, stale])).outcome.reason).toBe('Unauthorized')
})

test('a cluster that has never answered gets 15 s', async () => {
  const { outcome, times } = await retrying(
    always({ code: 'ECONNREFUSED', message: '' }),
    {},
    false,
  )
  expect(outcome.reason).toBe('ClusterUnreachable')
  expect(times.at(-1)).toBe(15_000)
})

test('an error that the caller expects is not retried', async () => {
  expect((await retrying([BUSY], { expects: () => true })).times).toEqual([0])
})

test('an abort ends a wait at once', async () => {
  const clock = new FakeClock()
  const interruption = new AbortController()
  void clock.sleep(150).then(() => interruption.abort(new Error('stop')))
  const { outcome, times } = await retrying(always(BUSY), { clock, signal: interruption.signal })
  expect([outcome.message, times, clock.now()]).toEqual(['stop', [0, 100], 150])
})
