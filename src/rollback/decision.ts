import type { Write } from '../apply/journal.js'
import { dataLostBy, isExcludedFromRollback } from '../apply/protection.js'
import { canAdoptPods } from '../apply/stateful-set.js'
import type { RunError } from '../events/result.js'
import { type FailureReason, isTimeout } from '../model/problem.js'
import type { Settings } from '../settings/settings.js'

/** These say nothing about the new version, and most of them would make a rollback fail too. */
const REASONS_WITHOUT_ROLLBACK: FailureReason[] = [
  'ClusterUnreachable',
  'Unauthorized',
  'Cancelled',
  'InternalError',
  'Deleted',
]

/** Whether a run's errors call for a rollback, given the `rollback` input. See docs/rollback.md. */
export function needsRollback(policy: Settings['rollback'], errors: readonly RunError[]): boolean {
  // Someone else's newer change may depend on any object of this deploy.
  const isSuperseded = errors.some(({ problem }) => problem.reason === 'Superseded')
  if (policy === 'never' || isSuperseded) return false
  return errors.some(({ problem: { reason }, unrelatedToChange }) => {
    if (unrelatedToChange || REASONS_WITHOUT_ROLLBACK.includes(reason)) return false
    return policy === 'on-failure-or-timeout' || !isTimeout(reason)
  })
}

/** Whether a rollback puts back what this write replaced. For objects that it created, see created.ts. */
export function isRestorable({ change }: Write): boolean {
  const { before, action, desired } = change
  // Undoing a recreation can mean deleting the object, and so its data, a second time.
  const propagation = before && canAdoptPods(before, desired) ? 'Orphan' : undefined
  const wouldDeleteData =
    action === 'Recreated' && dataLostBy({ live: desired, propagation }) !== undefined
  return before !== undefined && !wouldDeleteData && !isExcludedFromRollback(change)
}
