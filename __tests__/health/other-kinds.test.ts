import { expect, test } from '@jest/globals'
import { needsWatching } from '../../src/health/assess.js'
import { builtInHealth } from '../../src/health/built-in.js'
import { assessSaved } from '../../src/health/saved.js'
import type { LiveObject } from '../../src/model/object.js'
import {
  around,
  backingOff,
  conditions,
  deployment,
  event,
  live,
  NO_SECRET,
  pod,
  restarted,
  STARTING,
  UP,
} from './cluster.js'

const PVC = 'PersistentVolumeClaim'
const CRD = 'CustomResourceDefinition'
const HPA = 'HorizontalPodAutoscaler'
const loadBalancer = (...ingress: object[]) =>
  live('Service', { spec: { type: 'LoadBalancer' }, status: { loadBalancer: { ingress } } })
const withConditions = (kind: string, ...items: string[]) =>
  live(kind, { status: conditions(...items) })

test.each<[string, LiveObject, string, string?]>([
  ['a ConfigMap', live('ConfigMap'), 'Ready', undefined],
  ['a Service', live('Service'), 'Ready', undefined],
  ['a load balancer with an address', loadBalancer({ ip: '192.0.2.1' }), 'Ready', undefined],
  ['a load balancer without an address', loadBalancer(), 'Progressing', 'waiting'],
  ['a bound PVC', live(PVC, { status: { phase: 'Bound' } }), 'Ready', undefined],
  ['a pending PVC', live(PVC, { status: { phase: 'Pending' } }), 'Progressing', 'waiting'],
  ['a lost PVC', live(PVC, { status: { phase: 'Lost' } }), 'Progressing', 'permanent'],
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
  const health = builtInHealth(object, around([]))
  expect([health.state, health.findings?.[0]?.severity]).toEqual([state, severity])
})

test.each([loadBalancer(), live(PVC)])(
  "a controller's Warning event on a $kind is reported",
  (object) => {
    const { findings } = builtInHealth(object, around([event(object, 'Failed', 'no quota left')]))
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
  const pvc = live(PVC, options)
  const waitingEvent = event(pvc, 'WaitForFirstConsumer', '', { type: 'Normal' })
  expect(builtInHealth(pvc, around([], { waitsForFirstConsumer: true })).state).toBe(state)
  expect(builtInHealth(pvc, around([waitingEvent])).state).toBe(state)
})

test('an object is watched only if it can be unready or has a rule', () => {
  const readyAtOnce = [live('ConfigMap'), live('Service'), live(HPA)]
  const watched = [loadBalancer(), live(PVC), live('Job'), live('Database')]
  expect([...readyAtOnce, ...watched].filter((object) => needsWatching(object, {}))).toEqual(
    watched,
  )
  expect(needsWatching(live('Service'), { readyWhen: 'true' })).toBe(true)
})

test.each<[string, LiveObject]>([
  ['Ready', pod(restarted(9, UP))],
  ['Progressing', pod(backingOff(2))],
  ['Failed', pod(backingOff(3))],
  ['Failed', pod(NO_SECRET)],
  [
    'TimedOut',
    deployment([STARTING], { status: conditions('Progressing=False/ProgressDeadlineExceeded') })[0],
  ],
  ['Unverified', live('Pod', { spec: { nodeName: 'a', containers: 7 } })],
])('a saved object is %s without a grace period (%#)', (state, object) => {
  expect(assessSaved([object])).toMatchObject([{ state }])
})
