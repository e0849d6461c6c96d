// The soak test runs many releases side by side, each through a random history. See docs/soak.md.
import { mapInLanes } from '../lanes.mjs'
import { enableTraffic } from '../traffic/connect.mjs'
import { createRestarter } from './api-restarts.mjs'
import { runRelease } from './release.mjs'

export const FEATURES = ['strategies', 'checks', 'charts', 'traffic', 'faults', 'slow-faults']

// A step with real pods takes about twice as long, so this keeps the releases equally long.
const STEP_COUNTS = { virtual: 10, real: 5 }

/** Release numbers choose the kind, so that the releases that need much CPU are spread out. */
export function planRelease(seed, number, features) {
  const hasTraffic = features.has('traffic') && number % 5 === 1
  return {
    seed: `${seed}.${number}`,
    isChart: features.has('charts') && number % 4 === 0,
    via: hasTraffic ? ['service', 'gateway'][Math.floor(number / 5) % 2] : undefined,
    steps: Array.from({ length: hasTraffic ? STEP_COUNTS.real : STEP_COUNTS.virtual }),
  }
}

/** Returns the result of each step. The API server is killed `restarts` times, at even intervals. */
export async function runSoak(lab, plans, { features, lanes, restarts = 0, onStep }) {
  if (plans.some(({ via }) => via)) await enableTraffic(lab)
  const { outages, restart, finished } = createRestarter(lab)
  const stepCount = plans.flatMap(({ steps }) => steps).length
  const stepsPerRestart = Math.floor(stepCount / (restarts + 1)) + 1
  let finishedSteps = 0

  function countStep(result) {
    onStep?.(result)
    if (++finishedSteps % stepsPerRestart === 0) restart()
  }

  const options = { features, outages, onStep: countStep }
  const results = await mapInLanes(plans, lanes, (plan) => runRelease(lab, plan, options))
  await finished()
  return results.flat()
}
