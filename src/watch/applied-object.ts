import { FIELD_MANAGER } from '../cluster/api.js'
import { managedFieldsOf } from '../ownership/managers.js'
import type { HealthRules } from '../health/custom/assess.js'
import type { LiveObject } from '../model/object.js'
import type { ResolvedObject } from '../model/plan.js'

/** An object from the moment when its deadline starts. */
export interface AppliedObject extends ResolvedObject {
  rules: HealthRules
  /** The server's answer to our write or, with no write, the object as we found it. */
  live: LiveObject
  /** As it was before this run. */
  before?: LiveObject
}

/** This run gave the object's controller something new to do. */
export function wasChanged({ live, before }: AppliedObject): boolean {
  const [now, then] = [live.metadata, before?.metadata]
  return now.uid !== then?.uid || now.generation !== then.generation
}

/** Compares with the server's own stamp on our write, so that no second clock comes into it. */
export function isAfterChange(applied: AppliedObject, timestamp = ''): boolean {
  if (!wasChanged(applied)) return true
  const writes = managedFieldsOf(applied.live).filter(({ manager }) => manager === FIELD_MANAGER)
  return writes.every(({ time = '' }) => timestamp >= time)
}
