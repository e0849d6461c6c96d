import type { Outage } from '../../cluster/informer.js'
import type { HealthContext } from '../../health/core/health.js'
import type { LiveObject } from '../../model/object.js'

/** What the informers know about one applied object at one moment. */
export interface Observation {
  /** The latest version of the object or, if it has been deleted, the last version that was seen. */
  live: LiveObject
  isDeleted: boolean
  /** A different object with the same name, which was created after the applied one was deleted. */
  replacement?: LiveObject
  /** Provides the object's children and events. */
  context: HealthContext
  /**
   * When the oldest of the current lists of the object and its children started, or -Infinity if one
   * has not arrived yet. A watch can die silently, so changes after this time may have been missed.
   */
  listedAt: number
  /** The object and all kinds of child that it may have were listed at least once. */
  isComplete: boolean
  /** False if an informer for the object's pods or other children has failed, as without permission. */
  canListPods: boolean
  /** The error that stopped the informer for the object itself. */
  watchError?: Error
  /** The object or its children cannot be listed at the moment, so this observation may be stale. */
  outage?: Outage
}

/** Whether two values are the same object in the cluster, even if they are different versions of it. */
export function isSameObject(a: LiveObject, b: LiveObject): boolean {
  return a.metadata.uid === b.metadata.uid
}

/** Removes repeated objects, and keeps the last value of each. */
export function uniqueByUid(objects: readonly LiveObject[]): LiveObject[] {
  return [...new Map(objects.map((object) => [object.metadata.uid, object])).values()]
}
