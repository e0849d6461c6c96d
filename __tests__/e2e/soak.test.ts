// A slice of `npm run soak`. It does not restart the API server, because the other tests share it.
import { expect, test } from '@jest/globals'
import { openLab } from '../../lab/lab.mjs'
import { formatStep } from '../../lab/soak/format.mjs'
import { runRelease } from '../../lab/soak/release.mjs'

const features = new Set(['strategies', 'checks', 'faults'])

test.concurrent.each([
  { seed: 'a', isChart: false, steps: ['deploy', 'overlap', 'broken deploy', 'rollback'] },
  { seed: 'b', isChart: true, steps: ['deploy', 'pause', 'promote', 'hand edit'] },
  { seed: 'c', isChart: false, steps: ['deploy', 'edit during a deploy', 'cancel', 'deploy'] },
])(
  'the oracle finds nothing wrong after $steps',
  async (plan) => {
    const results = await runRelease(openLab(), plan, { features })

    const wrong = results.filter(({ violations }) => violations.length > 0)
    expect(wrong.flatMap((result) => formatStep(result).split('\n'))).toEqual([])
    expect(results.map(({ name }) => name)).toEqual(plan.steps)
  },
  300_000,
)
