// What canary and blue-green have in common: earlier stages, candidates, checks, traffic, promotion.
import { CRD } from '../model/kinds.js'
import { type CandidatePlan, idOfRef, type PlannedCandidate } from '../plan/candidate.js'
import { membersAfterPreHooks } from '../plan/hooks.js'
import { precedesStages, stageOf } from '../plan/order.js'
import { type Change, idsOf, isKind } from '../plan/plan.js'
import type { CandidateSize } from './candidate-steps.js'
import { firstSection, preHookSteps } from './hooks.js'
import { promotionSteps } from './promotion.js'
import { type DeployOptions, newReleaseNamespaceOf } from './rolling.js'
import { stagedApplySteps } from './stages.js'
import type { CheckStep, Step } from './step.js'

export interface ProgressiveOptions extends DeployOptions {
  holdMs: number
  promote: 'auto' | 'manual'
}

/** One step of the traffic, and how many pods each candidate has during it. */
export interface Share {
  percent: number
  replicasOf: (candidate: PlannedCandidate) => number
}

export function progressiveSteps(
  { set, candidates, copies, plan, stage, earlyIds }: CandidatePlan,
  shares: readonly Share[],
  options: ProgressiveOptions,
): Step[] {
  const namespace = newReleaseNamespaceOf(plan, options)
  const members = membersAfterPreHooks(plan).filter(({ id }) => id !== namespace?.id)
  const isEarly = ({ id }: Change): boolean => earlyIds.includes(id)
  const unchanged = idsOf(members.filter(({ action }) => action === 'Unchanged'))
  const objects = candidates.flatMap((each) => [each.deployment, ...each.backendServices])

  const steps: Step[] = [firstSection(plan)]
  if (namespace) steps.push({ type: 'apply', changes: [namespace] })
  steps.push({ type: 'begin-revision', changes: Object.values(plan.changes) })
  steps.push({ type: 'record-candidates', set })
  if (copies.length > 0) steps.push({ type: 'create-candidates', set, objects: copies })
  return [
    ...steps,
    ...preHookSteps(plan, namespace ? [namespace] : []),
    ...earlierStageSteps(members.filter(isEarly), stage),
    { type: 'create-candidates', set, objects },
    { type: 'start-expiry', set },
    ...pinSteps(candidates),
    ...stepsBeforeTraffic(candidates, shares[0]),
    ...shares.flatMap((share, index): Step[] => [
      { type: 'section', title: `Step ${index + 1} of ${shares.length}: ${share.percent}%` },
      { type: 'scale-candidates', targets: candidates.map((each) => sizeOf(each, share)) },
      {
        type: 'shift-traffic',
        set,
        percent: share.percent,
        step: index + 1,
        stepCount: shares.length,
      },
      { ...checkStep(candidates), unchanged, holdMs: options.holdMs, title: `${share.percent}%` },
    ]),
    ...(options.promote === 'auto'
      ? promotionSteps(
          plan,
          set,
          members.filter((each) => !isEarly(each)),
        )
      : [{ type: 'pause', set } as const]),
  ]
}

function earlierStageSteps(early: readonly Change[], stage: number): Step[] {
  const awaited = early.filter(
    (change) => isKind(change, CRD) || (stageOf(change) < stage && !precedesStages(change)),
  )
  const steps = stagedApplySteps(early)
  return awaited.length > 0 ? [...steps, { type: 'wait', ids: idsOf(awaited) }] : steps
}

function pinSteps(planned: readonly PlannedCandidate[]): Step[] {
  const candidates = planned
    .filter(({ candidate, isChecked }) => candidate.traffic !== 'pods' || isChecked)
    .map(({ candidate }) => candidate)
    .filter(({ services }) => services.length > 0)
  return candidates.length > 0 ? [{ type: 'pin-services', candidates }] : []
}

/**
 * A candidate that its Services are pinned away from is checked at the size of the first step, so the
 * same pods then serve. Any other runs a single gated pod, which the first step replaces.
 */
function stepsBeforeTraffic(candidates: readonly PlannedCandidate[], first?: Share): Step[] {
  const checked = candidates.filter(({ isChecked }) => isChecked)
  if (checked.length === 0 || !first) return []
  const targets = checked.map((each) =>
    each.isExposed
      ? { deployment: each.deployment, replicas: 1, isGated: true }
      : sizeOf(each, first),
  )
  return [
    { type: 'section', title: 'Checking the new version before it gets traffic' },
    { type: 'scale-candidates', targets },
    { ...checkStep(checked), holdMs: 0, beforeTraffic: true, title: 'before traffic' },
  ]
}

function sizeOf(candidate: PlannedCandidate, share: Share): CandidateSize {
  return { deployment: candidate.deployment, replicas: share.replicasOf(candidate) }
}

function checkStep(candidates: readonly PlannedCandidate[]): CheckStep {
  const pairs = candidates.map(
    ({ candidate, deployment }) => [idOfRef(candidate.stable), deployment.id] as const,
  )
  return { type: 'check', ids: pairs.map(([, id]) => id), candidates: Object.fromEntries(pairs) }
}
