// The maps in which every value is a string: labels, annotations, selectors and data.
import { digMap, type FieldPath } from '../../model/json.js'
import { podSpecPath } from '../../model/kinds.js'
import { groupKindOf, type KubeObject } from '../../model/object.js'

const DATA_FIELDS_BY_KIND = new Map([
  ['Secret', ['data', 'stringData']],
  ['ConfigMap', ['data', 'binaryData']],
])

/**
 * Replaces null with an empty string in these maps. The API server does the same for a `key:` with
 * no value, and later code can then rely on string values.
 */
export function fillEmptyStrings(object: KubeObject): void {
  for (const map of findStringMapPaths(object).map((path) => digMap(object, ...path))) {
    for (const key of Object.keys(map)) map[key] ??= ''
  }
}

export function findStringMapPaths(object: KubeObject): FieldPath[] {
  const kind = groupKindOf(object)
  const podSpec = podSpecPath(object)
  const metadataPaths: FieldPath[] = [['metadata']]
  if (podSpec && kind !== 'Pod') metadataPaths.push([...podSpec.slice(0, -1), 'metadata'])
  return [
    ...metadataPaths.flatMap((path) => ['labels', 'annotations'].map((field) => [...path, field])),
    ...(DATA_FIELDS_BY_KIND.get(kind) ?? []).map((field) => [field]),
    ...(podSpec
      ? [
          ['spec', 'selector', 'matchLabels'],
          [...podSpec, 'nodeSelector'],
        ]
      : []),
    ...(kind === 'Service' ? [['spec', 'selector']] : []),
  ]
}
