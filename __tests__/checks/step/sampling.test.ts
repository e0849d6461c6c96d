import { expect, test } from '@jest/globals'
import fc from 'fast-check'
import type { Check } from '../../../src/checks/core/check.js'
import type { Sample } from '../../../src/checks/core/sample.js'
import { sampleChecks } from '../../../src/checks/step/sampling.js'
import { Tally } from '../../../src/checks/step/tally.js'
import { FakeClock } from '../../support/fake-clock.js'

const OUTCOMES: Record<string, Sample['outcome']> = { P: 'pass', F: 'fail', U: 'unknown' }

interface Options {
  holdSeconds?: number
  rolloutFailsAt?: number
  abortAt?: number
}

/** Each script is a kind and a letter for each sample, and its last letter repeats. A command takes 20 s. */
async function simulate(scripts: string[], { holdSeconds = 0, ...options }: Options = {}) {
  const clock = new FakeClock()
  const controller = new AbortController()
  const started: string[] = []
  let running = 0
  const tallies = scripts.map((name) => {
    const [kind] = name.split(' ')
    return new Tally({ name, kind, interval: 5000, failures: kind === 'run' ? 1 : 3 } as Check)
  })
  const sampling = sampleChecks(tallies, {
    clock,
    signal: controller.signal,
    progressDeadline: 60_000,
    async takeSample({ name, kind }, index, signal) {
      started.push(`${name} at ${clock.now() / 1000}`)
      running++
      await clock.sleep(kind === 'run' ? 20_000 : 0, signal).finally(() => running--)
      const [, letters] = name.split(' ')
      return { outcome: OUTCOMES[letters[Math.min(index, letters.length - 1)]], summary: '' }
    },
    onSample: () => undefined,
    watchRollouts() {
      const second = clock.now() / 1000
      if (second >= (options.abortAt ?? Infinity)) controller.abort(new Error('cancelled'))
      if (second >= (options.rolloutFailsAt ?? Infinity)) return 'failed'
      return second >= holdSeconds ? 'held' : 'waiting'
    },
  })
  const end = await clock.run(sampling).then(
    ({ type }) => type,
    ({ message }) => message,
  )
  return { end, summary: `${end} at ${Math.floor(clock.now() / 1000)}`, tallies, started, running }
}

test.each<[string[], Options, string]>([
  [[], { holdSeconds: 7 }, 'passed at 7'],
  [['http P'], {}, 'passed at 10'],
  [['http P'], { holdSeconds: 32 }, 'passed at 32'],
  [['http F'], { holdSeconds: 60 }, 'failed at 10'],
  [['http FPFPP'], {}, 'passed at 20'],
  [['http FPFPF'], {}, 'failed at 20'],
  [['http PPPFP'], { holdSeconds: 17 }, 'passed at 20'],
  [['http PPPUUP'], { holdSeconds: 17 }, 'passed at 25'],
  [['prometheus UUUP'], {}, 'passed at 25'],
  [['prometheus U'], {}, 'inconclusive at 60'],
  [['prometheus PPPU'], { holdSeconds: 20 }, 'inconclusive at 75'],
  [['prometheus UUUUUUUUUUPUUUUUUUUUUP'], {}, 'passed at 110'],
  [['http P', 'prometheus UF'], {}, 'failed at 15'],
  [['run P'], {}, 'passed at 20'],
  [['run F'], {}, 'failed at 20'],
  [['run UP'], {}, 'passed at 40'],
  [['run P', 'http F'], {}, 'failed at 10'],
  [['run P', 'http P'], { rolloutFailsAt: 3 }, 'rollout-failed at 3'],
  [['run P', 'http P'], { abortAt: 3 }, 'cancelled at 3'],
])('%j with %j: %s', async (scripts, options, expected) => {
  expect(await simulate(scripts, options)).toMatchObject({ summary: expected, running: 0 })
})

test('commands run once each, in order, and none starts after a failure', async () => {
  const { started } = await simulate(['run P', 'run F', 'run PP'], { holdSeconds: 100 })
  expect(started).toEqual(['run P at 0', 'run F at 20'])
})

test('a step passes only with three passes, fewer than three failures, and a passing last sample', async () => {
  const script = fc.stringMatching(/^[PFU]{1,8}$/).map((letters) => `http ${letters}`)
  const property = fc.asyncProperty(
    fc.array(script, { minLength: 1, maxLength: 3 }),
    async (scripts) => {
      const { end, tallies } = await simulate(scripts)
      const isGood = ({ counts, latest }: Tally) =>
        counts.pass >= 3 && counts.fail < 3 && latest?.outcome === 'pass'
      expect(end === 'passed').toBe(tallies.every(isGood))
      expect(end === 'failed').toBe(tallies.some(({ counts }) => counts.fail >= 3))
    },
  )
  await fc.assert(property, { seed: 1, numRuns: 30 })
})

test("a query's chart has at most 60 points, and ends with the last finite value", () => {
  const tally = new Tally({ kind: 'prometheus' } as Check)
  for (let index = 0; index <= 500; index++) {
    tally.add({ outcome: 'pass', summary: '', value: index < 500 ? index : Infinity }, index * 1000)
  }
  const { chart, value } = tally.toResult('Passed')

  expect(chart?.values).toHaveLength(56)
  expect([chart?.values.at(-1), chart?.seconds, value]).toEqual([499, 499, undefined])
})
