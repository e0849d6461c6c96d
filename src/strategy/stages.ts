import { CRD } from '../model/kinds.js'
import { type Change, idsOf, isKind } from '../plan/plan.js'
import { webhookBackendsOf } from '../plan/webhooks.js'
import { type Batch, batchesInApplyOrder, precedesStages } from '../plan/order.js'
import type { Step } from './step.js'

/** Returns steps that apply the changes batch by batch. Each batch first waits for what it depends on. */
export function stagedApplySteps(changes: readonly Change[]): Step[] {
  const batches = batchesInApplyOrder(changes)
  return batches.flatMap(({ stage, objects }, index): Step[] => {
    const earlier = batches.slice(0, index)
    const ids = idsOf(earlier.flatMap((batch) => dependenciesIn(batch, stage)))
    const webhookBackends = idsOf(
      objects.flatMap((change) => (change.needsWrite ? webhookBackendsOf(change, changes) : [])),
    )
    const startsStage = stage !== (earlier.at(-1)?.stage ?? stage)

    const steps: Step[] = []
    if (ids.length + webhookBackends.length > 0) steps.push({ type: 'wait', ids, webhookBackends })
    if (startsStage) steps.push({ type: 'section', title: `Applying stage ${stage}` })
    return [...steps, ...applySteps(objects)]
  })
}

/** One step, unless some changes need others of the same batch first, as when a node port moves. */
function applySteps(changes: Change[]): Step[] {
  const ids = new Set(idsOf(changes))
  const later = changes.filter(({ prerequisites }) => prerequisites?.some((id) => ids.has(id)))
  if (later.length === 0 || later.length === changes.length) return [{ type: 'apply', changes }]
  const first = changes.filter((change) => !later.includes(change))
  return [{ type: 'apply', changes: first }, ...applySteps(later)]
}

/** Runs even after a failure, so that every object that was applied gets a final state. */
export function finalWaitStep(changes: readonly Change[]): Step {
  return { type: 'wait', ids: idsOf(changes), always: true }
}

/** A batch depends on all CRDs before it, and on the objects of all lower stages. */
function dependenciesIn(earlier: Batch<Change>, stage: number): Change[] {
  return earlier.objects.filter(
    (change) => isKind(change, CRD) || (earlier.stage < stage && !precedesStages(change)),
  )
}
