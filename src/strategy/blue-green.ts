import { type CandidatePlan, DRAIN_SECONDS, type PlannedCandidate } from '../plan/candidate.js'
import { progressiveSteps, type ProgressiveOptions } from './progressive.js'
import type { Step } from './step.js'

/** Starts the candidates at the live size, and switches all traffic to them while the old pods stay up. */
export function blueGreenStrategy(candidates: CandidatePlan, options: ProgressiveOptions): Step[] {
  const share = { percent: 100, replicasOf: ({ liveReplicas }: PlannedCandidate) => liveReplicas }
  // Promotion replaces the old pods, so every proxy must have seen the switch by then.
  const holdMs = Math.max(options.holdMs, DRAIN_SECONDS * 1000)
  return progressiveSteps(candidates, [share], { ...options, holdMs })
}
