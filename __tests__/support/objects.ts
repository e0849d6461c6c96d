// Builds live objects and planned changes for table tests.
import type { FieldSet } from '../../src/ownership/field-set.js'
import { manifestOf } from '../../src/manifests/directives.js'
import type { LiveObject, ManagedFieldsEntry } from '../../src/model/object.js'
import { type Change, resolvedObject } from '../../src/plan/plan.js'

const GROUPS: [RegExp, string][] = [
  [/^(Deployment|StatefulSet)$/, 'apps'],
  [/^(Cron)?Job$/, 'batch'],
  [/Role/, 'rbac.authorization.k8s.io'],
  [/Webhook/, 'admissionregistration.k8s.io'],
  [/^CustomResourceDefinition$/, 'apiextensions.k8s.io'],
  [/^Widget$/, 'example.com'],
]

/** `kindAndName` is written like `Deployment/web`. The name defaults to `web`. */
export function liveObject(
  kindAndName: string,
  { metadata, ...rest }: { metadata?: object; [field: string]: unknown } = {},
): LiveObject {
  const [kind, name = 'web'] = kindAndName.split('/')
  const group = GROUPS.find(([pattern]) => pattern.test(kind))?.[1]
  return {
    apiVersion: group ? `${group}/v1` : 'v1',
    kind,
    metadata: { name, uid: 'u', resourceVersion: '1', ...metadata },
    ...rest,
  }
}

/** Returns metadata with `kube-rollout/` annotations, to spread into an object. */
export function directives(values: Record<string, string>): { metadata: object } {
  const entries = Object.entries(values).map(([key, value]) => [`kube-rollout/${key}`, value])
  return { metadata: { annotations: Object.fromEntries(entries) } }
}

/** Paths are written like `spec.replicas`. kube-rollout's entry is an Apply, and any other an Update. */
export function managerEntry(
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

export function withManagers(
  object: LiveObject,
  ...managedFields: ManagedFieldsEntry[]
): LiveObject {
  return { ...object, metadata: { ...object.metadata, managedFields } }
}

export function changeOf(object: LiveObject, rest: Partial<Change> = {}): Change {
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
    ...resolvedObject(
      { resource, namespace: namespaced ? 'shop' : '', name: metadata.name },
      manifestOf(object),
    ),
    desired: object,
    rules: {},
    action: 'Configured',
    needsWrite: true,
    warnings: [],
    ...rest,
  }
}
