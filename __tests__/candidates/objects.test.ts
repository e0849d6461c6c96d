import { describe, expect, test } from '@jest/globals'
import {
  backendServiceOf,
  candidateDeploymentOf,
  candidateNameOf,
  configCopyOf,
  scalePatchOf,
} from '../../src/candidates/objects.js'
import { dig } from '../../src/model/json.js'
import type { LiveObject } from '../../src/model/object.js'
import {
  configNeededBy,
  stampedReadingCopies,
  withLiveCopyNames,
} from '../../src/planner/config/copies.js'
import {
  newConfig,
  newVersion,
  service,
  updated,
  workload,
  type WorkloadOptions,
} from './fixtures.js'

const NAMING = { id: '0123abcd', strategy: 'canary' } as const
const COPIES = { 'ConfigMap/settings': 'settings-copy', 'Secret/registry': 'registry-copy' }

const candidateOf = (options: WorkloadOptions, drains = true) =>
  candidateDeploymentOf(newVersion('Deployment/web', options), NAMING, { copies: COPIES, drains })

test('long names stay valid and distinct', () => {
  const names = ['a', 'b'].map((end) =>
    candidateNameOf(`${'x'.repeat(39)}.${'y'.repeat(30)}${end}`, NAMING),
  )
  expect(new Set(names).size).toBe(2)
  for (const name of names) expect(name).toMatch(/^x{39}-[0-9a-f]{6}-canary-0123abcd$/)
})

describe('a candidate Deployment', () => {
  const podOf = (options: WorkloadOptions, drains?: boolean) =>
    dig(candidateOf(options, drains).manifest.object, 'spec', 'template', 'spec')

  test('keeps every pod label, selects only its own, and starts with no pods', () => {
    const own = { 'kube-rollout/candidate': 'web-canary-0123abcd' }
    const { spec } = candidateOf({}).manifest.object
    expect(spec).toMatchObject({
      replicas: 0,
      template: { metadata: { labels: { app: 'web', ...own } } },
    })
    expect(dig(spec, 'selector')).toEqual({ matchLabels: own })
  })

  test('reads the copies, and the originals of other config', () => {
    const pod = { imagePullSecrets: [{ name: 'registry' }] }
    expect(
      configNeededBy(candidateOf({ reads: ['settings', 'other'], pod }).manifest.object),
    ).toEqual(['ConfigMap/settings-copy', 'ConfigMap/other', 'Secret/registry-copy'])
  })

  test('delays the stop of containers that have no preStop hook', () => {
    const own = { preStop: { exec: { command: ['quit'] } } }
    const containers = [{ name: 'a' }, { name: 'b', lifecycle: own }]
    const pod = { containers, terminationGracePeriodSeconds: 1 }
    expect(podOf({ pod })).toEqual({
      terminationGracePeriodSeconds: 6,
      containers: [{ name: 'a', lifecycle: { preStop: { sleep: { seconds: 5 } } } }, containers[1]],
    })
    expect(podOf({ pod }, false)).toEqual(pod)
  })

  test("keeps the manifest's readiness gates when its own is added or removed", () => {
    const gates = (options: WorkloadOptions, isGated: boolean) =>
      dig(
        scalePatchOf(candidateOf(options).manifest.object, 1, isGated),
        'spec',
        'template',
        'spec',
        'readinessGates',
      )
    const readinessGates = [{ conditionType: 'example.com/registered' }]
    expect(gates({}, false)).toBeNull()
    expect(gates({ pod: { readinessGates } }, false)).toEqual(readinessGates)
    expect(gates({ pod: { readinessGates } }, true)).toEqual([
      ...readinessGates,
      { conditionType: 'kube-rollout/receives-traffic' },
    ])
  })
})

test('a copy has the new data', () => {
  expect(configCopyOf(newConfig('settings'), NAMING).manifest.object).toMatchObject({
    metadata: { name: 'settings-canary-0123abcd' },
    data: { colour: 'green' },
  })
})

test("a route's Service for the candidate asks for no load balancer and no node port", () => {
  const live = service({
    type: 'LoadBalancer',
    clusterIP: '10.0.0.1',
    ports: [{ port: 80, nodePort: 30080 }],
  })
  expect(backendServiceOf(live, candidateOf({}), NAMING).manifest.object.spec).toEqual({
    selector: { 'kube-rollout/candidate': 'web-canary-0123abcd' },
    ports: [{ port: 80 }],
  })
})

describe('a Job that ran with copies', () => {
  const job = (options: WorkloadOptions = {}) =>
    workload('Job/migrate', { reads: ['settings'], ...options })
  const live = stampedReadingCopies(job(), COPIES) as LiveObject
  const reordered = {
    ...job(),
    spec: Object.fromEntries(Object.entries(job().spec as object).reverse()),
  }

  test.each([
    ['keeps their names while its manifest is the same', job(), 'settings-copy'],
    ['also if the keys are in another order', reordered, 'settings-copy'],
    ['reads the originals once it changes', job({ image: 'app:2' }), 'settings'],
    ['or if it runs on every deploy', job({ annotations: { recreate: 'always' } }), 'settings'],
  ])('%s', (_, manifest, name) => {
    expect(configNeededBy(withLiveCopyNames(updated(live, manifest)).desired)).toEqual([
      `ConfigMap/${name}`,
    ])
  })
})
