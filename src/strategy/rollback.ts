import { isCustomResource } from '../model/kinds.js'
import { batchesByKind, batchesInApplyOrder } from '../plan/order.js'
import type { ExistingObject } from '../plan/plan.js'
import { restrictsOthers, restrictsWrites } from '../rollback/created.js'
import { restoredChangesOf, type RollbackPlan } from '../rollback/plan.js'
import type { DeleteStep, Step } from './step.js'

/**
 * Puts the previous version back. It ignores stages and waits for no rollout, but restores config
 * before workloads, so that the old pods start with their old config. Of the new objects, it deletes
 * only those that can block the previous version: the failed one may need the rest until it is gone.
 */
export function rollbackStrategy(plan: RollbackPlan): Step[] {
  const restrictions = plan.toDelete.filter(({ live }) => restrictsOthers(live))
  const restoreSteps = batchesByKind(restoredChangesOf(plan)).map((batch): Step => {
    const changes = new Set(batch)
    return {
      type: 'restore',
      restores: plan.restores.filter(({ write }) => changes.has(write.change)),
      reapplies: plan.reapplies.filter((change) => changes.has(change)),
    }
  })
  const deleteSteps = (objects: ExistingObject[]): Step[] =>
    objects.length > 0 ? [{ type: 'delete', objects, continueOnFailure: true }] : []
  return [
    ...deleteSteps(restrictions.filter(({ live }) => restrictsWrites(live))),
    ...restoreSteps,
    ...deleteSteps(restrictions.filter(({ live }) => !restrictsWrites(live))),
  ]
}

/**
 * Deletes the other new objects once the previous version has recovered, in the order of pruning.
 * Custom resources go first in their batch, because their finalizers need their operator.
 */
export function cleanUpStrategy(objects: readonly ExistingObject[]): DeleteStep[] {
  return batchesInApplyOrder(objects)
    .reverse()
    .flatMap((batch) => [
      batch.objects.filter(({ live }) => isCustomResource(live)),
      batch.objects.filter(({ live }) => !isCustomResource(live)),
    ])
    .filter((batch) => batch.length > 0)
    .map((batch) => ({ type: 'delete', objects: batch, afterPodsUsing: objects }))
}
