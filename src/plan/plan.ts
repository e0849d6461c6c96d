import { type ResourceRef, toObjectRef } from '../cluster/api.js'
import type { HealthRules } from '../health/custom/assess.js'
import { positionOf } from '../manifests/position.js'
import type { HookEvent } from '../model/hook.js'
import type { FieldPath } from '../model/json.js'
import type { Manifest } from '../model/manifest.js'
import {
  describeObject,
  groupKindOf,
  type KubeObject,
  type LiveObject,
  type ObjectId,
  objectIdOf,
} from '../model/object.js'
import type { Action } from '../model/outcome.js'
import type { Note, ObjectLocation } from '../model/problem.js'

// Planning adds to what is known about an object in four steps: resolved, snapshot, desired and
// change. All of them are plain data, and refer to other objects only by id.

/** An object of the run, with its final name and namespace, and a kind that the cluster serves. */
export interface ResolvedObject {
  id: ObjectId
  ref: ResourceRef
  manifest: Manifest
  /** It was added for `create-namespace`, and is not part of the release. */
  addedForCreateNamespace?: boolean
  /** The run is meant for `namespace`, but this object is not in it, so it may be another environment's. */
  isOutsideNamespace?: boolean
  /** It is a hook that this run applies at this event. */
  hookEvent?: HookEvent
}

/** An object, and what the cluster held before this run's first write. */
export interface ObjectSnapshot extends ResolvedObject {
  /** Missing if the object did not exist. */
  before?: LiveObject
  rules: HealthRules
  /** An autoscaler targets it. Unknown without permission to list autoscalers. */
  autoscaled?: boolean
  /** Its autoscaler also scales to zero, as KEDA does. */
  scalesToZero?: boolean
}

/** An object, and the body to apply: its manifest with stamps and config digests. */
export interface DesiredObject extends ObjectSnapshot {
  desired: KubeObject
}

/** What applying an object will do, according to a server-side dry run. */
export interface Change extends DesiredObject {
  action: Action
  /** True even for an unchanged object, if its field ownership or stamps need updating. */
  needsWrite: boolean
  /** The object as the server would store it. Missing if no dry run could show that. */
  preview?: KubeObject
  /** The dry run is deferred until these objects have been applied. */
  prerequisites?: ObjectId[]
  /** Fields of an earlier deploy tool that the server refuses to remove, so they are not adopted. */
  unremovableFields?: string[]
  /** The recreation leaves the old object's pods running, for the new one to adopt. */
  keepsPods?: boolean
  /** What the write takes over, removes, or leaves different from the manifest. Reported once it is true. */
  warnings: Note[]
  /** One of the warnings is about fields that the write takes from other managers. */
  hasTakeover?: boolean
  /** The hooks that run only once this object is ready. */
  waitingHooks?: WaitingHooks
}

export interface WaitingHooks {
  event: HookEvent
  names: string[]
}

/** An object that is in the cluster but not in the manifests. Its manifest is made from `live`. */
export interface ExistingObject extends ResolvedObject {
  live: LiveObject
}

/** Everything that a run intends to write. */
export interface Plan {
  /** In the order of the manifests. */
  changes: Record<ObjectId, Change>
  /** An object is listed once for each event that it runs at, and may be in `changes` too. */
  hooks: Change[]
}

export function resolvedObject(ref: ResourceRef, manifest: Manifest): ResolvedObject {
  return { id: objectIdOf(toObjectRef(ref)), ref, manifest }
}

export function planOf(changes: readonly Change[]): Plan {
  const members = changes.filter(({ hookEvent }) => !hookEvent)
  return {
    changes: Object.fromEntries(members.map((change) => [change.id, change])),
    hooks: changes.filter(({ hookEvent }) => hookEvent),
  }
}

export function changedObjectsOf(plan: Plan): Change[] {
  return Object.values(plan.changes).filter(({ action }) => action !== 'Unchanged')
}

export function idsOf(objects: readonly ResolvedObject[]): ObjectId[] {
  return objects.map(({ id }) => id)
}

/** `groupKinds` are written like `Deployment.apps`, or `Service` for the core group. */
export function isKind({ manifest }: ResolvedObject, ...groupKinds: string[]): boolean {
  return groupKinds.includes(groupKindOf(manifest.object))
}

/** The fields of a note that point at the object, and at the line of the field at `path`. */
export function locationOf({ ref, manifest }: ResolvedObject, path?: FieldPath): ObjectLocation {
  return { object: toObjectRef(ref), position: positionOf(manifest, path) }
}

/** For example, `Deployment shop/web`. */
export function displayName({ ref }: Pick<ResolvedObject, 'ref'>): string {
  return describeObject(toObjectRef(ref))
}

/** Whether it is one of Helm's hooks, which are not members of the release. */
export function isHook({ manifest }: ResolvedObject): boolean {
  return manifest.directives.hook !== undefined
}

export function isNewNamespace(snapshot: ObjectSnapshot): boolean {
  return isKind(snapshot, 'Namespace') && !snapshot.before
}
