import { formatDuration } from '../model/duration.js'
import { formatList, pluralize } from '../model/text.js'
import {
  type CandidatePlan,
  type PlannedCandidate,
  shareOfPods,
  sharesByPodCount,
} from '../plan/candidate.js'
import { type Change, displayName } from '../plan/plan.js'
import type { Step } from './step.js'

/** A numbered list of what the steps do up to promotion. It names no candidate, because the names are random. */
export function describeSteps({ candidates }: CandidatePlan, steps: readonly Step[]): string {
  const end = steps.findIndex(({ type }) => type === 'start-promotion')
  const trial = end < 0 ? steps : steps.slice(0, end)
  const applied = trial.flatMap((step) => (step.type === 'apply' ? step.changes : []))
  const lines = [
    ...describeApplied(applied.filter(({ action }) => action !== 'Unchanged')),
    ...trial.flatMap((step, index) => describeCheck(step, trial.slice(0, index), candidates)),
    end < 0
      ? 'Pause, until `mode: promote` or `mode: abort`.'
      : 'Promote: apply everything else, and then remove the candidates.',
  ]
  return lines.map((line, index) => `${index + 1}. ${line}`).join('\n')
}

function describeApplied(changes: readonly Change[]): string[] {
  return changes.length > 0 ? [`Apply ${formatList(changes.map(displayName))}.`] : []
}

function describeCheck(
  step: Step,
  earlier: readonly Step[],
  candidates: readonly PlannedCandidate[],
): string[] {
  if (step.type !== 'check') return []
  const sizes = earlier.findLast((each) => each.type === 'scale-candidates')?.targets ?? []
  const percent = earlier.findLast((each) => each.type === 'shift-traffic')?.percent
  const parts = candidates.flatMap(({ candidate, deployment, liveReplicas }) => {
    const pods = sizes.find((size) => size.deployment.id === deployment.id)?.replicas
    if (pods === undefined) return []
    const size = `${pluralize(pods, 'new pod')} of ${displayName({ ref: candidate.stable })}`
    if (percent === undefined) return size
    return sharesByPodCount(candidate)
      ? `${shareOfPods(pods, liveReplicas)}% to ${size}, beside ${liveReplicas} stable`
      : `${percent}% to ${size}, by ${candidate.traffic === 'route' ? 'route weight' : 'switching its Services'}`
  })
  return percent === undefined
    ? [`Check ${parts.join(' and ')}, with no traffic.`]
    : [`Send ${parts.join('; ')}. Hold for ${formatDuration(step.holdMs ?? 0)}.`]
}
