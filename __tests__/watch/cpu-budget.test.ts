import { expect, test } from '@jest/globals'
import { CpuBudget } from '../../src/watch/cpu-budget.js'

/** Runs passes of these lengths as fast as the budget allows, and returns the pause after each. */
function runPasses(lengths: number[], { budget = new CpuBudget(), startAt = 0 } = {}) {
  let now = startAt
  return lengths.map((length) => {
    const pause = budget.spend(now, now + length)
    now += length + pause
    return pause
  })
}

test('a few slow passes run without a pause', () => {
  expect(runPasses([30, 20, 10, 5])).toEqual([0, 0, 0, 0])
})

test('after the burst, each pass is followed by a pause nine times as long', () => {
  expect(runPasses(Array(20).fill(20)).slice(-10)).toEqual(Array(10).fill(180))
})

test('idle time allows one more burst, however long it was', () => {
  const budget = new CpuBudget()
  runPasses([100, 100], { budget })

  expect(runPasses([100, 100], { budget, startAt: 3_600_000 })).toEqual([0, 800])
})
