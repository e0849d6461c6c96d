import { describe, expect, test } from '@jest/globals'
import { newPodsOf } from '../../../src/checks/targets/new-pods.js'
import { selectForStep } from '../../../src/checks/step/selection.js'
import {
  type ResolvedCheck,
  resolveTarget,
  type CheckTarget,
} from '../../../src/checks/targets/target.js'
import { manifestOf } from '../../../src/manifests/directives.js'
import type { RolloutStatus } from '../../../src/watch/core/rollout-status.js'
import { directives, liveObject } from '../../support/objects.js'
import { read } from '../fixtures.js'

function service(name: string, spec: object = {}, namespace?: string) {
  const ports = [{ port: 80, targetPort: 'http' }, { port: 443 }, { port: 53, protocol: 'UDP' }]
  return liveObject(`Service/${name}`, {
    metadata: { namespace },
    spec: { selector: { app: name }, ports, ...spec },
  })
}

function workload(kindAndName: string, app: string, rest: object = {}) {
  const spec = kindAndName.startsWith('Job') ? { restartPolicy: 'Never' } : {}
  const template = { metadata: { labels: { app, tier: 'any' } }, spec }
  return liveObject(kindAndName, { spec: { template }, ...rest })
}

const manifests = [
  ...[service('web'), workload('Deployment/web', 'web'), workload('Job/migrate', 'web')],
  ...[service('db'), service('mail', { selector: undefined })],
  ...[service('lazy'), workload('Deployment/lazy', 'lazy', directives({ wait: 'false' }))],
  ...[service('api', {}, 'a'), service('api', {}, 'b'), service('admin', {}, 'a')],
].map(manifestOf)
const WEB = 'Deployment.apps/shop/web'
const NEW_PODS = { type: 'new-pods', workloads: [WEB], targetPort: 'http' }

test.each<[string, object]>([
  ['http://web/cart', NEW_PODS],
  ['http://WEB.shop/', NEW_PODS],
  ['http://web.shop.svc', NEW_PODS],
  ['http://web.shop.svc.cluster.local.:80', NEW_PODS],
  ['https://web', { type: 'new-pods', port: 443, targetPort: 443 }],
  ['http://web.other.svc:9090', { type: 'service', namespace: 'other', name: 'web', port: 9090 }],
  ['http://db', { type: 'service', namespace: 'shop', name: 'db' }],
  ['http://admin', { type: 'service', namespace: 'a' }],
  ['http://api.b.svc', { type: 'service', namespace: 'b' }],
  ['http://web.dev', { type: 'runner' }],
  ['http://web.shop.svc.example.test', { type: 'runner' }],
  ['http://localhost:3000', { type: 'runner' }],
  ['http://[::1]', { type: 'runner' }],
  [
    'http://web:8080',
    { message: 'Service web has no TCP port 8080', next: expect.stringContaining('80, 443') },
  ],
  ['http://web:53', { message: 'Service web has no TCP port 53' }],
  ['http://mail', { message: expect.stringContaining('has no selector') }],
  ['http://lazy', { message: expect.stringContaining('their rollout is not watched') }],
  ['http://api', { next: 'write one of api.a.svc, api.b.svc.' }],
])('resolves %s', (url, expected) => {
  expect(resolveTarget(url, { manifests, namespace: 'shop' })).toMatchObject(expected)
})

/** A Deployment whose one pod has its name. */
function status(name: string, isChanged: boolean) {
  const live = liveObject(`Deployment/${name}`, { metadata: { generation: 2 } })
  const before = { metadata: { ...live.metadata, generation: isChanged ? 1 : 2 } }
  const applied = { id: `Deployment.apps/shop/${name}`, live, before }
  return { applied, live, pods: [liveObject(`Pod/${name}`)] } as unknown as RolloutStatus
}

describe('the new pods', () => {
  const statuses = [status('web', true), status('cache', false), status('web-canary', true)]
  const [web, cache, canary] = statuses.map(({ applied }) => applied.id)

  test.each<[string, Record<string, string>, string[] | undefined, string[]]>([
    ['are those of the changed workloads', {}, [web, cache], ['web']],
    ['are the current ones if nothing changed', {}, [cache], ['cache']],
    ["are only the candidate's", { [web]: canary }, undefined, ['web-canary']],
    ["are the candidate's behind its Service", { [web]: canary }, [web, cache], ['web-canary']],
    ['are no candidate of another Service', { [web]: canary }, [cache], ['cache']],
  ])('%s', (_, candidates, among, expected) => {
    const pods = newPodsOf({ statuses, candidates }, among)
    expect(pods.map(({ metadata }) => metadata.name)).toEqual(expected)
  })
})

describe("in a candidate's step", () => {
  const state = { statuses: [], candidates: { api: 'api-canary' }, unchanged: [], stablePods: [] }
  const resolve = async (input: string) => {
    const [check] = await read(input)
    const target = resolveTarget(check.url, { manifests, namespace: 'shop' }) as CheckTarget
    return { ...check, target } as ResolvedCheck
  }

  test.each<[string, object, string | undefined]>([
    ['its candidate', { candidates: { [WEB]: 'web-canary' } }, 'new-pods'],
    ['an earlier stage', { statuses: [status('web', true)] }, 'new-pods'],
    ['an unchanged workload', { unchanged: [WEB, 'Service/shop/web'] }, 'service'],
    ['a Service that changes later', { unchanged: [WEB] }, undefined],
    ['a workload that changes later', { unchanged: ['Service/shop/web'] }, undefined],
  ])('a check on %s', async (_, overrides, type) => {
    const selected = selectForStep(await resolve('- http: http://web'), { ...state, ...overrides })
    expect('check' in selected ? selected.check.target.type : undefined).toBe(type)
  })

  test('a comparison needs stable pods', async () => {
    const check = await resolve(
      '- {prometheus: http://p.test, query: $stable_pods, expect: value < 1}',
    )
    expect(selectForStep(check, state)).toHaveProperty('skippedBecause')
    expect(selectForStep(check, { ...state, stablePods: ['web-1'] })).toEqual({ check })
  })
})
