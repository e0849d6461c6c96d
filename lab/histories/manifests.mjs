// Random manifests. Each field has only a few possible values, so two manifests of one object
// share some fields, disagree on some, and each have some that the other lacks. An optional field
// is `undefined` when it is left out.
import { isKubernetesAtLeast } from '../kubernetes-version.mjs'

export const WORKLOAD_KINDS = ['Deployment', 'StatefulSet']

const BUILDERS = { Deployment, StatefulSet, Service, ConfigMap, Secret, Widget }

/**
 * Returns a manifest for the object `{ kind, name, group, isHeadless }`. Immutable fields are the
 * same in all manifests of an object.
 */
export function randomManifest(random, object) {
  const draw = {
    ...random,
    maybe: (value, probability = 0.4) => (random.chance(probability) ? value : undefined),
    some: (values) => values.filter(() => random.chance(0.5)),
  }
  const { apiVersion, ...content } = BUILDERS[object.kind](draw, object)
  const metadata = {
    name: object.name,
    labels: draw.maybe(stringMap(draw, ['team', 'tier']), 0.7),
    annotations: draw.maybe(stringMap(draw, ['lab.test/docs', 'lab.test/contact'])),
  }
  return JSON.parse(JSON.stringify({ apiVersion, kind: object.kind, metadata, ...content }))
}

function stringMap({ some, pick }, keys) {
  return Object.fromEntries(some(keys).map((key) => [key, pick(['one', 'two'])]))
}

function Deployment(draw, object) {
  const { maybe, pick } = draw
  const strategies = [
    { type: 'Recreate' },
    { type: 'RollingUpdate' },
    { rollingUpdate: { maxSurge: pick([2, '50%']), maxUnavailable: maybe(0) } },
  ]
  const spec = { ...workloadSpec(draw, object), strategy: maybe(pick(strategies), 0.6) }
  return { apiVersion: 'apps/v1', spec }
}

function StatefulSet(draw, object) {
  const spec = {
    ...workloadSpec(draw, object),
    serviceName: object.name,
    podManagementPolicy: 'Parallel',
    updateStrategy: draw.maybe({ type: 'RollingUpdate', rollingUpdate: { partition: 0 } }),
  }
  // This field of a StatefulSet can be changed in Kubernetes 1.34, but not in 1.31.
  if (!isKubernetesAtLeast('1.34')) spec.revisionHistoryLimit = undefined
  return { apiVersion: 'apps/v1', spec }
}

function workloadSpec(draw, { name }) {
  const { maybe, pick, some } = draw
  const volumes = some(['cache', 'settings']).map((volume) => ({
    name: volume,
    ...pick([{ emptyDir: {} }, { emptyDir: { medium: 'Memory' } }, { configMap: { name: 'any' } }]),
  }))
  const containers = [pick(['app', 'app', 'web']), ...(maybe(['debug'], 0.3) ?? [])]
  const podSpec = {
    nodeName: 'virtual',
    terminationGracePeriodSeconds: 0,
    serviceAccountName: maybe('default', 0.2),
    nodeSelector: maybe(stringMap(draw, ['disk', 'zone']), 0.2),
    tolerations: maybe([{ key: pick(['spot', 'gpu']), operator: 'Exists' }], 0.2),
    initContainers: maybe(
      pick([
        ['fetch', 'migrate'],
        ['migrate', 'fetch'],
      ]).map((init) => ({ name: init, image: 'lab.test/init:1' })),
      0.3,
    ),
    containers: containers.map((container) => randomContainer(draw, container, volumes)),
    volumes,
  }
  return {
    // Most workloads have no pods, because pods cost time and do not affect field ownership.
    replicas: pick([0, 0, 0, 0, 1, 2, undefined]),
    revisionHistoryLimit: maybe(pick([5, 20]), 0.2),
    selector: { matchLabels: { app: name } },
    template: {
      metadata: {
        labels: { app: name, ...stringMap(draw, ['version']) },
        annotations: maybe(stringMap(draw, ['lab.test/scrape'])),
      },
      spec: podSpec,
    },
  }
}

function randomContainer({ maybe, pick, some }, name, volumes) {
  const envSources = [
    { value: 'one' },
    { value: 'two' },
    { valueFrom: { fieldRef: { fieldPath: 'metadata.name' } } },
  ]
  const probe = () => ({
    ...pick([{ httpGet: { port: 8080 } }, { tcpSocket: { port: 8080 } }]),
    periodSeconds: maybe(5),
  })
  const envNames = pick([
    ['MODE', 'DEBUG', 'REGION'],
    ['REGION', 'MODE', 'DEBUG'],
  ])
  return {
    name,
    // The default of `imagePullPolicy` depends on the tag.
    image: `lab.test/${name}:${pick(['1', '2', '3', 'latest'])}`,
    imagePullPolicy: maybe('Always', 0.15),
    args: maybe(some(['--verbose', '--fast'])),
    env: some(envNames).map((variable) => ({ name: variable, ...pick(envSources) })),
    ports: some(['http', 'metrics']).map((port, index) => ({
      name: `${name}-${port}`,
      containerPort: pick([8080, 9090]) + index,
    })),
    // Without a readiness probe, every deploy would wait to see whether the pod stays up.
    readinessProbe: probe(),
    livenessProbe: maybe(probe()),
    resources: maybe({
      requests: { cpu: pick(['1m', '0.001', '2m']) },
      limits: maybe({ cpu: pick(['1', '1000m', null]), memory: pick(['1Gi', '1024Mi']) }),
    }),
    volumeMounts: some(volumes).map((volume) => ({
      name: volume.name,
      mountPath: `/${volume.name}`,
    })),
  }
}

function Service(draw, { name, isHeadless }) {
  const { maybe, pick } = draw
  const type = isHeadless ? undefined : pick([undefined, 'ClusterIP', 'NodePort'])
  const spec = {
    type,
    clusterIP: isHeadless ? maybe('None', 0.7) : undefined,
    externalTrafficPolicy: type === 'NodePort' ? maybe('Local') : undefined,
    sessionAffinity: maybe('ClientIP', 0.3),
    selector: { app: name, track: maybe(pick(['stable', 'next']), 0.3) },
    ports: [
      { name: 'http', port: pick([80, 80, 8080]), targetPort: maybe(pick([8080, 'http'])) },
      ...(maybe([{ name: 'metrics', port: 9090 }]) ?? []),
    ],
  }
  return { apiVersion: 'v1', spec }
}

function ConfigMap(draw) {
  return {
    apiVersion: 'v1',
    data: stringMap(draw, ['mode', 'level', 'app.properties']),
    binaryData: draw.maybe({ logo: btoa(draw.pick(['one', 'two'])) }, 0.2),
  }
}

function Secret({ some, pick, maybe }) {
  const values = some(['password', 'token', 'api-key']).map((key) => [
    key,
    `s3cr3t-${pick([1, 2])}`,
  ])
  const encoded = values.map(([key, value]) => [key, btoa(value)])
  const { data, stringData } = pick([
    { data: Object.fromEntries(encoded) },
    { stringData: Object.fromEntries(values) },
  ])
  // The empty value is a placeholder for a controller to fill in.
  return { apiVersion: 'v1', data: { ...data, 'ca.crt': maybe('') }, stringData }
}

function Widget(draw, { group }) {
  const { maybe, pick, some } = draw
  const spec = {
    size: pick([1, 2]),
    policy: maybe('allow'),
    hosts: maybe(pick([['a'], ['a', 'b'], null]), 0.6),
    options: maybe(stringMap(draw, ['colour', 'shape']), 0.6),
    selector: maybe({ app: 'widget', ...stringMap(draw, ['track']) }, 0.7),
    routes: some(['read', 'write']).map((name) => ({ name, weight: maybe(pick([1, 2])) })),
  }
  return { apiVersion: `${group}/${pick(['v1', 'v1', 'v1beta1'])}`, spec }
}

/** The CRD of Widget. It has two versions, a default, and both atomic and merged lists and maps. */
export function widgetDefinition(group) {
  const [string, integer] = [{ type: 'string' }, { type: 'integer' }]
  const objectOf = (properties) => ({ type: 'object', properties })
  const map = { type: 'object', additionalProperties: string }
  const spec = objectOf({
    size: integer,
    policy: { ...string, default: 'deny' },
    hosts: { type: 'array', items: string },
    options: map,
    selector: { ...map, 'x-kubernetes-map-type': 'atomic' },
    routes: {
      type: 'array',
      items: { ...objectOf({ name: string, weight: integer }), required: ['name'] },
      'x-kubernetes-list-type': 'map',
      'x-kubernetes-list-map-keys': ['name'],
    },
  })
  const versions = ['v1', 'v1beta1'].map((name) => ({
    name,
    served: true,
    storage: name === 'v1',
    schema: { openAPIV3Schema: objectOf({ spec }) },
  }))
  return {
    metadata: { name: `widgets.${group}` },
    spec: { group, scope: 'Namespaced', names: { kind: 'Widget', plural: 'widgets' }, versions },
  }
}

/** Its range includes every count above zero that a history uses, so it never scales by itself. */
export function autoscalerManifest({ kind, name }, labels) {
  return {
    apiVersion: 'autoscaling/v2',
    kind: 'HorizontalPodAutoscaler',
    metadata: { name, labels },
    spec: { scaleTargetRef: { apiVersion: 'apps/v1', kind, name }, maxReplicas: 9 },
  }
}

export function withoutNulls(manifest) {
  return JSON.parse(JSON.stringify(manifest, (_, value) => value ?? undefined))
}
