import type { HealthContext } from '../health/core/health.js'
import type { LiveObject } from '../model/object.js'

/** What is known of an applied object at one moment. */
export interface Look {
  /** Its latest state or, once it is gone, the last that was seen. */
  live: LiveObject
  gone: boolean
  /** Another object that has taken its name. */
  replacement?: LiveObject
  around: HealthContext
  /** A watch can die without a sound, so only what happened before this is certain to be known. */
  listedAt: number
  /** It and what it owns have all been listed. */
  complete: boolean
  seesPods: boolean
  /** Why it can no longer be seen. */
  lost?: Error
}
