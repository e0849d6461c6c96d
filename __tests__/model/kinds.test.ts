import { expect, test } from '@jest/globals'
import {
  isCustomResource,
  isWorkload,
  podSpecPath,
  isRollingWorkload,
} from '../../src/model/kinds.js'

const objectOfKind = (apiVersion: string, kind: string) => ({
  apiVersion,
  kind,
  metadata: { name: 'a' },
})

test.each([
  ['apps/v1', 'Deployment', 'spec.template.spec', true, true],
  ['apps/v1', 'StatefulSet', 'spec.template.spec', true, true],
  ['apps/v1', 'DaemonSet', 'spec.template.spec', true, true],
  ['apps/v1', 'ReplicaSet', 'spec.template.spec', true, false],
  ['batch/v1', 'Job', 'spec.template.spec', true, false],
  ['batch/v1', 'CronJob', 'spec.jobTemplate.spec.template.spec', false, false],
  ['v1', 'Pod', 'spec', true, false],
  ['v1', 'PodTemplate', 'template.spec', false, false],
  ['v1', 'Service', undefined, false, false],
  ['apps.kruise.io/v1beta1', 'StatefulSet', undefined, false, false],
  ['batch.volcano.sh/v1alpha1', 'Job', undefined, false, false],
])(
  '%s %s: pod spec at %s, is a workload: %s, is a rolling workload: %s',
  (apiVersion, kind, ...expected) => {
    const object = objectOfKind(apiVersion, kind)
    expect([podSpecPath(object)?.join('.'), isWorkload(object), isRollingWorkload(object)]).toEqual(
      expected,
    )
  },
)

test.each([
  ['v1', false],
  ['apps/v1', false],
  ['autoscaling/v2', false],
  ['networking.k8s.io/v1', false],
  ['rbac.authorization.k8s.io/v1', false],
  ['flowcontrol.apiserver.k8s.io/v1', false],
  ['gateway.networking.k8s.io/v1', true],
  ['snapshot.storage.k8s.io/v1', true],
  ['autoscaling.k8s.io/v1', true],
  ['cluster.x-k8s.io/v1beta2', true],
  ['apps.kruise.io/v1beta1', true],
])('a kind in %s is a custom resource: %s', (apiVersion, expected) => {
  expect(isCustomResource(objectOfKind(apiVersion, 'Thing'))).toBe(expected)
})
