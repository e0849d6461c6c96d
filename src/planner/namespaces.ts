// Decides which namespace each object goes in, and notices a run whose `namespace` has no effect.
import { isDeepStrictEqual } from 'node:util'
import type { ApiResource } from '../cluster/resource.js'
import type { Reporter } from '../events/reporter.js'
import { moveToNamespace, namespacesToLeave } from '../manifests/override-namespace.js'
import type { Manifest } from '../model/manifest.js'
import { formatList } from '../model/text.js'
import { isKind, resolvedObject, type ResolvedObject } from '../plan/plan.js'
import type { Settings } from '../settings/settings.js'

export interface NamespaceContext {
  reporter: Pick<Reporter, 'warning'>
  /** The default namespace, for objects that do not specify one. */
  namespace: string
  settings: Pick<Settings, 'mode' | 'namespace' | 'overrideNamespace'>
}

/** A manifest with its final name, and the API resource that serves its kind. */
export interface ServedManifest {
  manifest: Manifest
  resource: ApiResource
}

export function placeInNamespaces(
  context: NamespaceContext,
  served: readonly ServedManifest[],
): ResolvedObject[] {
  const { reporter, namespace, settings } = context
  // A stored revision already has the namespaces that it was deployed to.
  const isStored = settings.mode === 'rollback' || settings.mode === 'promote'
  if (settings.overrideNamespace && !isStored) return moveAll(served, namespace)

  const objects = served.map((each) => place(each, namespace))
  const used = new Set(objects.map(({ ref }) => ref.namespace).filter(Boolean))
  if (!settings.namespace || used.size === 0 || used.has(namespace)) return objects
  reporter.warning({
    message: `namespace is ${namespace}, but no object is in it: the manifests specify ${formatList([...used])}`,
    next: isStored ? undefined : `to put the objects in ${namespace}, set override-namespace.`,
  })
  return objects.map((object) => ({ ...object, isOutsideNamespace: true }))
}

function moveAll(served: readonly ServedManifest[], target: string): ResolvedObject[] {
  const from = namespacesToLeave(
    served.map(({ manifest }) => manifest),
    target,
    served.filter(({ resource }) => resource.namespaced).map(({ manifest }) => manifest),
  )
  return served.map(({ manifest, resource }) => {
    const object = place({ manifest: moveToNamespace(manifest, from, target), resource }, target)
    // These cannot move, and the environment that the files were written for may be using them.
    const isLeftBehind = isKind(object, 'Namespace')
      ? from.has(object.ref.name)
      : !resource.namespaced &&
        !isDeepStrictEqual(object.manifest.object.subjects, manifest.object.subjects)
    return isLeftBehind ? { ...object, isOutsideNamespace: true } : object
  })
}

function place({ manifest, resource }: ServedManifest, defaultNamespace: string): ResolvedObject {
  const { namespace: ownNamespace, ...metadata } = manifest.object.metadata
  const namespaceIfAny = ownNamespace?.length ? ownNamespace : defaultNamespace
  const namespace = resource.namespaced ? namespaceIfAny : ''
  const object = { ...manifest.object, metadata: { ...metadata, ...(namespace && { namespace }) } }
  return resolvedObject({ resource, namespace, name: metadata.name }, { ...manifest, object })
}
