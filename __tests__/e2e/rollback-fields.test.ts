// Checks that an automatic rollback restores fields that are hard to restore exactly.
import { expect } from '@jest/globals'
import {
  app,
  coreObject,
  failingDeploy,
  jsonDocument,
  scenario,
  service,
  statefulSet,
  type TestContext,
} from './support/index.js'

const scaledToZero = (
  name: string,
  options: { container?: string; pod?: string; spec?: string } = {},
) => app(1, { name, ...options, spec: `replicas: 0\n${options.spec ?? ''}` })
const namedService = (name: string, spec: object) => service(spec).replace('"web"', `"${name}"`)
const immutableSecret = (v: string) =>
  coreObject(
    'Secret',
    'frozen',
    { immutable: true, stringData: { v } },
    { 'kube-rollout/recreate': 'on-immutable' },
  )
const SPEC_WITH_PVC_TEMPLATE = `replicas: 0
volumeClaimTemplates:
  - metadata: {name: data}
    spec: {accessModes: [ReadWriteOnce], resources: {requests: {storage: 1Gi}}}`

function autoscalerAt(version: string, spec: object): string {
  const scaleTargetRef = { apiVersion: 'apps/v1', kind: 'Deployment', name: 'nobody' }
  return jsonDocument({
    apiVersion: `autoscaling/${version}`,
    kind: 'HorizontalPodAutoscaler',
    metadata: { name: 'moved' },
    spec: { scaleTargetRef, maxReplicas: 2, ...spec },
  })
}

/** Pairs of old and new manifests, for fields that the API server defaults, converts or restricts. */
const CHANGES = [
  [
    scaledToZero('alias', { pod: 'serviceAccount: old' }),
    scaledToZero('alias', { pod: 'serviceAccount: new' }),
  ],
  [scaledToZero('account'), scaledToZero('account', { pod: 'serviceAccountName: other' })],
  [scaledToZero('no-account', { pod: 'serviceAccountName: other' }), scaledToZero('no-account')],
  [
    scaledToZero('probe', { container: 'livenessProbe: {httpGet: {port: 80}}' }),
    scaledToZero('probe', { container: 'livenessProbe: {tcpSocket: {port: 80}}' }),
  ],
  [
    scaledToZero('env', { container: 'env: [{name: A, value: a}, {name: B, value: b}]' }),
    scaledToZero('env', {
      container: 'env: [{name: B, valueFrom: {fieldRef: {fieldPath: spec.nodeName}}}]',
    }),
  ],
  [
    scaledToZero('volume', { pod: 'volumes: [{name: v, configMap: {name: a}}]' }),
    scaledToZero('volume', { pod: 'volumes: [{name: v, secret: {secretName: a}}]' }),
  ],
  [scaledToZero('strategy', { spec: 'strategy: {type: Recreate}' }), scaledToZero('strategy')],
  [
    scaledToZero('surge', { spec: 'strategy: {rollingUpdate: {maxSurge: 3}}' }),
    scaledToZero('surge', { spec: 'strategy: {type: Recreate}' }),
  ],
  [
    statefulSet({ spec: SPEC_WITH_PVC_TEMPLATE }),
    statefulSet({ spec: `${SPEC_WITH_PVC_TEMPLATE}\nupdateStrategy: {type: OnDelete}` }),
  ],
  [
    namedService('opened', {}),
    namedService('opened', { type: 'NodePort', sessionAffinity: 'ClientIP' }),
  ],
  [namedService('closed', { type: 'NodePort' }), namedService('closed', {})],
  [
    namedService('moved', { ports: [{ name: 'http', port: 80 }] }),
    namedService('moved', { ports: [{ name: 'http', port: 81 }] }),
  ],
  [
    autoscalerAt('v1', { targetCPUUtilizationPercentage: 50 }),
    autoscalerAt('v2', { maxReplicas: 3 }),
  ],
  [immutableSecret('old'), immutableSecret('new')],
]
const [OLD, NEW] = [0, 1].map((side) => CHANGES.map((change) => change[side]).join(''))

async function liveContent(t: TestContext): Promise<Record<string, unknown>> {
  const { items } = await t.get('deployments,statefulsets,services,hpa,secrets')
  const content: Record<string, unknown> = {}
  for (const { kind, metadata, spec, data } of items) {
    content[`${kind}/${metadata.name}`] = spec ?? data
  }
  return content
}

const CREATION_METHODS: Record<string, (t: TestContext) => Promise<unknown>> = {
  'a deploy': (t) => t.given(OLD),
  'kubectl apply': (t) => t.apply(OLD),
}
for (const [creationMethod, create] of Object.entries(CREATION_METHODS)) {
  scenario(
    `a rollback restores every field set by ${creationMethod}, and later deploys work`,
    async (t) => {
      await create(t)
      const before = await liveContent(t)

      expect((await failingDeploy(t, NEW)).outputs.rollback).toBe('Succeeded')
      expect(await liveContent(t)).toEqual(before)
      expect((await t.given(OLD)).outputs.changed).toBe('false')

      await t.given(NEW)
      const serviceAccountOf = async (name: string) =>
        (await t.get(`deployment/${name}`)).spec.template.spec.serviceAccountName
      expect([await serviceAccountOf('no-account'), await serviceAccountOf('alias')]).toEqual([
        undefined,
        'new',
      ])
      expect((await t.given(NEW)).outputs.changed).toBe('false')
    },
  )
}
