import { expect, test } from '@jest/globals'
import { withLiveStamps, withProvenance } from '../../src/apply/stamps.js'
import type { KubeObject } from '../../src/model/object.js'

const CAUSE = 'kubernetes.io/change-cause'
const COMMIT = 'stamp.kube-rollout/commit'
const provenance = { repository: 'acme/shop', commit: '0123456789abcdef', runUrl: 'https://ci/1' }
const OURS = 'kube-rollout acme/shop@0123456789ab https://ci/1'

function web(annotations?: Record<string, string>, causeOwner?: string): KubeObject {
  const fieldsV1 = { 'f:metadata': { 'f:annotations': { [`f:${CAUSE}`]: {} } } }
  const managedFields = causeOwner
    ? [{ manager: causeOwner, operation: 'Apply' as const, apiVersion: 'apps/v1', fieldsV1 }]
    : undefined
  const metadata = { name: 'web', annotations, managedFields }
  return { apiVersion: 'apps/v1', kind: 'Deployment', metadata }
}

test('a changed object is stamped with its source, but only a workload gets a change cause', () => {
  const settings = { ...web(), apiVersion: 'v1', kind: 'ConfigMap' }
  expect(withProvenance(settings, settings, undefined, provenance).metadata.annotations).toEqual({
    'stamp.kube-rollout/repository': 'acme/shop',
    [COMMIT]: '0123456789abcdef',
    'stamp.kube-rollout/run-url': 'https://ci/1',
  })
})

test.each([
  ['is new', web(), undefined, OURS],
  [
    'has an earlier change cause from kube-rollout',
    web(),
    web({ [CAUSE]: 'kube-rollout a' }, 'kube-rollout'),
    OURS,
  ],
  ['was undone with kubectl', web(), web({ [CAUSE]: 'kube-rollout a' }, 'kubectl'), OURS],
  ['has a change cause in its manifest', web({ [CAUSE]: 'mine' }), undefined, 'mine'],
  [
    'has a change cause that another manager owns',
    web(),
    web({ [CAUSE]: 'theirs' }, 'kubectl'),
    undefined,
  ],
])('the change cause sent for a workload that %s', (_, source, live, cause) => {
  const body = withProvenance(withLiveStamps(source, live), source, live, provenance)
  expect(body.metadata.annotations?.[CAUSE]).toBe(cause)
})

test('a change from outside any CI system removes the earlier stamps', () => {
  const live = web({ [COMMIT]: 'old', [CAUSE]: OURS }, 'kube-rollout')
  const body = withProvenance(withLiveStamps(web(), live), web(), live, {})
  expect(body.metadata.annotations).toEqual({ [CAUSE]: 'kube-rollout' })
})

test('an unchanged object is sent with its live stamps, but not its other live annotations', () => {
  const stamps = { [COMMIT]: 'old', [CAUSE]: OURS }
  const live = web({ ...stamps, note: 'theirs' }, 'kube-rollout')
  expect(withLiveStamps(web(), live).metadata.annotations).toEqual(stamps)
  expect(withLiveStamps(web()).metadata).not.toHaveProperty('annotations')
})
