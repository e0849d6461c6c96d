import type { JsonMap } from './json.js'

interface OwnerReference {
  apiVersion: string
  kind: string
  name: string
  uid: string
  controller?: boolean
}

/** An entry of `metadata.managedFields`: the fields that one field manager owns. */
export interface ManagedFieldsEntry {
  manager: string
  operation: 'Apply' | 'Update'
  apiVersion: string
  subresource?: string
  time?: string
  fieldsType?: 'FieldsV1'
  fieldsV1?: JsonMap
}

export interface ObjectMeta {
  /** Empty for a manifest that has only a `generateName`. */
  name: string
  generateName?: string
  namespace?: string
  labels?: Record<string, string>
  annotations?: Record<string, string>
  uid?: string
  resourceVersion?: string
  generation?: number
  creationTimestamp?: string
  deletionTimestamp?: string
  ownerReferences?: OwnerReference[]
  managedFields?: ManagedFieldsEntry[]
}

/** Any Kubernetes object, as plain JSON. */
export interface KubeObject {
  apiVersion: string
  kind: string
  metadata: ObjectMeta
  [field: string]: unknown
}

/** An object as the API server returned it. */
export interface LiveObject extends KubeObject {
  metadata: ObjectMeta & { uid: string; resourceVersion: string }
}

/** Identifies an object by its type, namespace and name. */
export interface ObjectRef {
  apiVersion: string
  kind: string
  /** Empty for a cluster-scoped object. */
  namespace: string
  name: string
}

export type TypeMeta = Pick<KubeObject, 'apiVersion' | 'kind'>

/** Returns a reference to the object. If it has no name yet, its `generateName` is used instead. */
export function objectRefOf({ apiVersion, kind, metadata }: KubeObject): ObjectRef {
  const name = metadata.name || (metadata.generateName ?? '')
  return { apiVersion, kind, namespace: metadata.namespace ?? '', name }
}

/** Returns the API group: `apps` for `apps/v1`, or an empty string for the core group. */
export function groupOf(apiVersion: string): string {
  return apiVersion.slice(0, Math.max(0, apiVersion.indexOf('/')))
}

/**
 * Returns the kind with its API group, such as `Deployment.apps`, or `Service` for the core group.
 * The kind alone is ambiguous: for example, Knative also defines a Service.
 */
export function groupKindOf({ apiVersion, kind }: TypeMeta): string {
  const group = groupOf(apiVersion)
  return group ? `${kind}.${group}` : kind
}

/** Identifies an object by its kind, group, namespace and name: `Deployment.apps/shop/web`. */
export type ObjectId = string

/** Returns an ID that is the same for all references to one object, regardless of API version. */
export function objectIdOf(ref: ObjectRef): ObjectId {
  return `${groupKindOf(ref)}/${ref.namespace}/${ref.name}`
}

export function idOfObject(object: KubeObject): ObjectId {
  return objectIdOf(objectRefOf(object))
}

export function groupKindOfId(id: ObjectId): string {
  return id.slice(0, id.indexOf('/'))
}

/** Formats a reference the way all messages show it: `Deployment shop/web`. */
export function describeObject({ kind, namespace, name }: ObjectRef): string {
  return `${kind} ${namespace ? `${namespace}/` : ''}${name}`
}
