import { runsToCompletion } from '../../health/kinds/pod.js'
import { CRD, type Pod } from '../../model/kinds.js'
import type { LiveObject } from '../../model/object.js'
import { type FailureReason, isTimeout } from '../../model/problem.js'
import type { RolloutStatus } from '../../watch/follower.js'
import type { Settings } from '../../settings/settings.js'
import { holdsData } from '../apply/recreate.js'
import { isKind, type ResolvedObject } from '../members.js'
import type { Change } from '../plan/change.js'

/** A change that this run has made to the cluster. */
export interface Written {
  change: Change
  /** Missing where the write got no answer, or was left half done. */
  applied?: LiveObject
}

export type Trouble = Pick<RolloutStatus, 'problem' | 'preexisting' | 'unobserved'>

// These say nothing about the new version, and a rollback would meet the same wall.
const NO_VERDICT: FailureReason[] = [
  'ClusterUnreachable',
  'Unauthorized',
  'Cancelled',
  'InternalError',
  'Deleted',
]

/** Whether what has gone wrong calls for a rollback: the error decides, not the clock. */
export function rollbackIsDue(
  { rollback }: Pick<Settings, 'rollback'>,
  troubles: readonly Trouble[],
): boolean {
  const overtaken = troubles.some(({ problem }) => problem?.reason === 'Superseded')
  if (rollback === 'never' || overtaken) return false
  return troubles.some(({ problem, preexisting: preexisting, unobserved: unobserved }) => {
    if (!problem || preexisting || unobserved || NO_VERDICT.includes(problem.reason)) return false
    return rollback === 'on-failure-or-timeout' || !isTimeout(problem.reason)
  })
}

/** Putting these back could lose data, or run work twice. */
export function isNeverRestored(member: ResolvedObject): boolean {
  const { object, directives } = member.manifest
  const task = isKind(member, 'Pod') && runsToCompletion(object as Pod)
  return !directives.rollback || task || isKind(member, 'Job.batch', 'PersistentVolumeClaim', CRD)
}

export function isRestorable({ change }: Written): boolean {
  const { before, action, desired } = change
  // Undoing that could mean deleting it once more.
  const remade = action === 'Recreated' && holdsData(desired)
  return before !== undefined && !remade && !isNeverRestored(change)
}
