import { expect, test } from '@jest/globals'
import { autoscalingOf } from '../../src/planner/autoscalers.js'
import { changeOf, liveObject } from '../support/objects.js'

const WEB = changeOf(liveObject('Deployment/web'))

function autoscaler(apiVersion: string, kind: string, spec: object, labels = {}) {
  return { apiVersion, kind, metadata: { name: 'scaler', namespace: 'shop', labels }, spec }
}
const hpa = (spec: object, labels?: object) =>
  autoscaler(
    'autoscaling/v2',
    'HorizontalPodAutoscaler',
    { scaleTargetRef: { apiVersion: 'apps/v1', kind: 'Deployment', name: 'web' }, ...spec },
    labels,
  )
const scaledObject = (scaleTargetRef: object) =>
  autoscaler('keda.sh/v1alpha1', 'ScaledObject', { scaleTargetRef })

test.each([
  ['an HPA', hpa({}), { autoscaled: true, scalesToZero: false }],
  [
    'an HPA with a minimum of zero',
    hpa({ minReplicas: 0 }),
    { autoscaled: true, scalesToZero: true },
  ],
  [
    "KEDA's HPA",
    hpa({}, { 'app.kubernetes.io/managed-by': 'keda-operator' }),
    { autoscaled: true, scalesToZero: true },
  ],
  [
    'a ScaledObject that names no kind',
    scaledObject({ name: 'web' }),
    { autoscaled: true, scalesToZero: true },
  ],
  [
    'a ScaledObject for a StatefulSet',
    scaledObject({ name: 'web', kind: 'StatefulSet' }),
    undefined,
  ],
  ['a ScaledObject for another name', scaledObject({ name: 'api' }), undefined],
])('the autoscaling of a Deployment beside %s', (_, object, expected) => {
  expect(autoscalingOf(WEB, [object])).toEqual(expected)
})
