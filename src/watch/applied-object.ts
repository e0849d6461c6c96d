import type { ResourceRef } from '../cluster/api.js'
import { FIELD_MANAGER } from '../cluster/api.js'
import { managedFieldsOf } from '../ownership/managers.js'
import type { HealthRules } from '../health/custom/assess.js'
import type { Manifest } from '../model/manifest.js'
import type { LiveObject } from '../model/object.js'

/** An object that may come to be watched. */
export interface Subject {
  manifest: Manifest
  address: ResourceRef
}

/** An object from the moment when its deadline starts. */
export interface AppliedObject extends Subject {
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
