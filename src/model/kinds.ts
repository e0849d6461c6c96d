import type * as api from '@kubernetes/client-node'
import type { FieldPath } from './json.js'
import { groupKindOf, type KubeObject, type LiveObject, type TypeMeta } from './object.js'

/** A generated model as it travels: timestamps are text. */
type Wire<T> = T extends Date ? string : T extends object ? { [Key in keyof T]: Wire<T[Key]> } : T

type Live<T> = LiveObject & Wire<Omit<T, 'apiVersion' | 'kind' | 'metadata'>>

export type Pod = Live<api.V1Pod>
export type PodSpec = Wire<api.V1PodSpec>
export type Container = Wire<api.V1Container>
export type ContainerStatus = Wire<api.V1ContainerStatus>
export type Deployment = Live<api.V1Deployment>
export type ReplicaSet = Live<api.V1ReplicaSet>
export type StatefulSet = Live<api.V1StatefulSet>
export type DaemonSet = Live<api.V1DaemonSet>
export type Job = Live<api.V1Job>
export type PersistentVolumeClaim = Live<api.V1PersistentVolumeClaim>
export type Service = Live<api.V1Service>
export type KubeEvent = Live<api.CoreV1Event>

export const CRD = 'CustomResourceDefinition.apiextensions.k8s.io'

/** Deleting one of these deletes data with it. */
export const DATA_KINDS = ['PersistentVolumeClaim', 'PersistentVolume', 'Namespace', CRD]

const TEMPLATE_SPEC = ['spec', 'template', 'spec']

const POD_SPEC_PATHS = new Map<string, FieldPath>([
  ['Pod', ['spec']],
  ['PodTemplate', ['template', 'spec']],
  ['ReplicationController', TEMPLATE_SPEC],
  ['Deployment.apps', TEMPLATE_SPEC],
  ['ReplicaSet.apps', TEMPLATE_SPEC],
  ['StatefulSet.apps', TEMPLATE_SPEC],
  ['DaemonSet.apps', TEMPLATE_SPEC],
  ['Job.batch', TEMPLATE_SPEC],
  ['CronJob.batch', ['spec', 'jobTemplate', ...TEMPLATE_SPEC]],
])

/** Where a built-in kind keeps its pod spec. */
export function podSpecPath(object: KubeObject): FieldPath | undefined {
  return POD_SPEC_PATHS.get(groupKindOf(object))
}

/** Replaces its pods when its template changes. */
export function isRollingWorkload(object: TypeMeta): boolean {
  return ['Deployment.apps', 'StatefulSet.apps', 'DaemonSet.apps'].includes(groupKindOf(object))
}

/** Runs pods as soon as it is applied. */
export function isWorkload(object: TypeMeta): boolean {
  return (
    isRollingWorkload(object) ||
    ['ReplicaSet.apps', 'Job.batch', 'Pod'].includes(groupKindOf(object))
  )
}

// Listed by name, because CRDs use `k8s.io` too (Gateway API, volume snapshots).
const BUILT_IN_GROUPS =
  /^(|apps|batch|autoscaling|policy|extensions|(admissionregistration|apiextensions|apiregistration|certificates|coordination|discovery|events|flowcontrol\.apiserver|internal\.apiserver|networking|node|rbac\.authorization|resource|scheduling|storage|storagemigration)\.k8s\.io)$/

export function isCustomResource(object: TypeMeta): boolean {
  return !BUILT_IN_GROUPS.test(groupKindOf(object).slice(object.kind.length + 1))
}
