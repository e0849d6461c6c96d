import { FIELD_MANAGER } from '../../cluster/api.js'
import type { HealthRules } from '../../health/custom/assess.js'
import type { LiveObject } from '../../model/object.js'
import { managedFieldsOf } from '../../ownership/field-managers.js'
import type { Change, ResolvedObject } from '../../plan/plan.js'

/** An object that has been applied, or that needed no write, and whose rollout can be watched. */
export interface AppliedObject extends ResolvedObject, Pick<Change, 'autoscaled' | 'waitingHooks'> {
  rules: HealthRules
  /** The API server's response to this run's write or, if there was no write, the object as read. */
  live: LiveObject
  /** The version that the write replaced. Missing if the object did not exist. */
  before?: LiveObject
  /** An earlier run applied it, and this one only checks the result. */
  isWatchMode?: boolean
}

/** Whether this run created the object or changed its spec, which gives its controller new work. */
export function hasNewGeneration({ live, before }: AppliedObject): boolean {
  const [current, previous] = [live.metadata, before?.metadata]
  return current.uid !== previous?.uid || current.generation !== previous.generation
}

/**
 * Whether a cluster timestamp is no earlier than this run's change, or true if there was no change.
 * The time of the change comes from `managedFields`, so the runner's clock skew does not matter.
 */
export function isAfterChange(applied: AppliedObject, timestamp = ''): boolean {
  if (!hasNewGeneration(applied)) return true
  const writes = managedFieldsOf(applied.live).filter(({ manager }) => manager === FIELD_MANAGER)
  return writes.every(({ time = '' }) => timestamp >= time)
}
