// Minimal CRDs for the Gateway API kinds that Traefik watches. Their schemas accept any field, and
// validate nothing. An HTTPRoute gets the specification's defaults, because controllers depend on
// them, and because they make a live route differ from its manifest as it does on a real cluster.
const GROUP = 'gateway.networking.k8s.io'

const object = (properties) => ({
  type: 'object',
  'x-kubernetes-preserve-unknown-fields': true,
  properties,
})
const listOf = (properties) => ({ type: 'array', items: object(properties) })
const stringOr = (value) => ({ type: 'string', default: value })

const ANY_PATH = { type: 'PathPrefix', value: '/' }
const HTTP_ROUTE_SPEC = object({
  parentRefs: listOf({ group: stringOr(GROUP), kind: stringOr('Gateway') }),
  rules: listOf({
    matches: {
      default: [{ path: ANY_PATH }],
      ...listOf({
        path: {
          default: ANY_PATH,
          ...object({ type: stringOr(ANY_PATH.type), value: stringOr(ANY_PATH.value) }),
        },
        headers: listOf({ type: stringOr('Exact') }),
        queryParams: listOf({ type: stringOr('Exact') }),
      }),
    },
    backendRefs: listOf({
      group: stringOr(''),
      kind: stringOr('Service'),
      weight: { type: 'integer', default: 1 },
    }),
  }),
})

function crd(kind, plural, { scope = 'Namespaced', spec = object() } = {}) {
  const schema = { openAPIV3Schema: object({ spec, status: object() }) }
  const version = (name) => ({
    name,
    served: true,
    storage: name === 'v1',
    subresources: { status: {} },
    schema,
  })
  return {
    apiVersion: 'apiextensions.k8s.io/v1',
    kind: 'CustomResourceDefinition',
    metadata: {
      name: `${plural}.${GROUP}`,
      // The API server requires this annotation in every group under k8s.io.
      annotations: { 'api-approved.kubernetes.io': 'unapproved, for tests only' },
    },
    spec: {
      group: GROUP,
      scope,
      names: { kind, plural },
      versions: ['v1', 'v1beta1'].map(version),
    },
  }
}

export const GATEWAY_API_CRDS = [
  crd('GatewayClass', 'gatewayclasses', { scope: 'Cluster' }),
  crd('Gateway', 'gateways'),
  crd('HTTPRoute', 'httproutes', { spec: HTTP_ROUTE_SPEC }),
  crd('GRPCRoute', 'grpcroutes'),
  crd('TLSRoute', 'tlsroutes'),
  crd('ReferenceGrant', 'referencegrants'),
  crd('BackendTLSPolicy', 'backendtlspolicies'),
]
