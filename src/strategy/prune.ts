import type { ExistingObject } from '../plan/plan.js'
import { batchesInApplyOrder } from '../plan/order.js'
import type { Step } from './step.js'

/** Deletes objects in reverse apply order, so that nothing is deleted before the objects that use it. */
export function pruneStrategy(objects: readonly ExistingObject[]): Step[] {
  return batchesInApplyOrder(objects)
    .reverse()
    .map((batch) => ({ type: 'prune', objects: batch.objects }))
}
