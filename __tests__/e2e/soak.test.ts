import { expect, test } from '@jest/globals'
import { openLab } from '../../lab/lab.mjs'
import { runSoak } from '../../lab/soak/soak.mjs'

// This run does not restart the API server, because the other tests share it.
test('a short soak run reports the correct result for every deploy', async () => {
  const results = await runSoak(openLab(), { seed: 1, deploys: 12, lanes: 3, quick: true })

  const incorrect = results.filter(({ mistakes }) => mistakes.length > 0)
  expect(
    incorrect.map(({ variant, mistakes, run }) => [variant, mistakes, run.log.split('\n')]),
  ).toEqual([])
  expect(results.map(({ run }) => run.outputs.rollback)).toContain('Succeeded')
}, 300_000)
