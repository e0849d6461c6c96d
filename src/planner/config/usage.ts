// Finds the ConfigMaps and Secrets that a workload's pods read, and which of their keys.
//
// Config digests are computed from these results, so a change to their content or order would restart workloads.
import {
  findConfigReferences,
  type LocatedConfigReference,
} from '../../health/core/config-references.js'
import { findPodSpecPaths } from '../../model/containers.js'
import { groupBy } from '../../model/group-by.js'
import { dig, digList, digMap, digString } from '../../model/json.js'
import { groupKindOf, type KubeObject } from '../../model/object.js'
import type { DesiredObject } from '../../plan/plan.js'

/** Returns the entries of a ConfigMap or Secret that a workload's pods read, or undefined if they do not use it. */
export function configEntriesUsedBy(
  workload: KubeObject,
  config: KubeObject,
): [string, unknown][] | undefined {
  if (config.metadata.namespace !== workload.metadata.namespace) return undefined
  const keys = podSpecsOf(workload).flatMap((podSpec) =>
    findConfigReferences(podSpec)
      .filter((use) => referencedName(use) === configName(config))
      .flatMap((use) => keysRead(podSpec, use)),
  )
  if (keys.length === 0) return undefined
  return Object.entries({ ...digMap(config, 'data'), ...digMap(config, 'binaryData') })
    .filter(([key]) => keys.includes(undefined) || keys.includes(key))
    .sort(([a], [b]) => (a < b ? -1 : 1))
}

/** Returns a function that finds which of `workloads` use a ConfigMap or Secret. */
export function configUserFinder<T extends DesiredObject>(
  workloads: readonly T[],
): (config: KubeObject) => T[] {
  const users = groupBy(workloads, ({ desired }) =>
    configNamesOf(desired).map((name) => inNamespaceOf(desired, name)),
  )
  return (config) => users.get(inNamespaceOf(config, configName(config))) ?? []
}

export function configNamesOf(workload: KubeObject): string[] {
  return [...new Set(podSpecsOf(workload).flatMap(findConfigReferences).map(referencedName))].sort()
}

export function configName(config: KubeObject): string {
  return `${groupKindOf(config)}/${config.metadata.name}`
}

export function inNamespaceOf({ metadata }: KubeObject, name: string): string {
  return `${metadata.namespace ?? ''}/${name}`
}

function podSpecsOf(object: KubeObject): unknown[] {
  return findPodSpecPaths(object).map((path) => dig(object, ...path))
}

/** In the result, undefined means all keys. */
function keysRead(podSpec: unknown, { key, path }: LocatedConfigReference): (string | undefined)[] {
  const items = digList(podSpec, ...path.slice(0, -1), 'items')
  return items.length > 0 ? items.map((item) => digString(item, 'key')) : [key]
}

/** For example, `ConfigMap/settings`. It equals the `configName` of the object that is referred to. */
function referencedName({ kind, name }: LocatedConfigReference): string {
  return `${kind}/${name}`
}
