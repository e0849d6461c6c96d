import { findConfigReferences } from '../health/core/config-references.js'
import { findPodSpecPaths } from '../model/containers.js'
import { dig } from '../model/json.js'
import { isCustomResource } from '../model/kinds.js'
import type { KubeObject } from '../model/object.js'
import { isKind, type ResolvedObject } from '../plan/plan.js'

/** Whether `config` is a ConfigMap or Secret that `object` reads. */
export function readsConfig(object: KubeObject, config: ResolvedObject): boolean {
  const { resource, namespace, name } = config.ref
  if (!isKind(config, 'ConfigMap', 'Secret')) return false
  // Each operator has its own fields for this, so any value that is the name counts.
  if (isCustomResource(object)) {
    const mayReach = (object.metadata.namespace ?? namespace) === namespace
    return mayReach && hasValue(object.spec, name)
  }
  return (
    object.metadata.namespace === namespace &&
    findPodSpecPaths(object)
      .flatMap((path) => findConfigReferences(dig(object, ...path)))
      .some((reference) => reference.kind === resource.kind && reference.name === name)
  )
}

function hasValue(tree: unknown, value: string): boolean {
  if (typeof tree !== 'object' || tree === null) return tree === value
  return Object.values(tree).some((child) => hasValue(child, value))
}
