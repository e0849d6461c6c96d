import { expect, test } from '@jest/globals'
import { describeTrial, runHistories } from '../../lab/histories/histories.mjs'
import { openLab } from '../../lab/lab.mjs'

const SEED = 1

test('a deploy over a random history gives the same object as a fresh namespace', async () => {
  const indexes = Array.from({ length: 60 }, (_, index) => index)

  const trials = await runHistories(openLab(), { seed: SEED, indexes })

  const incorrect = trials.filter(({ mistakes }) => mistakes.length > 0)
  expect(incorrect.map((trial) => describeTrial(SEED, trial)).join('\n\n')).toBe('')
  expect(trials.some(({ differences }) => differences?.length > 0)).toBe(true)
  expect(trials.some(({ additions }) => additions.length > 0)).toBe(true)
}, 300_000)
