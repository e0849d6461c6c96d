import type { ExistingObject } from '../plan/plan.js'
import { cleanUpStrategy } from './rollback.js'
import type { Step } from './step.js'

/** For `mode: delete`: deletes in reverse apply order, and waits until each batch is gone. */
export function deleteStrategy(objects: readonly ExistingObject[]): Step[] {
  return cleanUpStrategy(objects).map((step) => ({ ...step, action: 'Deleted' }))
}
