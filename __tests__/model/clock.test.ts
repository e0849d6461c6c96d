import { expect, test } from '@jest/globals'
import { systemClock } from '../../src/model/clock.js'

test("a sleep longer than the timer limit keeps waiting, and rejects with the signal's reason", async () => {
  const controller = new AbortController()
  const reason = new Error('stop')
  const sleeping = systemClock.sleep(2 ** 40, controller.signal)
  await systemClock.sleep(5)
  controller.abort(reason)
  await expect(sleeping).rejects.toBe(reason)
})
