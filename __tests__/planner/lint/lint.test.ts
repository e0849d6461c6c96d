import { describe, expect, test } from '@jest/globals'
import fc from 'fast-check'
import { ApiError } from '../../../src/cluster/api-error.js'
import type { LiveObject } from '../../../src/model/object.js'
import type { Change } from '../../../src/plan/plan.js'
import type { ClusterReader } from '../../../src/planner/lint/cluster-reader.js'
import { lint } from '../../../src/planner/lint/lint.js'
import { changeOf, liveObject } from '../../support/objects.js'

/** Holds `live`. Label selectors are the server's job, so a list returns every object of its kind. */
function clusterWith(...live: LiveObject[]): ClusterReader {
  return {
    get: async ({ kind, name }) =>
      live.find((each) => each.kind === kind && each.metadata.name === name),
    list: async ({ resource }) => live.filter(({ kind }) => kind === resource.kind),
  }
}

function failingWith(error: Error): ClusterReader {
  return { get: () => Promise.reject(error), list: () => Promise.reject(error) }
}

const NO_REQUESTS = failingWith(new Error('The manifests alone should have answered.'))
const FORBIDDEN = failingWith(new ApiError('read', { code: 403, message: '' }, { contacted: true }))

async function warningsOf(objects: (LiveObject | Change)[], cluster: ClusterReader) {
  const changes = objects.map((each) => ('desired' in each ? each : changeOf(each)) as Change)
  return (await lint(changes, cluster)).map(({ message, detail, next }) =>
    [message, detail, next].join(' '),
  )
}

function object(apiVersion: string, kindAndName: string, spec: unknown, annotations?: object) {
  return liveObject(kindAndName, { apiVersion, spec, metadata: { annotations, uid: kindAndName } })
}

const HTTP = { ports: [{ name: 'http', containerPort: 8080 }] }

function template({ labels = {}, annotations = {}, container = HTTP as object, pod = {} } = {}) {
  const metadata = { labels: { app: 'web', ...labels }, annotations }
  return { metadata, spec: { containers: [container], ...pod } }
}

const web = (options?: Parameters<typeof template>[0], name = 'web') =>
  object('apps/v1', `Deployment/${name}`, { template: template(options) })
const pod = (options?: Parameters<typeof template>[0]) => liveObject('Pod', template(options))
const service = (spec: object = {}, name = 'web') =>
  object('v1', `Service/${name}`, {
    selector: { app: 'web' },
    ports: [{ name: 'www', port: 80, targetPort: 8080 }],
    ...spec,
  })
const selecting = (labels: object) => service({ selector: { app: 'web', ...labels } })
const targeting = (targetPort?: string | number, port = {}) =>
  service({ ports: [{ port: 80, targetPort, ...port }] }, 'other')
const ingress = (backend: object, annotations?: object) =>
  object(
    'networking.k8s.io/v1',
    'Ingress',
    { rules: [{ http: { paths: [{ backend }] } }] },
    annotations,
  )
const to = (name: string, port: object = { number: 80 }) => ({ service: { name, port } })
const httpRoute = (backend: object) =>
  object('gateway.networking.k8s.io/v1', 'HTTPRoute', { rules: [{ backendRefs: [backend] }] })
const traefikRoute = (backend: object) =>
  object('traefik.io/v1alpha1', 'IngressRoute', { routes: [{ services: [backend] }] })
const hpa = (name: string) =>
  object('autoscaling/v2', 'HorizontalPodAutoscaler', {
    scaleTargetRef: { apiVersion: 'apps/v1', kind: 'Deployment', name },
  })
const cronJob = (image: string, annotations?: object) =>
  object(
    'batch/v1',
    'CronJob',
    { jobTemplate: { spec: { template: template({ container: { name: 'app', image } }) } } },
    annotations,
  )
const daemonSet = (spec: object = {}) =>
  object('apps/v1', 'DaemonSet', { template: template({ pod: spec }) })
const node = (...taints: object[]) => object('v1', 'Node', { taints })

const APP = [web(), service()]
const ON_GPU = { nodeSelector: { pool: 'gpu' } }
const GPU_TAINT = { key: 'gpu', value: 'yes', effect: 'NoSchedule' }
const SIDECAR = { restartPolicy: 'Always', ports: [{ name: 'proxy', containerPort: 1 }] }
const POD_EDITOR = liveObject('Role', { rules: [{ resources: ['pods'], verbs: ['patch'] }] })
const updated = (before: LiveObject, after: LiveObject) => changeOf(after, { before })
const scheduled = (before: LiveObject) => ({ ...before, status: { desiredNumberScheduled: 1 } })

describe('a mistake', () => {
  const MISTAKES: [string, (LiveObject | Change)[], LiveObject[], RegExp][] = [
    [
      'a misspelt selector',
      [web(), selecting({ app: 'wbe' })],
      [],
      /app=wbe matches no .*have app=web\./,
    ],
    ['one label too many', [web(), selecting({ tier: 'x' })], [], /app=web,tier=x matches no/],
    [
      'a selector beside a Certificate',
      [service(), object('cert-manager.io/v1', 'Certificate', {})],
      [],
      /matches no/,
    ],
    [
      'a label that the deploy removes',
      [updated(web(), web({ labels: { app: 'new' } })), service()],
      [web(), pod()],
      /matches no/,
    ],
    [
      'an unknown port name',
      [web(), targeting('htp')],
      [],
      /targetPort htp .*declare 8080 \(http\)/,
    ],
    [
      'a port name with another protocol',
      [web(), targeting('http', { protocol: 'UDP' })],
      [],
      /http\/UDP/,
    ],
    [
      'a port name that the deploy removes',
      [updated(web(), web({ container: {} })), targeting('http')],
      [web(), pod()],
      /declare no ports/,
    ],
    ['a forgotten targetPort', [web(), targeting()], [], /targetPort 80 is not/],
    [
      'an Ingress to a misspelt Service',
      [...APP, ingress(to('webb'))],
      [],
      /shop\/webb is not in .*named web\./,
    ],
    [
      'a default backend',
      [object('networking.k8s.io/v1', 'Ingress', { defaultBackend: to('x') })],
      [],
      /shop\/x is not/,
    ],
    [
      'an Ingress to the targetPort',
      [...APP, ingress(to('web', { number: 8080 }))],
      [],
      /no port 8080 .*80, www.*not its targetPort/,
    ],
    [
      'a port name that a live Service lacks',
      [ingress(to('web', { name: 'http' }))],
      APP,
      /no port http/,
    ],
    [
      'an HTTPRoute to another namespace',
      [...APP, httpRoute({ name: 'web', namespace: 'far' })],
      [],
      /far\/web is not/,
    ],
    [
      'an HTTPRoute to a missing port',
      [...APP, httpRoute({ name: 'web', port: 81 })],
      [],
      /no port 81/,
    ],
    ['a Traefik route', [traefikRoute({ name: 'web', port: 80 })], [], /shop\/web is not/],
    [
      'an OpenShift route',
      [object('route.openshift.io/v1', 'Route', { to: { name: 'web' } })],
      [],
      /shop\/web is not/,
    ],
    ['an HPA', [web(), hpa('webb')], [], /Deployment shop\/webb is not .*named web\./],
    ['a DaemonSet with no node', [daemonSet(ON_GPU)], [], /No node has pool=gpu/],
    [
      'a DaemonSet that is moved',
      [updated(scheduled(daemonSet()), daemonSet(ON_GPU))],
      [],
      /no node/,
    ],
    [
      'a DaemonSet with tainted nodes',
      [daemonSet(ON_GPU)],
      [node(GPU_TAINT)],
      /tolerate, such as gpu/,
    ],
    [
      'a toleration of another value',
      [daemonSet({ ...ON_GPU, tolerations: [{ key: 'gpu', value: 'no' }] })],
      [node(GPU_TAINT)],
      /tolerate/,
    ],
  ]

  test.each(MISTAKES)('%s gets a warning', async (_, objects, live, expected) => {
    expect(await warningsOf(objects, clusterWith(...live))).toEqual([
      expect.stringMatching(expected),
    ])
  })

  test('gets no warning if the manifests do not prove it and the cluster cannot be read', async () => {
    const objects = [web(), selecting({ app: 'x' }), targeting('x'), ingress(to('x')), hpa('x')]
    expect(await warningsOf([...objects, daemonSet(ON_GPU)], FORBIDDEN)).toEqual([])
  })

  test.each(['web:', 'acme/Web:1', 'web:${TAG}', 'web:feature/x', 'web@sha256:12', 'https://a/b'])(
    'the CronJob image %s gets a warning',
    async (image) => {
      expect(await warningsOf([cronJob(image)], NO_REQUESTS)).toEqual([
        expect.stringContaining(`"${image}" of container app is malformed`),
      ])
    },
  )
})

test.each<[string, (LiveObject | Change)[]]>([
  ['a whole app', [...APP, ingress(to('web')), ingress(to('web', { name: 'www' })), hpa('web')]],
  ['a Service without a selector', [service({ selector: undefined })]],
  ['an ExternalName', [service({ type: 'ExternalName' }), ingress(to('web', { number: 443 }))]],
  ['a Service for a bare pod', [pod(), service()]],
  [
    'a Service for one replica',
    [web(), selecting({ 'statefulset.kubernetes.io/pod-name': 'w-0' })],
  ],
  ['a label that the app sets', [web(), selecting({ role: 'leader' }), POD_EDITOR]],
  ['what an operator may create', [liveObject('Widget'), service(), ingress(to('x')), hpa('x')]],
  ['a named port', [web(), targeting('http')]],
  ["a sidecar's port", [web({ pod: { initContainers: [SIDECAR] } }), targeting('proxy')]],
  ["an injected sidecar's port", [web({ annotations: { 'mesh/inject': 'true' } }), targeting('x')]],
  [
    'a port that only one of two workloads has',
    [web({ container: {} }, 'b'), web(), targeting('http')],
  ],
  ['a number without declared ports', [web({ container: {} }), targeting(9090)]],
  ['a number beside a declared port that is used', [...APP, targeting(9090)]],
  [
    'a number that the pod mentions',
    [web({ container: { ...HTTP, args: ['--on=:9090'] } }), targeting(9090)],
  ],
  ['the port of a headless Service', [web(), service({ clusterIP: 'None', ports: [{ port: 1 }] })]],
  ['an ALB action', [ingress(to('ssl-redirect', { name: 'use-annotation' }))]],
  ['a resource backend', [ingress({ resource: { kind: 'Bucket', name: 'x' } })]],
  ['a redirect', [ingress(to('x'), { 'nginx.ingress.kubernetes.io/permanent-redirect': '/' })]],
  ['a backend of another kind', [httpRoute({ group: 'example.com', kind: 'Bucket', name: 'x' })]],
  ['a backend without traffic', [httpRoute({ name: 'x', port: 80, weight: 0 })]],
  ["Traefik's own backends", [traefikRoute({ name: 'api@internal' })]],
  ['valid images', [cronJob('busybox'), cronJob('localhost:5000/a/b_c:V1.2')]],
  ['an image trigger', [cronJob(' ', { 'image.openshift.io/triggers': '[]' })]],
  ['a DaemonSet for every node', [daemonSet()]],
  ['a DaemonSet that has nodes', [updated(scheduled(daemonSet(ON_GPU)), daemonSet(ON_GPU))]],
])('%s needs no warning and no request', async (_, objects) => {
  expect(await warningsOf(objects, NO_REQUESTS)).toEqual([])
})

test.each<[string, (LiveObject | Change)[], LiveObject[]]>([
  ["an operator's pod", [service()], [pod()]],
  ['a workload without pods', [service()], [web()]],
  [
    'a label that a pod got later',
    [updated(web(), web()), selecting({ role: 'a' })],
    [pod({ labels: { role: 'a' } })],
  ],
  [
    'a port that a pod got later',
    [updated(web(), web()), targeting('proxy')],
    [pod({ container: SIDECAR })],
  ],
  ['a Service and a target', [ingress(to('web')), hpa('web')], APP],
  ['one untainted node', [daemonSet(ON_GPU)], [node(GPU_TAINT), node()]],
  ['a tolerated taint', [daemonSet({ ...ON_GPU, tolerations: [GPU_TAINT] })], [node(GPU_TAINT)]],
  [
    'any taint',
    [daemonSet({ ...ON_GPU, tolerations: [{ operator: 'Exists' }] })],
    [node(GPU_TAINT)],
  ],
  [
    'a node that is not ready',
    [daemonSet(ON_GPU)],
    [node({ key: 'node.kubernetes.io/not-ready' })],
  ],
])('%s in the cluster needs no warning', async (_, objects, live) => {
  expect(await warningsOf(objects, clusterWith(...live))).toEqual([])
})

// The rules run before the server has validated the objects.
test('a value of the wrong type anywhere in a spec is no error', async () => {
  const objects = [...APP, targeting('x'), selecting({ a: 'b' }), ingress(to('web')), hpa('x')]
  objects.push(httpRoute({ name: 'web', port: 1 }), cronJob('a'), daemonSet(ON_GPU))
  const property = fc.asyncProperty(fc.nat(150), fc.jsonValue(), async (position, value) => {
    let count = 0
    const damage = (_: string, each: unknown) => (count++ === position ? value : each)
    const damaged = objects.map((each) => ({
      ...each,
      spec: JSON.parse(JSON.stringify(each.spec), damage),
    }))
    await expect(warningsOf(damaged, clusterWith(node()))).resolves.toBeInstanceOf(Array)
  })
  await fc.assert(property, { seed: 1, numRuns: 500 })
})
