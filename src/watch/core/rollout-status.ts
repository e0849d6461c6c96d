import type { LiveObject } from '../../model/object.js'
import type { AppliedObject } from './applied-object.js'
import type { Evaluation } from './evaluation.js'

/** The current state of one object's rollout, or its result once the rollout has ended. */
export interface RolloutStatus extends Pick<
  Evaluation,
  'state' | 'message' | 'next' | 'problem' | 'findings' | 'pods'
> {
  applied: AppliedObject
  /** The most recently observed version of the object. */
  live: LiveObject
  /** The object was already unhealthy when this run first saw it, and this run did not change it. */
  preexisting?: boolean
}
