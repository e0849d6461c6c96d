import type { JsonMap } from './json.js'

export interface OwnerReference {
  apiVersion: string
  kind: string
  name: string
  uid: string
  controller?: boolean
}

/** Which fields one manager has set, as the API server tracks it. */
export interface ManagedFieldsEntry {
  manager: string
  operation: 'Apply' | 'Update'
  apiVersion: string
  subresource?: string
  time?: string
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

export interface ObjectRef {
  apiVersion: string
  kind: string
  /** Empty for a cluster-scoped object. */
  namespace: string
  name: string
}

export type TypeMeta = Pick<KubeObject, 'apiVersion' | 'kind'>

export function objectRefOf({ apiVersion, kind, metadata }: KubeObject): ObjectRef {
  const name = metadata.name || (metadata.generateName ?? '')
  return { apiVersion, kind, namespace: metadata.namespace ?? '', name }
}

/** `apps` for `apps/v1`, and empty for the core group. */
export function groupOf(apiVersion: string): string {
  return apiVersion.slice(0, Math.max(0, apiVersion.indexOf('/')))
}

/** `Deployment.apps` or `Service`. The group matters: Knative has a Service too. */
export function groupKindOf({ apiVersion, kind }: TypeMeta): string {
  const group = groupOf(apiVersion)
  return group ? `${kind}.${group}` : kind
}

/** Identifies an object by its kind, group, namespace and name: `Deployment.apps/shop/web`. */
export type ObjectId = string

/** Equal for two references to one object, whatever their API versions. */
export function objectIdOf(ref: ObjectRef): ObjectId {
  return `${groupKindOf(ref)}/${ref.namespace}/${ref.name}`
}

/** `Deployment shop/web`: how every message names an object. */
export function describeObject({ kind, namespace, name }: ObjectRef): string {
  return `${kind} ${namespace ? `${namespace}/` : ''}${name}`
}
