// Objects, members and changes for the tables of the deploy's rules.
import type { FieldSet } from '../../src/ownership/field-set.js'
import type { Change } from '../../src/deploy/plan/change.js'
import { manifestOf } from '../../src/manifests/directives.js'
import type { LiveObject, ManagedFieldsEntry } from '../../src/model/object.js'

const GROUPS: [RegExp, string][] = [
  [/^(Deployment|StatefulSet)$/, 'apps'],
  [/^(Cron)?Job$/, 'batch'],
  [/Role/, 'rbac.authorization.k8s.io'],
  [/Webhook/, 'admissionregistration.k8s.io'],
  [/^CustomResourceDefinition$/, 'apiextensions.k8s.io'],
  [/^Widget$/, 'example.com'],
]

/** `name` is `Deployment/web`. */
export function live(
  name: string,
  { metadata, ...rest }: { metadata?: object; [field: string]: unknown } = {},
): LiveObject {
  const [kind, own = 'web'] = name.split('/')
  const group = GROUPS.find(([pattern]) => pattern.test(kind))?.[1]
  return {
    apiVersion: group ? `${group}/v1` : 'v1',
    kind,
    metadata: { name: own, uid: 'u', resourceVersion: '1', ...metadata },
    ...rest,
  }
}

/** `annotated({stage: '1'})`, to spread into an object. */
export function annotated(directives: Record<string, string>): { metadata: object } {
  const entries = Object.entries(directives).map(([key, value]) => [`kube-rollout/${key}`, value])
  return { metadata: { annotations: Object.fromEntries(entries) } }
}

/** Each path is `spec.replicas`. Ours is an apply, and any other an update. */
export function owner(
  manager: string,
  paths: string[],
  rest: Partial<ManagedFieldsEntry> = {},
): ManagedFieldsEntry {
  const fieldsV1: FieldSet = {}
  for (const path of paths) {
    path.split('.').reduce((node, name) => (node[`f:${name}`] ??= {}) as FieldSet, fieldsV1)
  }
  const operation = manager === 'kube-rollout' ? 'Apply' : 'Update'
  return {
    manager,
    operation,
    apiVersion: 'apps/v1',
    time: '2030-01-01T00:00:00Z',
    fieldsV1,
    ...rest,
  }
}

export function owned(object: LiveObject, ...managedFields: ManagedFieldsEntry[]): LiveObject {
  return { ...object, metadata: { ...object.metadata, managedFields } }
}

export function change(object: LiveObject, rest: Partial<Change> = {}): Change {
  const { apiVersion, kind, metadata } = object
  const namespaced = !/^(Namespace|Cluster|Custom)|Webhook/.test(kind)
  const resource = {
    apiVersion,
    kind,
    plural: `${kind.toLowerCase()}s`,
    namespaced,
    definedInDeploy: kind === 'Widget',
  }
  return {
    ref: { resource, namespace: namespaced ? 'shop' : '', name: metadata.name },
    manifest: manifestOf(object),
    desired: object,
    rules: {},
    action: 'Configured',
    write: true,
    takeovers: [],
    ...rest,
  }
}
