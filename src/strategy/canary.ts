import type { CandidatePlan, PlannedCandidate } from '../plan/candidate.js'
import { progressiveSteps, type ProgressiveOptions } from './progressive.js'
import type { Step } from './step.js'

/** Gives the candidates a rising share of the traffic, and holds each share while the checks run. */
export function canaryStrategy(
  candidates: CandidatePlan,
  options: ProgressiveOptions & { steps: readonly number[] },
): Step[] {
  const shares = options.steps.map((percent) => ({
    percent,
    replicasOf: (candidate: PlannedCandidate) => canaryReplicas(candidate, percent),
  }))
  return progressiveSteps(candidates, shares, options)
}

/**
 * Behind a route, the canary gets enough pods for its share. Otherwise the pod count is the share:
 * the stable pods are left alone, and the canary never has more pods than they do.
 */
function canaryReplicas({ candidate, liveReplicas }: PlannedCandidate, percent: number): number {
  if (candidate.traffic === 'route') return Math.ceil((liveReplicas * percent) / 100)
  const exact = (liveReplicas * percent) / (100 - percent)
  const errorOf = (pods: number): number => Math.abs((100 * pods) / (liveReplicas + pods) - percent)
  const [fewer, more] = [Math.floor(exact), Math.ceil(exact)]
  const nearest = errorOf(more) < errorOf(fewer) ? more : fewer
  return Math.max(1, Math.min(nearest, liveReplicas))
}
