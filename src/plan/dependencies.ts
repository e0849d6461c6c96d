// The objects that a pod needs in order to start. Running pods keep working without most of them, so
// a deploy that pruned one would complete, and only the next pod would fail.
import { findConfigReferences } from '../health/core/config-references.js'
import { findPodSpecPaths } from '../model/containers.js'
import { dig, digList, digMap, digString } from '../model/json.js'
import { groupKindOf, type KubeObject, type ObjectId } from '../model/object.js'

/** For each kind, returns the names that a pod spec refers to. */
type NameFinders = Record<string, (podSpec: unknown) => (string | undefined)[]>

const NAMESPACED: NameFinders = {
  ConfigMap: (podSpec) => requiredConfigOf(podSpec, 'ConfigMap'),
  Secret: (podSpec) => [
    ...requiredConfigOf(podSpec, 'Secret'),
    ...stringsIn(podSpec, 'imagePullSecrets', 'name'),
    ...stringsIn(podSpec, 'volumes', 'csi', 'nodePublishSecretRef', 'name'),
    ...stringsIn(podSpec, 'volumes', 'azureFile', 'secretName'),
    ...digList(podSpec, 'volumes')
      .flatMap((volume) => Object.values(digMap(volume)))
      .map((source) => digString(source, 'secretRef', 'name')),
  ],
  ServiceAccount: (podSpec) => [
    digString(podSpec, 'serviceAccountName') ?? digString(podSpec, 'serviceAccount'),
  ],
  PersistentVolumeClaim: (podSpec) =>
    stringsIn(podSpec, 'volumes', 'persistentVolumeClaim', 'claimName'),
  'ResourceClaim.resource.k8s.io': (podSpec) =>
    stringsIn(podSpec, 'resourceClaims', 'resourceClaimName'),
  'ResourceClaimTemplate.resource.k8s.io': (podSpec) =>
    stringsIn(podSpec, 'resourceClaims', 'resourceClaimTemplateName'),
  'SecretProviderClass.secrets-store.csi.x-k8s.io': (podSpec) =>
    stringsIn(podSpec, 'volumes', 'csi', 'volumeAttributes', 'secretProviderClass'),
}

const CLUSTER_SCOPED: NameFinders = {
  'PriorityClass.scheduling.k8s.io': (podSpec) => [digString(podSpec, 'priorityClassName')],
  'RuntimeClass.node.k8s.io': (podSpec) => [digString(podSpec, 'runtimeClassName')],
}

/** The kinds that `dependenciesOf` can return, as `groupKindOf` writes them. */
export const DEPENDENCY_KINDS = [...Object.keys(NAMESPACED), ...Object.keys(CLUSTER_SCOPED)]

/** Returns what the pods of a workload need, or what a ServiceAccount gives to its pods. */
export function dependenciesOf(object: KubeObject, namespace: string): ObjectId[] {
  const podSpecs =
    groupKindOf(object) === 'ServiceAccount'
      ? [{ imagePullSecrets: object.imagePullSecrets }]
      : findPodSpecPaths(object).map((path) => dig(object, ...path))
  const idsFrom = (finders: NameFinders, scope: string): ObjectId[] =>
    Object.entries(finders).flatMap(([groupKind, findNames]) =>
      podSpecs.flatMap(findNames).flatMap((name) => (name ? `${groupKind}/${scope}/${name}` : [])),
    )
  return [...idsFrom(NAMESPACED, namespace), ...idsFrom(CLUSTER_SCOPED, '')]
}

function requiredConfigOf(podSpec: unknown, kind: string): string[] {
  return findConfigReferences(podSpec)
    .filter((use) => use.kind === kind)
    .filter(({ path }) => dig(podSpec, ...path.slice(0, -1), 'optional') !== true)
    .map(({ name }) => name)
}

function stringsIn(podSpec: unknown, list: string, ...path: string[]): (string | undefined)[] {
  return digList(podSpec, list).map((item) => digString(item, ...path))
}
