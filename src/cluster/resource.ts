import { groupOf } from '../model/object.js'

/** A kind, with what is needed to build its URLs in the API. */
export interface ApiResource {
  apiVersion: string
  kind: string
  plural: string
  namespaced: boolean
  /** It has a status subresource, so a controller is expected to report on it. */
  hasStatus?: boolean
  /** It is defined by a CRD in this deploy's manifests. */
  definedInDeploy?: boolean
}

function builtIn(apiVersion: string, kind: string, plural: string, namespaced = true): ApiResource {
  return { apiVersion, kind, plural, namespaced }
}

export const PODS = builtIn('v1', 'Pod', 'pods')
export const EVENTS = builtIn('v1', 'Event', 'events')
export const SECRETS = builtIn('v1', 'Secret', 'secrets')
export const SERVICES = builtIn('v1', 'Service', 'services')
export const CONFIG_MAPS = builtIn('v1', 'ConfigMap', 'configmaps')
export const SERVICE_ACCOUNTS = builtIn('v1', 'ServiceAccount', 'serviceaccounts')
export const PVCS = builtIn('v1', 'PersistentVolumeClaim', 'persistentvolumeclaims')
export const NAMESPACES = builtIn('v1', 'Namespace', 'namespaces', false)
export const NODES = builtIn('v1', 'Node', 'nodes', false)
export const REPLICA_SETS = builtIn('apps/v1', 'ReplicaSet', 'replicasets')
export const REPLICATION_CONTROLLERS = builtIn(
  'v1',
  'ReplicationController',
  'replicationcontrollers',
)
export const DEPLOYMENTS = builtIn('apps/v1', 'Deployment', 'deployments')
export const STATEFUL_SETS = builtIn('apps/v1', 'StatefulSet', 'statefulsets')
export const DAEMON_SETS = builtIn('apps/v1', 'DaemonSet', 'daemonsets')
export const JOBS = builtIn('batch/v1', 'Job', 'jobs')
export const CRON_JOBS = builtIn('batch/v1', 'CronJob', 'cronjobs')
export const AUTOSCALERS = builtIn(
  'autoscaling/v2',
  'HorizontalPodAutoscaler',
  'horizontalpodautoscalers',
)
export const STORAGE_CLASSES = builtIn('storage.k8s.io/v1', 'StorageClass', 'storageclasses', false)
export const CRDS = builtIn(
  'apiextensions.k8s.io/v1',
  'CustomResourceDefinition',
  'customresourcedefinitions',
  false,
)

/** Every supported cluster serves these resources, so a typical deploy needs no discovery request. */
export const WELL_KNOWN = [
  ...[PODS, SECRETS, CONFIG_MAPS, NAMESPACES, REPLICA_SETS, DEPLOYMENTS, STATEFUL_SETS],
  ...[DAEMON_SETS, JOBS, AUTOSCALERS, STORAGE_CLASSES, CRDS, SERVICE_ACCOUNTS, PVCS],
  SERVICES,
  CRON_JOBS,
  builtIn('networking.k8s.io/v1', 'Ingress', 'ingresses'),
]

/** Whether to fetch objects of this kind one by one, because a list of them can be very large. */
export function isFetchedByName({ apiVersion, kind }: ApiResource): boolean {
  return [PODS, SECRETS, CONFIG_MAPS, CRDS].some(
    (other) => other.apiVersion === apiVersion && other.kind === kind,
  )
}

/** Returns a key that identifies one kind in one namespace. */
export function collectionKey(collection: { resource: ApiResource; namespace: string }): string {
  return `${collection.resource.apiVersion}/${collection.resource.plural}/${collection.namespace}`
}

export function groupVersionPath(apiVersion: string): string {
  const escaped = apiVersion.split('/').map(encodeURIComponent).join('/')
  return groupOf(apiVersion) ? `/apis/${escaped}` : `/api/${escaped}`
}

export function pathOf(resource: ApiResource, namespace: string, name?: string): string {
  const scope = resource.namespaced && namespace ? ['namespaces', namespace] : []
  const segments = [...scope, resource.plural, ...(name === undefined ? [] : [name])]
  return `${groupVersionPath(resource.apiVersion)}/${segments.map(encodeURIComponent).join('/')}`
}

/** Returns the name that RBAC and `kubectl auth can-i` use, such as `deployments.apps`. */
export function qualifiedName({ apiVersion, plural }: ApiResource): string {
  return groupOf(apiVersion) ? `${plural}.${groupOf(apiVersion)}` : plural
}
