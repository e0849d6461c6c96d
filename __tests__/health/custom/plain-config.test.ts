import { expect, test } from '@jest/globals'
import { assessOffline } from '../../../src/health/assess-offline.js'
import type { LiveObject } from '../../../src/model/object.js'
import { resultOf } from '../../watch/simulation.js'
import { liveObject } from '../fixtures.js'
import { conditions, customResource } from './fixtures.js'

const SPEC_ONLY = { type: 'object', properties: { spec: { type: 'object' } } }
const WITH_STATUS = { type: 'object', properties: { status: { type: 'object' } } }

function crd(schemas: Record<string, object | undefined>, spec = {}, annotations = {}): LiveObject {
  const versions = Object.entries(schemas).map(([name, openAPIV3Schema]) => ({
    name,
    schema: { openAPIV3Schema },
  }))
  return liveObject('CustomResourceDefinition', {
    metadata: { annotations },
    spec: { group: 'example.test', names: { kind: 'Widget' }, versions, ...spec },
  })
}

test.each<[string, LiveObject, string]>([
  ['has no status', crd({ v1: SPEC_ONLY }), 'Ready'],
  ['has a status in another version', crd({ v2: WITH_STATUS, v1: SPEC_ONLY }), 'Ready'],
  ['has a status', crd({ v2: SPEC_ONLY, v1: WITH_STATUS }), 'Unverified'],
  [
    'keeps unknown fields',
    crd({ v1: { ...SPEC_ONLY, 'x-kubernetes-preserve-unknown-fields': true } }),
    'Unverified',
  ],
  ['is never pruned', crd({ v1: SPEC_ONLY }, { preserveUnknownFields: true }), 'Unverified'],
  ['has no schema', crd({ v1: undefined }), 'Unverified'],
  [
    'has a ready-when rule',
    crd({ v1: SPEC_ONLY }, {}, { 'kube-rollout/ready-when': 'spec.on' }),
    'Progressing',
  ],
  [
    'has a failed-when rule',
    crd({ v1: SPEC_ONLY }, {}, { 'kube-rollout/failed-when': 'spec.off' }),
    'Ready',
  ],
])('an object without a status, whose CRD %s', (_, definition, expected) => {
  expect(assessOffline([definition, customResource()])[1].state).toBe(expected)
})

test.each<[string, object | undefined, string]>([
  ['ServiceMonitor.monitoring.coreos.com', undefined, 'Ready at 0'],
  ['PrometheusRule.monitoring.coreos.com', {}, 'Ready at 0'],
  ['VirtualService.networking.istio.io', undefined, 'Ready at 0'],
  [
    'ServiceMonitor.monitoring.coreos.com',
    { bindings: [conditions(['Accepted=False/InvalidConfiguration', { observedGeneration: 2 }])] },
    'ResourceFailed at 30',
  ],
  ['Prometheus.monitoring.coreos.com', undefined, 'Unverified at 10'],
])('a new %s with the status %j', async (kind, status, expected) => {
  const { metadata } = liveObject('Widget', { metadata: { generation: 2 } })
  const object = { ...customResource(status, {}, kind), metadata }
  expect(await resultOf({ stateAt: () => [object] })).toBe(expected)
})
