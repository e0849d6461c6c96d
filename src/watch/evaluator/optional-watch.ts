import { hasCode } from '../../cluster/api-error.js'
import { groupKindOf, type TypeMeta } from '../../model/object.js'
import type { Evaluation } from '../core/evaluation.js'

/**
 * Whether a deploy goes on although it cannot list this object. The documented Role needs only `get`,
 * `create` and `patch` for a ReplicationController.
 */
export function isWatchOptional(object: TypeMeta, error: unknown): boolean {
  return groupKindOf(object) === 'ReplicationController' && hasCode(error, 403)
}

export const NOT_WATCHED: Evaluation = {
  state: 'Unverified',
  message: 'no permission to list replicationcontrollers',
  findings: [],
  pods: [],
  needsListAfter: -Infinity,
}
