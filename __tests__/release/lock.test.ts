// The lock's timing rules. e2e/release-lock.test.ts tests its Secret on a real API server.
import { expect, test } from '@jest/globals'
import { ApiError } from '../../src/cluster/api-error.js'
import { EventStream } from '../../src/events/event-stream.js'
import { unlessAborted, withTimeLimit } from '../../src/model/abort.js'
import { type Problem, ProblemError } from '../../src/model/problem.js'
import { ReleaseLock } from '../../src/release/lock.js'
import { describeRun, parseLockState, UNLOCKED } from '../../src/release/lock-state.js'
import type { LockStore } from '../../src/release/lock-store.js'
import { FakeClock } from '../support/fake-clock.js'

const SECOND = 1000

/** Runs that share a lock in memory. A run's requests hang while it is not `reachable`. */
function setUp() {
  const clock = new FakeClock()
  const shared = { state: UNLOCKED, writtenAt: 0 }

  function start(id: string) {
    const stop = new AbortController()
    const stream = new EventStream(clock)
    const network: { reachable: boolean; error?: ApiError } = { reachable: true }
    const read = async (signal: AbortSignal) => {
      while (!network.reachable) await clock.sleep(100, signal)
      if (network.error) throw network.error
      store.state = shared.state
    }
    const store = {
      state: UNLOCKED,
      read,
      async update(signal, change) {
        await read(signal)
        store.state = change(shared.state)
        if (store.state === shared.state) return
        Object.assign(shared, { state: store.state, writtenAt: clock.now() })
      },
      measureAgeMs: () => Promise.resolve(ageAtStart),
    } satisfies LockStore
    const ageAtStart = clock.now() - shared.writtenAt
    const losses: Problem[] = []
    const lock = new ReleaseLock({
      store,
      release: 'shop',
      run: { id, mode: 'deploy', actor: id },
      clock,
      reporter: stream.reporter,
      retryTimeout: 60 * SECOND,
      onLost: (problem) => losses.push(problem),
    })
    const acquired = lock.acquire(stop.signal)
    acquired.catch(() => undefined)
    const write = () => unlessAborted(stop.signal, lock.beforeWrite(stop.signal))
    return { lock, network, stop, losses, acquired, write, result: stream.result }
  }

  /** Starts a run, and lets it take the lock or join the queue. */
  async function arrive(id: string) {
    const run = start(id)
    await clock.advance(0)
    return run
  }
  const queue = () => shared.state.runs.map(({ id }) => id)
  return { clock, start, arrive, queue }
}

test('a holder that keeps renewing is never displaced, and its writes never wait', async () => {
  const { clock, arrive, queue } = setUp()
  const [a, b] = [await arrive('a'), await arrive('b')]

  await clock.advance(600 * SECOND)
  await a.write()

  expect([b.lock.wasAcquired, queue(), a.result.warnings]).toEqual([false, ['a', 'b'], []])
})

test('the lock passes on in order of arrival, and skips a run that has left', async () => {
  const { clock, arrive, queue } = setUp()
  const [a, b, c, d] = [await arrive('a'), await arrive('b'), await arrive('c'), await arrive('d')]
  b.stop.abort()
  await clock.advance(0)
  await b.lock.release(new AbortController().signal)

  await a.lock.release(new AbortController().signal)
  await clock.advance(SECOND)

  expect([c.lock.wasAcquired, d.lock.wasAcquired, queue()]).toEqual([true, false, ['c', 'd']])
})

test.each([
  { arrivesAfter: 0, waits: 20 },
  { arrivesAfter: 15, waits: 5 },
  { arrivesAfter: 3600, waits: 1 },
])(
  'a run that arrives $arrivesAfter s after the holder died waits $waits s',
  async ({ arrivesAfter, waits }) => {
    const { clock, start, arrive } = setUp()
    const a = await arrive('a')
    a.network.reachable = false
    await clock.advance(arrivesAfter * SECOND)

    await clock.run(start('b').acquired)

    expect(clock.now()).toBe((arrivesAfter + waits) * SECOND)
  },
)

test('a waiting run that died with the holder delays the next by less than 30 s in all', async () => {
  const { clock, arrive, queue } = setUp()
  const [a, b, c] = [await arrive('a'), await arrive('b'), await arrive('c')]
  a.network.reachable = b.network.reachable = false

  await clock.run(c.acquired)

  expect(clock.now()).toBeLessThan(30 * SECOND)
  expect(queue()).toEqual(['c'])
})

test('a holder that is cut off stops writing before the next run starts, and says why', async () => {
  const { clock, arrive, queue } = setUp()
  const [a, b] = [await arrive('a'), await arrive('b')]
  a.network.reachable = false
  await clock.advance(15 * SECOND)
  const write = a.write()
  write.catch(() => undefined)
  expect(b.lock.wasAcquired).toBe(false)

  await clock.run(b.acquired)
  a.network.reachable = true

  await expect(clock.run(write)).rejects.toThrow('this run lost the lock of release shop')
  expect(a.losses).toMatchObject([
    { reason: 'Superseded', detail: expect.stringContaining('held by the deploy by b') },
  ])
  await a.lock.release(new AbortController().signal)
  expect(queue()).toEqual(['b'])
})

test.each([
  ['no other run', []],
  ['a waiting run that is cut off too', ['b']],
])('an outage with %s only delays the writes', async (_, others) => {
  const { clock, arrive, queue } = setUp()
  const a = await arrive('a')
  const runs = [a, ...(await Promise.all(others.map(arrive)))]
  for (const { network } of runs) network.reachable = false
  await clock.advance(30 * SECOND)
  let writtenAt = 0
  void a.write().then(() => (writtenAt = clock.now()))
  await clock.advance(20 * SECOND)

  for (const { network } of runs) network.reachable = true
  await clock.advance(60 * SECOND)

  expect(Math.floor(writtenAt / SECOND)).toBe(50)
  expect([a.losses, queue()]).toEqual([[], ['a', ...others]])
})

test('a write gives up after retry-timeout, with the error of the renewals', async () => {
  const { clock, arrive } = setUp()
  const a = await arrive('a')
  const failure = { code: 401, message: 'the token has expired' }
  a.network.error = new ApiError('patch the lock', failure, { contacted: true })
  await clock.advance(15 * SECOND)

  await expect(clock.run(a.write())).rejects.toThrow('could not renew the lock of release shop')

  expect(clock.now()).toBe(75 * SECOND)
  expect(a.losses).toMatchObject([
    { reason: 'Unauthorized', detail: expect.stringContaining(failure.message) },
  ])
})

test('a timeout while waiting names the holder', async () => {
  const { arrive } = setUp()
  const [, b] = [await arrive('a'), await arrive('b')]

  b.stop.abort(new ProblemError({ reason: 'Timeout', message: 'the timeout of 1m has passed' }))

  await expect(b.acquired).rejects.toThrow(
    'the timeout of 1m has passed while the deploy by a held the lock of release shop',
  )
})

test('releasing takes no longer than its time limit', async () => {
  const { clock, arrive } = setUp()
  const a = await arrive('a')
  a.network.reachable = false

  const limit = { clock, milliseconds: 700, expired: () => new Error('no response') }
  await clock.run(withTimeLimit(limit, (signal) => a.lock.release(signal)))

  expect([clock.now(), a.result.errors]).toEqual([700, []])
})

test.each(['', 'junk', 'null', '{"runs":7}', '{"runs":[null,{"id":3}]}'])(
  'the damaged lock %j is free',
  (text) => {
    expect(parseLockState(text)).toEqual(UNLOCKED)
  },
)

test.each([
  [{ mode: 'restart' }, 'another restart'],
  [{ mode: 'deploy', actor: 'a\n::error::b' }, 'the deploy by a ::error::b'],
])('the run %j is described on one line', (run, expected) => {
  expect(describeRun({ id: '1', ...run })).toBe(expected)
})
