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

const CLAIM = 'PersistentVolumeClaim'
const CRD = 'CustomResourceDefinition'
const HPA = 'HorizontalPodAutoscaler'
const balancer = (...ingress: object[]) =>
  live('Service', { spec: { type: 'LoadBalancer' }, status: { loadBalancer: { ingress } } })
const having = (kind: string, ...items: string[]) => live(kind, { status: conditions(...items) })

test.each<[string, LiveObject, string, string?]>([
  ['a ConfigMap', live('ConfigMap'), 'Ready', undefined],
  ['a Service', live('Service'), 'Ready', undefined],
  ['a load balancer with an address', balancer({ ip: '192.0.2.1' }), 'Ready', undefined],
  ['one without', balancer(), 'Progressing', 'waiting'],
  ['a bound claim', live(CLAIM, { status: { phase: 'Bound' } }), 'Ready', undefined],
  ['a pending claim', live(CLAIM, { status: { phase: 'Pending' } }), 'Progressing', 'waiting'],
  ['a lost claim', live(CLAIM, { status: { phase: 'Lost' } }), 'Progressing', 'permanent'],
  ['an established CRD', having(CRD, 'Established=True'), 'Ready', undefined],
  ['a new CRD', having(CRD), 'Progressing', undefined],
  [
    'a CRD whose names are taken',
    having(CRD, 'Established=True', 'NamesAccepted=False'),
    'Progressing',
    'recoverable',
  ],
  ['an available APIService', having('APIService', 'Available=True'), 'Ready', undefined],
  [
    'an unavailable one',
    having('APIService', 'Available=False/MissingEndpoints'),
    'Progressing',
    'waiting',
  ],
  [
    'an autoscaler with no metrics',
    having(HPA, 'ScalingActive=False/FailedGetResourceMetric'),
    'Ready',
    'transient',
  ],
  [
    'one whose target is at zero',
    having(HPA, 'ScalingActive=False/ScalingDisabled'),
    'Ready',
    undefined,
  ],
])('%s', (_, object, state, severity) => {
  const health = builtInHealth(object, around([]))
  expect([health.state, health.findings?.[0]?.severity]).toEqual([state, severity])
})

test.each([balancer(), live(CLAIM)])("a controller's warning on a $kind is passed on", (object) => {
  const { findings } = builtInHealth(object, around([event(object, 'Failed', 'no quota left')]))
  expect(findings).toMatchObject([{ severity: 'transient', detail: 'no quota left' }])
})

test.each([
  ['has none', {}, 'Unverified'],
  [
    'has one',
    { metadata: { annotations: { 'volume.kubernetes.io/selected-node': 'a' } } },
    'Progressing',
  ],
  ['names its volume', { spec: { volumeName: 'a' } }, 'Progressing'],
])('a claim that waits for a consumer and %s', (_, parts, state) => {
  const claim = live(CLAIM, parts)
  const waits = event(claim, 'WaitForFirstConsumer', '', { type: 'Normal' })
  expect(builtInHealth(claim, around([], { waitsForFirstConsumer: true })).state).toBe(state)
  expect(builtInHealth(claim, around([waits])).state).toBe(state)
})

test('only what takes time, or has a rule, is watched', () => {
  const idle = [live('ConfigMap'), live('Service'), live(HPA)]
  const slow = [balancer(), live(CLAIM), live('Job'), live('Database')]
  expect([...idle, ...slow].filter((object) => needsWatching(object, {}))).toEqual(slow)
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
])('a saved object is %s, with no clock to wait on (%#)', (state, object) => {
  expect(assessSaved([object])).toMatchObject([{ state }])
})
