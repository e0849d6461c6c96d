// `npm run soak` runs the soak test and prints its results. See docs/performance.md.
import { parseArgs } from 'node:util'
import { restartApiServer, useLab } from '../start.mjs'
import { runSoak } from './soak.mjs'

const { values: flags } = parseArgs({
  options: {
    seed: { type: 'string', default: '1' },
    deploys: { type: 'string', default: '200' },
    lanes: { type: 'string', default: '4' },
    restarts: { type: 'string', default: '3' },
  },
})
const [deploys, lanes, restarts] = [flags.deploys, flags.lanes, flags.restarts].map(Number)
const deploysPerRestart = Math.ceil(deploys / (restarts + 1))

/** Formats one line for each distinct value, with the number of times that it occurs. */
function formatCounts(values) {
  const counts = new Map()
  for (const value of values.toSorted()) counts.set(value, (counts.get(value) ?? 0) + 1)
  return [...counts].map(([value, count]) => `  ${String(count).padStart(5)}  ${value}`).join('\n')
}

const lab = await useLab()
let finishedDeploys = 0
let restarting = Promise.resolve()

function onResult({ index, variant, run, injectedFaults, mistakes, before, after }) {
  const faults = [...new Set(injectedFaults)].join(', ')
  console.log(
    `${index} ${variant}: ${run.outputs.status} in ${run.seconds.toFixed(1)} s [${faults}]`,
  )
  if (mistakes.length > 0) {
    console.log(`WRONG: ${mistakes.join('; ')}\n${JSON.stringify({ before, after })}`)
    console.log(run.log.replace(/^/gm, '│ '))
  }
  // The restart interrupts the deploys that are in progress in the other namespaces.
  if (++finishedDeploys % deploysPerRestart === 0 && finishedDeploys < deploys) {
    console.log('Restarting the API server')
    restarting = restarting.then(() => restartApiServer(lab))
  }
}

try {
  const results = await runSoak(lab, { seed: flags.seed, deploys, lanes, onResult })
  await restarting
  const outcomes = results.map(
    ({ variant, run: { outputs } }) =>
      `${variant}: ${outputs.phase} ${outputs['failure-reason']}, rollback ${outputs.rollback}`,
  )
  const wrongResults = results.filter(({ mistakes }) => mistakes.length > 0)
  console.log(`\nFaults:\n${formatCounts(results.flatMap(({ injectedFaults }) => injectedFaults))}`)
  console.log(`Results:\n${formatCounts(outcomes)}`)
  console.log(
    `${wrongResults.length} of ${results.length} deploys had a wrong result, with seed ${flags.seed}.`,
  )
  process.exitCode = wrongResults.length > 0 ? 1 : 0
} finally {
  await lab.stop()
}
