// `npm run histories` runs the differential test of field ownership. See docs/testing.md.
import { parseArgs } from 'node:util'
import { useLab } from '../start.mjs'
import { describeTrial, runHistories } from './histories.mjs'

const BATCH_SIZE = 100

const { values: flags } = parseArgs({
  options: {
    seed: { type: 'string', default: '1' },
    count: { type: 'string', default: '500' },
    only: { type: 'string' },
    skip: { type: 'string' },
  },
})
const { seed } = flags
const numbersIn = (list) => list?.split(',').map(Number)
const indexes = numbersIn(flags.only) ?? Array.from({ length: Number(flags.count) }, (_, at) => at)
const skippedSteps = numbersIn(flags.skip)
const isWrong = ({ mistakes }) => mistakes.length > 0

const lab = await useLab()
try {
  const started = performance.now()
  const trials = []
  for (let start = 0; start < indexes.length; start += BATCH_SIZE) {
    const batch = indexes.slice(start, start + BATCH_SIZE)
    for (const trial of await runHistories(lab, { seed, indexes: batch, skippedSteps })) {
      if (flags.only || isWrong(trial)) console.log(`${describeTrial(seed, trial)}\n`)
      trials.push(trial)
    }
    console.log(`Ran ${trials.length} of ${indexes.length} histories.`)
  }

  const count = (predicate) => trials.filter(predicate).length
  const steps = trials.flatMap(({ log }) => log)
  const refusedSteps = steps.filter((line) => line.includes('refused: '))
  const rejected = trials.filter(({ outcome }) => outcome.errors.length > 0)
  const seconds = Math.round((performance.now() - started) / 1000)
  console.log(`
Steps: ${steps.length}, of which ${refusedSteps.length} were refused
Deployed with force: ${count(({ isForced }) => isForced)}
Rejected even with force: ${rejected.map(({ history }) => history.name).join(', ') || 'none'}
Deployed with a difference to name: ${count(({ differences }) => differences?.length > 0)}
${count(isWrong)} of ${trials.length} histories had a wrong result, with seed ${seed}, in ${seconds} s.`)
  process.exitCode = trials.some(isWrong) ? 1 : 0
} finally {
  await lab.stop()
}
