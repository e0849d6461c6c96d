// `npm run soak` runs the soak test and prints its results. See docs/soak.md.
import { parseArgs } from 'node:util'
import { namesOrExit } from '../bench/flags.mjs'
import { useLab } from '../start.mjs'
import { formatStep, formatTotals } from './format.mjs'
import { FEATURES, planRelease, runSoak } from './soak.mjs'

const { values: flags } = parseArgs({
  options: {
    seed: { type: 'string', default: '1' },
    releases: { type: 'string', default: '40' },
    only: { type: 'string' },
    without: { type: 'string' },
    lanes: { type: 'string', default: '10' },
    restarts: { type: 'string', default: '1' },
  },
})
const featureTable = Object.fromEntries(FEATURES.map((name) => [name, true]))
const disabled = flags.without ? namesOrExit(featureTable, flags.without, '--without') : []
const features = new Set(FEATURES.filter((name) => !disabled.includes(name)))
const numbers =
  flags.only?.split(',').map(Number) ??
  Array.from({ length: Number(flags.releases) }, (_, index) => index + 1)
const plans = numbers.map((number) => planRelease(flags.seed, number, features))

const lab = await useLab()
try {
  const started = performance.now()
  const results = await runSoak(lab, plans, {
    features,
    lanes: Number(flags.lanes),
    restarts: Number(flags.restarts),
    onStep: (result) => console.log(formatStep(result)),
  })
  console.log(`\n${formatTotals(results)}`)
  console.log(`Seed ${flags.seed} took ${Math.round((performance.now() - started) / 1000)} s.`)
  process.exitCode = results.some(({ violations }) => violations.length > 0) ? 1 : 0
} finally {
  await lab.stop()
}
