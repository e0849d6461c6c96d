import { expect, test } from '@jest/globals'
import { needsWatching } from '../../src/health/assess.js'
import { assessBuiltIn } from '../../src/health/built-in.js'
import { assessOffline } from '../../src/health/assess-offline.js'
import type { LiveObject } from '../../src/model/object.js'
import {
  healthContextOf,
  backingOff,
  conditions,
  deployment,
  event,
  liveObject,
  SECRET_MISSING,
  pod,
  restarted,
  RUNNING_UNREADY,
  RUNNING_READY,
} from './fixtures.js'

const PVC = 'PersistentVolumeClaim'
const CRD = 'CustomResourceDefinition'
const HPA = 'HorizontalPodAutoscaler'
const loadBalancer = (...ingress: object[]) =>
  liveObject('Service', { spec: { type: 'LoadBalancer' }, status: { loadBalancer: { ingress } } })
const withConditions = (kind: string, ...items: string[]) =>
  liveObject(kind, { status: conditions(...items) })

test.each<[string, LiveObject, string, string?]>([
  ['a ConfigMap', liveObject('ConfigMap'), 'Ready', undefined],
  ['a Service', liveObject('Service'), 'Ready', undefined],
  ['a load balancer with an address', loadBalancer({ ip: '192.0.2.1' }), 'Ready', undefined],
  ['a load balancer without an address', loadBalancer(), 'Progressing', 'waiting'],
  ['a bound PVC', liveObject(PVC, { status: { phase: 'Bound' } }), 'Ready', undefined],
  ['a pending PVC', liveObject(PVC, { status: { phase: 'Pending' } }), 'Progressing', 'waiting'],
  ['a lost PVC', liveObject(PVC, { status: { phase: 'Lost' } }), 'Progressing', 'permanent'],
  ['an established CRD', withConditions(CRD, 'Established=True'), 'Ready', undefined],
  ['a new CRD', withConditions(CRD), 'Progressing', undefined],
  [
    'a CRD whose names are already in use',
    withConditions(CRD, 'Established=True', 'NamesAccepted=False'),
    'Progressing',
    'recoverable',
  ],
  ['an available APIService', withConditions('APIService', 'Available=True'), 'Ready', undefined],
  [
    'an unavailable APIService',
    withConditions('APIService', 'Available=False/MissingEndpoints'),
    'Progressing',
    'waiting',
  ],
  [
    'an HPA with no metrics',
    withConditions(HPA, 'ScalingActive=False/FailedGetResourceMetric'),
    'Ready',
    'transient',
  ],
  [
    'an HPA whose target is scaled to zero',
    withConditions(HPA, 'ScalingActive=False/ScalingDisabled'),
    'Ready',
    undefined,
  ],
])('%s', (_, object, state, severity) => {
  const health = assessBuiltIn(object, healthContextOf([]))
  expect([health.state, health.findings?.[0]?.severity]).toEqual([state, severity])
})

test.each([loadBalancer(), liveObject(PVC)])(
  "a controller's Warning event on a $kind is reported",
  (object) => {
    const { findings } = assessBuiltIn(
      object,
      healthContextOf([event(object, 'Failed', 'no quota left')]),
    )
    expect(findings).toMatchObject([{ severity: 'transient', detail: 'no quota left' }])
  },
)

test.each([
  ['has no consumer', {}, 'Unverified'],
  [
    'has a consumer',
    { metadata: { annotations: { 'volume.kubernetes.io/selected-node': 'a' } } },
    'Progressing',
  ],
  ['names its volume', { spec: { volumeName: 'a' } }, 'Progressing'],
])('a PVC that uses WaitForFirstConsumer and %s', (_, options, state) => {
  const pvc = liveObject(PVC, options)
  const waitingEvent = event(pvc, 'WaitForFirstConsumer', '', { type: 'Normal' })
  expect(assessBuiltIn(pvc, healthContextOf([], { waitsForFirstConsumer: true })).state).toBe(state)
  expect(assessBuiltIn(pvc, healthContextOf([waitingEvent])).state).toBe(state)
})

test('an object is watched only if it can be unready or has a rule', () => {
  const readyAtOnce = [liveObject('ConfigMap'), liveObject('Service'), liveObject(HPA)]
  const watched = [loadBalancer(), liveObject(PVC), liveObject('Job'), liveObject('Database')]
  expect([...readyAtOnce, ...watched].filter((object) => needsWatching(object, {}))).toEqual(
    watched,
  )
  expect(needsWatching(liveObject('Service'), { readyWhen: 'true' })).toBe(true)
})

test.each<[string, LiveObject]>([
  ['Ready', pod(restarted(9, RUNNING_READY))],
  ['Progressing', pod(backingOff(2))],
  ['Failed', pod(backingOff(3))],
  ['Failed', pod(SECRET_MISSING)],
  [
    'TimedOut',
    deployment([RUNNING_UNREADY], {
      status: conditions('Progressing=False/ProgressDeadlineExceeded'),
    })[0],
  ],
  ['Unverified', liveObject('Pod', { spec: { nodeName: 'a', containers: 7 } })],
])('a saved object is %s without a grace period (%#)', (state, object) => {
  expect(assessOffline([object])).toMatchObject([{ state }])
})
