import { describe, expect, test } from '@jest/globals'
import { findSlowLoadBalancer } from '../../src/candidates/load-balancers.js'
import { backendRefsOf, rulesWithShare } from '../../src/candidates/routes.js'
import { planTraffic } from '../../src/candidates/traffic.js'
import { SERVICES } from '../../src/cluster/resource.js'
import type { KubeObject } from '../../src/model/object.js'
import { created, newVersion, object, route, service, unchanged } from './fixtures.js'

describe('how a candidate gets traffic', () => {
  const web = newVersion('Deployment/web')
  const toWeb = route([{ name: 'web' }])
  const unready = service({ publishNotReadyAddresses: true })

  test.each([
    ['by pod count, with no write to a Service', 'canary', [service()], [], 'pods', 0],
    ['by the weights of a live route', 'canary', [service()], [unchanged(toWeb)], 'route', 1],
    ['not by a route that is new', 'canary', [service()], [created(toWeb)], 'pods', 0],
    [
      'not by a route to another Service',
      'canary',
      [service()],
      [unchanged(route([{ name: 'api' }]))],
      'pods',
      0,
    ],
    ['a Service that ignores readiness is pinned', 'canary', [unready], [], 'pods', 1],
    [
      'by switching every Service',
      'blue-green',
      [service(), service({}, 'b')],
      [unchanged(toWeb)],
      'switch',
      2,
    ],
  ] as const)('%s', (_, strategy, exclusive, changes, traffic, narrowed) => {
    const plan = planTraffic(strategy, web, { exclusive: [...exclusive], shared: [] }, changes)
    expect([plan.traffic, plan.services.length, plan.warnings]).toEqual([traffic, narrowed, []])
  })

  test('a Service that also selects other pods is never narrowed', () => {
    const shared = [service({}, 'metrics')]
    expect(planTraffic('blue-green', web, { exclusive: [service()], shared }, [])).toMatchObject({
      services: [{ name: 'web' }],
      isExposed: true,
      warnings: [{ message: expect.stringContaining('Service metrics') }],
    })
    expect(() => planTraffic('blue-green', web, { exclusive: [], shared }, [])).toThrow(
      'also selects other pods',
    )
  })
})

describe('route weights', () => {
  const backends = ['web', 'api'].map((name) => ({
    stableName: name,
    ref: { resource: SERVICES, namespace: 'shop', name: `${name}-new` },
  }))
  const withShare = (live: KubeObject, original: KubeObject, percent: number): KubeObject => ({
    ...live,
    spec: { rules: rulesWithShare(live, backendRefsOf(original), backends, percent) },
  })
  const weightsOf = (live: KubeObject) =>
    (backendRefsOf(live) as { name: string; weight?: number }[][]).map((refs) =>
      refs.map(({ name, weight }) => `${name}=${weight ?? ''}`).join(' '),
    )

  test.each<[object[][], string[]]>([
    [[[{ name: 'web', port: 80 }]], ['web=90 web-new=10']],
    [
      [
        [
          { name: 'web', weight: 3 },
          { name: 'old', weight: 1 },
        ],
      ],
      ['web=270 web-new=30 old=100'],
    ],
    [
      [[{ name: 'web' }], [{ name: 'static' }], [{ name: 'api' }]],
      ['web=90 web-new=10', 'static=', 'api=90 api-new=10'],
    ],
    [
      [
        [
          { name: 'web', weight: 1_000_000 },
          { name: 'off', weight: 0 },
        ],
      ],
      ['web=900000 web-new=100000 off=0'],
    ],
    [
      [
        [
          { name: 'web', namespace: 'other' },
          { name: 'web', kind: 'Bucket' },
        ],
      ],
      ['web= web='],
    ],
    [[[]], ['']],
  ])('%j gets 10%%, whatever it had before, and is restored exactly', (rules, weights) => {
    const original = route(...rules)
    const weighted = withShare(withShare(original, original, 33), original, 10)
    expect(weightsOf(weighted)).toEqual(weights)
    expect(withShare(weighted, original, 0)).toEqual(original)
  })

  test("restoring keeps someone else's edits", () => {
    const original = route([{ name: 'web' }])
    const [weighted] = backendRefsOf(withShare(original, original, 10)) as object[][]
    const edited = route([{ name: 'web', weight: 7 }], weighted, [
      ...weighted,
      { name: 'cdn', weight: 5 },
    ])
    expect(weightsOf(withShare(edited, original, 0))).toEqual(['web=7', 'web=', 'web=90 cdn=5'])
  })
})

describe('load balancers that drop requests on a switch', () => {
  const annotated = (base: KubeObject, annotations: Record<string, string>): KubeObject => ({
    ...base,
    metadata: { ...base.metadata, annotations },
  })
  const ingress = (name: string, type: string) =>
    annotated(
      object('Ingress/web', {
        spec: { rules: [{ http: { paths: [{ backend: { service: { name } } }] } }] },
      }),
      {
        'alb.ingress.kubernetes.io/target-type': type,
      },
    )
  const neg = annotated(service(), { 'cloud.google.com/neg': '{"ingress":true}' })
  const nlb = annotated(service(), {
    'service.beta.kubernetes.io/aws-load-balancer-nlb-target-type': 'ip',
  })

  test.each<[KubeObject, KubeObject[], string | undefined]>([
    [service(), [neg], 'GKE'],
    [annotated(service(), { 'cloud.google.com/neg-status': '{}' }), [], 'GKE'],
    [neg, [service()], undefined],
    [nlb, [], 'AWS'],
    [service(), [ingress('web', 'ip')], 'AWS'],
    [service(), [ingress('web', 'instance'), ingress('api', 'ip')], undefined],
  ])('case %#', (live, manifests, name) => {
    expect(findSlowLoadBalancer(live, manifests)).toEqual(name && expect.stringContaining(name))
  })
})
