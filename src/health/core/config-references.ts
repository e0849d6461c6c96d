import { digList, digString, type FieldPath } from '../../model/json.js'
import type { ConfigReference } from './health.js'

export interface ConfigUse extends ConfigReference {
  /** In the pod spec. */
  path: FieldPath
}

const CONTAINER_WAYS: [ConfigReference['kind'], string][] = [
  ['Secret', 'env.*.valueFrom.secretKeyRef.name'],
  ['Secret', 'envFrom.*.secretRef.name'],
  ['ConfigMap', 'env.*.valueFrom.configMapKeyRef.name'],
  ['ConfigMap', 'envFrom.*.configMapRef.name'],
]

const WAYS: typeof CONTAINER_WAYS = [
  ...['initContainers', 'containers'].flatMap((list) =>
    CONTAINER_WAYS.map(([kind, way]): (typeof WAYS)[number] => [kind, `${list}.*.${way}`]),
  ),
  ['Secret', 'volumes.*.secret.secretName'],
  ['Secret', 'volumes.*.projected.sources.*.secret.name'],
  ['ConfigMap', 'volumes.*.configMap.name'],
  ['ConfigMap', 'volumes.*.projected.sources.*.configMap.name'],
]

/** Every Secret and ConfigMap that a pod's containers can read. */
export function configUses(podSpec: unknown): ConfigUse[] {
  return WAYS.flatMap(([kind, way]) =>
    expand(podSpec, way).flatMap((path) => {
      const name = digString(podSpec, ...path)
      const key = digString(podSpec, ...path.slice(0, -1), 'key')
      return name ? [{ kind, name, key, path }] : []
    }),
  )
}

/** The paths that `way` stands for, where `*` is any index. */
function expand(root: unknown, way: string): FieldPath[] {
  let paths: FieldPath[] = [[]]
  for (const step of way.split('.')) {
    paths = paths.flatMap((path) =>
      step === '*' ? digList(root, ...path).map((_, index) => [...path, index]) : [[...path, step]],
    )
  }
  return paths
}
