import { digList, digString, type FieldPath } from '../../model/json.js'
import type { ConfigReference } from './health.js'

/** A reference to a Secret or ConfigMap, with its location in a pod spec. */
export interface LocatedConfigReference extends ConfigReference {
  /** The path of the field that holds the name, relative to the pod spec. */
  path: FieldPath
}

/** A kind, and the dotted path of a field that names an object of it. `*` matches any list index. */
type ReferencePattern = [kind: ConfigReference['kind'], pattern: string]

const CONTAINER_PATTERNS: ReferencePattern[] = [
  ['Secret', 'env.*.valueFrom.secretKeyRef.name'],
  ['Secret', 'envFrom.*.secretRef.name'],
  ['ConfigMap', 'env.*.valueFrom.configMapKeyRef.name'],
  ['ConfigMap', 'envFrom.*.configMapRef.name'],
]

const POD_SPEC_PATTERNS: ReferencePattern[] = [
  ...['initContainers', 'containers'].flatMap((list) =>
    CONTAINER_PATTERNS.map(([kind, pattern]): ReferencePattern => [kind, `${list}.*.${pattern}`]),
  ),
  ['Secret', 'volumes.*.secret.secretName'],
  ['Secret', 'volumes.*.projected.sources.*.secret.name'],
  ['ConfigMap', 'volumes.*.configMap.name'],
  ['ConfigMap', 'volumes.*.projected.sources.*.configMap.name'],
]

/** Finds every Secret and ConfigMap that a pod's containers can read. */
export function findConfigReferences(podSpec: unknown): LocatedConfigReference[] {
  return POD_SPEC_PATTERNS.flatMap(([kind, pattern]) =>
    expandWildcards(podSpec, pattern).flatMap((path) => {
      const name = digString(podSpec, ...path)
      const key = digString(podSpec, ...path.slice(0, -1), 'key')
      return name ? [{ kind, name, key, path }] : []
    }),
  )
}

/** Turns a pattern into paths, replacing each `*` with every index of that list in `root`. */
function expandWildcards(root: unknown, pattern: string): FieldPath[] {
  let paths: FieldPath[] = [[]]
  for (const segment of pattern.split('.')) {
    paths = paths.flatMap((path) =>
      segment === '*'
        ? digList(root, ...path).map((_, index) => [...path, index])
        : [[...path, segment]],
    )
  }
  return paths
}
