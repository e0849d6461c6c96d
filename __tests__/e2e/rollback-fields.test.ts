import { expect } from '@jest/globals'
import { app, failingDeploy, resource, service } from './support/applying.js'
import { object, scenario, type Stage, statefulSet } from './support/index.js'

const idle = (name: string, options: { container?: string; pod?: string; spec?: string } = {}) =>
  app(1, { name, ...options, spec: `replicas: 0\n${options.spec ?? ''}` })
const named = (name: string, spec: object) => service(spec).replace('"web"', `"${name}"`)
const frozen = (v: string) =>
  resource(
    'Secret',
    'frozen',
    { immutable: true, stringData: { v } },
    { 'kube-rollout/recreate': 'on-immutable' },
  )
const CLAIMS = `replicas: 0
volumeClaimTemplates:
  - metadata: {name: data}
    spec: {accessModes: [ReadWriteOnce], resources: {requests: {storage: 1Gi}}}`

function autoscaler(version: string, spec: object): string {
  const scaleTargetRef = { apiVersion: 'apps/v1', kind: 'Deployment', name: 'nobody' }
  return object({
    apiVersion: `autoscaling/${version}`,
    kind: 'HorizontalPodAutoscaler',
    metadata: { name: 'moved' },
    spec: { scaleTargetRef, maxReplicas: 2, ...spec },
  })
}

/** Changes in which the server has a hand of its own, as the old and the new manifest. */
const CHANGES = [
  [idle('alias', { pod: 'serviceAccount: old' }), idle('alias', { pod: 'serviceAccount: new' })],
  [idle('account'), idle('account', { pod: 'serviceAccountName: other' })],
  [idle('no-account', { pod: 'serviceAccountName: other' }), idle('no-account')],
  [
    idle('probe', { container: 'livenessProbe: {httpGet: {port: 80}}' }),
    idle('probe', { container: 'livenessProbe: {tcpSocket: {port: 80}}' }),
  ],
  [
    idle('env', { container: 'env: [{name: A, value: a}, {name: B, value: b}]' }),
    idle('env', {
      container: 'env: [{name: B, valueFrom: {fieldRef: {fieldPath: spec.nodeName}}}]',
    }),
  ],
  [
    idle('volume', { pod: 'volumes: [{name: v, configMap: {name: a}}]' }),
    idle('volume', { pod: 'volumes: [{name: v, secret: {secretName: a}}]' }),
  ],
  [idle('strategy', { spec: 'strategy: {type: Recreate}' }), idle('strategy')],
  [
    idle('surge', { spec: 'strategy: {rollingUpdate: {maxSurge: 3}}' }),
    idle('surge', { spec: 'strategy: {type: Recreate}' }),
  ],
  [
    statefulSet({ spec: CLAIMS }),
    statefulSet({ spec: `${CLAIMS}\nupdateStrategy: {type: OnDelete}` }),
  ],
  [named('opened', {}), named('opened', { type: 'NodePort', sessionAffinity: 'ClientIP' })],
  [named('closed', { type: 'NodePort' }), named('closed', {})],
  [
    named('moved', { ports: [{ name: 'http', port: 80 }] }),
    named('moved', { ports: [{ name: 'http', port: 81 }] }),
  ],
  [autoscaler('v1', { targetCPUUtilizationPercentage: 50 }), autoscaler('v2', { maxReplicas: 3 })],
  [frozen('old'), frozen('new')],
]
const [OLD, NEW] = [0, 1].map((side) => CHANGES.map((change) => change[side]).join(''))

async function contentOf(t: Stage): Promise<Record<string, unknown>> {
  const { items } = await t.get('deployments,statefulsets,services,hpa,secrets')
  const content: Record<string, unknown> = {}
  for (const { kind, metadata, spec, data } of items) {
    content[`${kind}/${metadata.name}`] = spec ?? data
  }
  return content
}

const PASTS: Record<string, (t: Stage) => Promise<unknown>> = {
  'a deploy': (t) => t.given(OLD),
  'kubectl apply': (t) => t.apply(OLD),
}
for (const [past, arrange] of Object.entries(PASTS)) {
  scenario(`every field is as it was after ${past}, and can be changed again`, async (t) => {
    await arrange(t)
    const before = await contentOf(t)

    expect((await failingDeploy(t, NEW)).outputs.rollback).toBe('Succeeded')
    expect(await contentOf(t)).toEqual(before)
    expect((await t.given(OLD)).outputs.changed).toBe('false')

    await t.given(NEW)
    const accountOf = async (name: string) =>
      (await t.get(`deployment/${name}`)).spec.template.spec.serviceAccountName
    expect([await accountOf('no-account'), await accountOf('alias')]).toEqual([undefined, 'new'])
    expect((await t.given(NEW)).outputs.changed).toBe('false')
  })
}
