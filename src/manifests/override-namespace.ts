// Applies the `override-namespace` input.
import { digList, digMap, digString } from '../model/json.js'
import type { Manifest } from '../model/manifest.js'
import { groupKindOf, type KubeObject } from '../model/object.js'

const BINDING = /^(Cluster)?RoleBinding\.rbac\.authorization\.k8s\.io$/
// The user name of one ServiceAccount, or the group of all those in a namespace.
const SERVICE_ACCOUNT_NAME = /^(system:serviceaccounts?:)([^:]+)(:.+)?$/

/**
 * Returns the namespaces other than `target` that the manifests were written for: those that the
 * namespaced objects specify, and those in which a binding expects one of their ServiceAccounts.
 */
export function namespacesToLeave(
  manifests: readonly Manifest[],
  target: string,
  namespaced = manifests,
): Set<string> {
  const objects = manifests.map(({ object }) => object)
  const accounts = objects
    .filter((object) => groupKindOf(object) === 'ServiceAccount' && !object.metadata.namespace)
    .map(({ metadata }) => metadata.name)
  const ownSubjects = objects
    .flatMap((object) => (BINDING.test(groupKindOf(object)) ? digList(object, 'subjects') : []))
    .filter((subject) => digString(subject, 'kind') === 'ServiceAccount')
    // Every namespace has a ServiceAccount named `default`.
    .filter((subject) =>
      accounts.some((name) => name !== 'default' && name === digString(subject, 'name')),
    )
  const namespaces = [
    ...namespaced.map(({ object }) => object.metadata.namespace ?? ''),
    ...ownSubjects.map((subject) => digString(subject, 'namespace') ?? ''),
  ]
  return new Set(namespaces.filter((namespace) => namespace && namespace !== target))
}

/**
 * Moves an object that specifies one of the namespaces in `from`, and a binding's ServiceAccount
 * subjects in them. Subjects in other namespaces, such as a monitoring agent, stay where they are.
 */
export function moveToNamespace(
  manifest: Manifest,
  from: ReadonlySet<string>,
  target: string,
): Manifest {
  const move = (namespace: string): string => (from.has(namespace) ? target : namespace)
  const { metadata, subjects } = manifest.object
  const object: KubeObject = { ...manifest.object }
  if (metadata.namespace) object.metadata = { ...metadata, namespace: move(metadata.namespace) }
  if (BINDING.test(groupKindOf(object)) && Array.isArray(subjects)) {
    object.subjects = digList(subjects).map((subject) => moveSubject(subject, move))
  }
  return { ...manifest, object }
}

function moveSubject(subject: unknown, move: (namespace: string) => string): unknown {
  const namespace = digString(subject, 'namespace')
  if (digString(subject, 'kind') === 'ServiceAccount') {
    return namespace ? { ...digMap(subject), namespace: move(namespace) } : subject
  }
  const [, prefix, inName, account = ''] =
    SERVICE_ACCOUNT_NAME.exec(digString(subject, 'name') ?? '') ?? []
  return prefix && inName ? { ...digMap(subject), name: prefix + move(inName) + account } : subject
}
