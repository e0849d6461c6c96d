import type * as api from '@kubernetes/client-node'
import type { FieldPath } from './json.js'
import { groupKindOf, type KubeObject, type LiveObject, type TypeMeta } from './object.js'

/** A client-node model type in its JSON form, where timestamps are strings instead of Dates. */
type Serialized<T> = T extends Date
  ? string
  : T extends object
    ? { [Key in keyof T]: Serialized<T[Key]> }
    : T

type Live<T> = LiveObject & Serialized<Omit<T, 'apiVersion' | 'kind' | 'metadata'>>

export type Pod = Live<api.V1Pod>
export type PodSpec = Serialized<api.V1PodSpec>
export type Container = Serialized<api.V1Container>
export type ContainerStatus = Serialized<api.V1ContainerStatus>
export type Deployment = Live<api.V1Deployment>
export type ReplicaSet = Live<api.V1ReplicaSet>
export type ReplicationController = Live<api.V1ReplicationController>
export type StatefulSet = Live<api.V1StatefulSet>
export type DaemonSet = Live<api.V1DaemonSet>
export type Job = Live<api.V1Job>
export type PersistentVolumeClaim = Live<api.V1PersistentVolumeClaim>
export type Service = Live<api.V1Service>
export type KubeEvent = Live<api.CoreV1Event>

/** The group-qualified kind of a CRD, in the format that `groupKindOf` returns. */
export const CRD = 'CustomResourceDefinition.apiextensions.k8s.io'

const TEMPLATE_SPEC_PATH = ['spec', 'template', 'spec']

const POD_SPEC_PATHS = new Map<string, FieldPath>([
  ['Pod', ['spec']],
  ['PodTemplate', ['template', 'spec']],
  ['ReplicationController', TEMPLATE_SPEC_PATH],
  ['Deployment.apps', TEMPLATE_SPEC_PATH],
  ['ReplicaSet.apps', TEMPLATE_SPEC_PATH],
  ['StatefulSet.apps', TEMPLATE_SPEC_PATH],
  ['DaemonSet.apps', TEMPLATE_SPEC_PATH],
  ['Job.batch', TEMPLATE_SPEC_PATH],
  ['CronJob.batch', ['spec', 'jobTemplate', ...TEMPLATE_SPEC_PATH]],
])

/** Returns the path to the pod spec of a built-in kind, or undefined if there is none. */
export function podSpecPath(object: KubeObject): FieldPath | undefined {
  return POD_SPEC_PATHS.get(groupKindOf(object))
}

/** Whether the object is a workload that replaces its pods when its pod template changes. */
export function isRollingWorkload(object: TypeMeta): boolean {
  return ['Deployment.apps', 'StatefulSet.apps', 'DaemonSet.apps'].includes(groupKindOf(object))
}

/** Whether the object runs pods as soon as it is applied. A CronJob, for example, does not. */
export function isWorkload(object: TypeMeta): boolean {
  return (
    isRollingWorkload(object) ||
    ['ReplicaSet.apps', 'ReplicationController', 'Job.batch', 'Pod'].includes(groupKindOf(object))
  )
}

export function isConfig(object: TypeMeta): boolean {
  return ['ConfigMap', 'Secret'].includes(groupKindOf(object))
}

// The groups are listed individually, because some CRDs also have a group that ends in `k8s.io`,
// such as Gateway API and volume snapshots.
const BUILT_IN_GROUPS =
  /^(|apps|batch|autoscaling|policy|extensions|(admissionregistration|apiextensions|apiregistration|certificates|coordination|discovery|events|flowcontrol\.apiserver|internal\.apiserver|networking|node|rbac\.authorization|resource|scheduling|storage|storagemigration)\.k8s\.io)$/

export function isCustomResource(object: TypeMeta): boolean {
  return !BUILT_IN_GROUPS.test(groupKindOf(object).slice(object.kind.length + 1))
}
