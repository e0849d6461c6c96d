// `npm run interruptions` kills and cancels each strategy at each of its writes, under traffic. See
// docs/testing.md.
import { parseArgs } from 'node:util'
import { namesOrExit } from '../bench/flags.mjs'
import { mapInLanes } from '../lanes.mjs'
import { useLab } from '../start.mjs'
import { STRATEGIES } from '../traffic/live-app.mjs'
import { SIGNALS } from './interrupt.mjs'
import { describeTrial, planTrial, runTrial } from './trial.mjs'

const { values: flags } = parseArgs({
  options: {
    seed: { type: 'string', default: '1' },
    strategies: { type: 'string', default: Object.keys(STRATEGIES).join() },
    how: { type: 'string', default: Object.keys(SIGNALS).join() },
    write: { type: 'string', multiple: true },
    wait: { type: 'string', default: '3' },
    lanes: { type: 'string', default: '6' },
  },
})
const strategies = namesOrExit(STRATEGIES, flags.strategies, '--strategies')
const hows = namesOrExit(SIGNALS, flags.how, '--how')
const isWrong = ({ mistakes }) => mistakes.length > 0

async function runAndPrint(lab, choices) {
  const trial = planTrial(flags.seed, choices)
  const result = await runTrial(lab, trial, { waitSeconds: Number(flags.wait) })
  const verdict = trial.write && !result.wasInterrupted ? 'not reached' : 'ok'
  console.log(`${isWrong(result) ? 'WRONG' : verdict}: ${describeTrial(trial)}`)
  for (const mistake of result.mistakes) console.log(`  ${mistake}`)
  if (isWrong(result) || flags.write) console.log(result.logs.join('\n').replace(/^/gm, '│ '))
  return result
}

/** Unless `--write` names the writes, a trial without an interruption lists each strategy's. */
async function runTrials(lab) {
  const runAll = (trials) => mapInLanes(trials, Number(flags.lanes), (one) => runAndPrint(lab, one))
  const undisturbed = flags.write ? [] : await runAll(strategies.map((strategy) => ({ strategy })))
  const trials = strategies.flatMap((strategy, index) => {
    const writes = flags.write ?? undisturbed[index].writes
    return hows.flatMap((how) => writes.map((write) => ({ strategy, how, write })))
  })
  return [...undisturbed, ...(await runAll(trials))]
}

const lab = await useLab()
try {
  const started = performance.now()
  const results = await runTrials(lab)
  const interrupted = results.filter(({ wasInterrupted }) => wasInterrupted)
  const requestCount = results.reduce((sum, result) => sum + result.requestCount, 0)
  const seconds = Math.round((performance.now() - started) / 1000)
  console.log(`
Interrupted deploys: ${interrupted.length}
Requests: ${requestCount}
${results.filter(isWrong).length} of ${results.length} trials had a wrong result, with seed ${flags.seed}, in ${seconds} s.`)
  process.exitCode = results.some(isWrong) || interrupted.length === 0 ? 1 : 0
} finally {
  await lab.stop()
}
