// Recognizes the custom resources that only hold configuration. Like a ConfigMap, such an object is
// ready once it exists.

import { dig, digList, digMap, digString, isMap } from '../../model/json.js'
import { groupOf, type KubeObject, type TypeMeta } from '../../model/object.js'

// These kinds can have a status, but their operators write it only if a feature is turned on. A
// schema cannot show that: for any other kind, a missing status may mean that the operator is down.
const KINDS_WITH_OPTIONAL_STATUS: Partial<Record<string, string[]>> = {
  'monitoring.coreos.com': [
    ...['ServiceMonitor', 'PodMonitor', 'Probe', 'ScrapeConfig'],
    ...['PrometheusRule', 'AlertmanagerConfig'],
  ],
  'networking.istio.io': [
    ...['VirtualService', 'DestinationRule', 'Gateway', 'ServiceEntry'],
    ...['Sidecar', 'EnvoyFilter', 'ProxyConfig', 'WorkloadGroup'],
  ],
  'security.istio.io': ['AuthorizationPolicy', 'PeerAuthentication', 'RequestAuthentication'],
  'telemetry.istio.io': ['Telemetry'],
}

export function hasOptionalStatus({ apiVersion, kind }: TypeMeta): boolean {
  return KINDS_WITH_OPTIONAL_STATUS[groupOf(apiVersion)]?.includes(kind) ?? false
}

/** Returns a CRD's schema for the version that `object` uses. */
export function schemaOf(crd: KubeObject | undefined, { apiVersion }: TypeMeta): unknown {
  // A CRD that was created through v1beta1 can store fields that its schema does not have.
  if (dig(crd, 'spec', 'preserveUnknownFields') === true) return undefined
  const version = digList(crd, 'spec', 'versions').find((each) =>
    apiVersion.endsWith(`/${digString(each, 'name') ?? ''}`),
  )
  return dig(version, 'schema', 'openAPIV3Schema')
}

/** Whether the API server would drop a status from an object with this schema. */
export function excludesStatus(schema: unknown): boolean {
  if (!isMap(schema) || 'status' in digMap(schema, 'properties')) return false
  return !schema['x-kubernetes-preserve-unknown-fields'] && !schema.additionalProperties
}
