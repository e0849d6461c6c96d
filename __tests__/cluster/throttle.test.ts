import { expect, test } from '@jest/globals'
import { Throttle } from '../../src/cluster/throttle.js'
import { FakeClock } from '../support/fake-clock.js'

const neverAborted = new AbortController().signal

async function measureConcurrency(throttle: Throttle) {
  const clock = new FakeClock()
  let running = 0
  let peak = 0
  async function task() {
    peak = Math.max(peak, ++running)
    await clock.sleep(10)
    running--
  }
  await clock.run(Promise.all(Array.from({ length: 100 }, () => throttle.run(neverAborted, task))))
  return peak
}

test.each([
  [0, 0, 32],
  [1, 0, 16],
  [20, 0, 2],
  [1, 20, 17],
  [1, 5000, 32],
])(
  'after %d 429s and %d successes, %d tasks run at once',
  async (rejections, successes, expected) => {
    const throttle = new Throttle()
    for (let count = 0; count < rejections; count++) throttle.slowDown()
    for (let count = 0; count < successes; count++) throttle.speedUp()
    expect(await measureConcurrency(throttle)).toBe(expected)
  },
)

test('tasks that are aborted while queued never run and do not hold a slot', async () => {
  const throttle = new Throttle()
  const clock = new FakeClock()
  const busy = Array.from({ length: 32 }, () => throttle.run(neverAborted, () => clock.sleep(10)))
  const interruption = new AbortController()
  let tasksRun = 0
  const queued = busy.map(() => throttle.run(interruption.signal, async () => tasksRun++))
  interruption.abort(new Error('stop'))

  await expect(Promise.any(queued)).rejects.toThrow()
  await clock.run(Promise.all(busy))
  expect([tasksRun, await measureConcurrency(throttle)]).toEqual([0, 32])
})
