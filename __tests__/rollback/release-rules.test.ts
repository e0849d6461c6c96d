import { expect, test } from '@jest/globals'
import { Journal } from '../../src/apply/journal.js'
import { toObjectRef } from '../../src/cluster/api.js'
import type { LiveObject } from '../../src/model/object.js'
import type { Change, ExistingObject } from '../../src/plan/plan.js'
import { EMPTY_RECORD, type RecordedMember } from '../../src/release/record.js'
import { withMembersAfterRollback } from '../../src/release/rolled-back-members.js'
import {
  isFirstDeploy,
  restrictsOthers,
  restrictsWrites,
  strayRestrictionsAmong,
  wereRolledBack,
} from '../../src/rollback/created.js'
import { wasRevisionLive, wasUnhealthy } from '../../src/rollback/last-completed.js'
import { changeOf, directives, liveObject } from '../support/objects.js'

/** A Deployment that wants 10 pods. */
function web(availableReplicas: number, annotations: Record<string, string> = {}): LiveObject {
  const status = { replicas: 10, updatedReplicas: 10, availableReplicas }
  return liveObject('Deployment', { ...directives(annotations), spec: { replicas: 10 }, status })
}
const snapshotOf = (before: LiveObject): Change => changeOf(before, { before })

test.each<[string, Change, boolean]>([
  ['9 of 10 pods', snapshotOf(web(9)), false],
  ['2 of 10 pods', snapshotOf(web(2)), true],
  ['2 of 10 pods, of which 2 are required', snapshotOf(web(2, { required: '2' })), false],
  ['no pods', snapshotOf(web(0)), true],
  ['no pods, if nobody waits for it', snapshotOf(web(0, { wait: 'false' })), false],
  ['no pods, if it is never rolled back', snapshotOf(web(0, { rollback: 'false' })), false],
  ['a new workload', changeOf(web(0)), false],
  ['an unfinished Job', snapshotOf(liveObject('Job')), false],
  ['no address', snapshotOf(liveObject('Service', { spec: { type: 'LoadBalancer' } })), false],
])('whether a snapshot is too unhealthy to go back to: %s', (_, snapshot, expected) => {
  expect(wasUnhealthy(snapshot)).toBe(expected)
})

test.each<[string, object | undefined, boolean]>([
  ['the same spec', { image: 1, replicas: 2 }, true],
  ['another replica count', { image: 1, replicas: 5 }, true],
  ['another image', { image: 2, replicas: 2 }, false],
  ['nothing', undefined, false],
])('whether the revision was live, if the snapshot has %s', (_, spec, expected) => {
  const preview = liveObject('Deployment', { spec: { image: 1, replicas: 2 } })
  const change = changeOf(preview, { preview, before: liveObject('Deployment', { spec: {} }) })
  const snapshot = changeOf(preview, { before: spec && liveObject('Deployment', { spec }) })

  expect(wasRevisionLive([change], new Map([[change.id, snapshot]]))).toBe(expected)
})

test.each<[string, boolean, Change[], boolean]>([
  ['only new objects', false, [changeOf(web(0))], true],
  [
    'what a failed first deploy left',
    false,
    [snapshotOf(web(0)), snapshotOf(liveObject('Secret'))],
    true,
  ],
  ['a workload that was serving', false, [snapshotOf(web(10))], false],
  ['a revision', true, [changeOf(web(0))], false],
])('whether a release with %s is in its first deploy', (_, hasRevision, snapshots, expected) => {
  expect(isFirstDeploy(hasRevision, snapshots)).toBe(expected)
})

test.each([
  ['admissionregistration.k8s.io/v1', 'MutatingWebhookConfiguration', true, true],
  ['admissionregistration.k8s.io/v1', 'ValidatingAdmissionPolicyBinding', true, true],
  ['v1', 'ResourceQuota', true, true],
  ['networking.k8s.io/v1', 'NetworkPolicy', false, true],
  ['cilium.io/v2', 'CiliumNetworkPolicy', false, true],
  ['security.istio.io/v1', 'PeerAuthentication', false, true],
  ['policy/v1', 'PodDisruptionBudget', false, false],
  ['v1', 'Service', false, false],
])('%s %s restricts writes: %s, and other objects: %s', (apiVersion, kind, writes, others) => {
  const type = { apiVersion, kind }
  expect([restrictsWrites(type), restrictsOthers(type)]).toEqual([writes, others])
})

test('after a rollback, the record lists what may still exist, with current UIDs', () => {
  const config = (name: string): Change => changeOf(liveObject(`ConfigMap/${name}`))
  const member = (name: string, uid?: string): RecordedMember => ({
    ...toObjectRef(config(name).ref),
    uid,
  })
  const journal = new Journal()
  for (const name of ['left', 'deleted']) journal.record({ change: config(name) })
  journal.deletes.push({ ...config('deleted'), live: liveObject('ConfigMap/deleted') })
  const restored = liveObject('ConfigMap/recreated', { metadata: { uid: 'new' } })
  journal.restores.push({ change: config('recreated'), restored })
  const earlier = [member('earlier'), member('recreated', 'old')]
  const added = [member('left'), member('deleted'), member('never-applied'), member('adopted', 'a')]

  const { members } = withMembersAfterRollback(
    { ...EMPTY_RECORD, members: [...earlier, ...added] },
    { ...EMPTY_RECORD, members: earlier },
    journal,
  )

  expect(members).toEqual([
    member('earlier'),
    member('recreated', 'new'),
    member('left'),
    member('adopted', 'a'),
  ])
})

const leftOf = (...kinds: [apiVersion: string, kind: string][]): ExistingObject[] =>
  kinds.map(([apiVersion, kind]) => {
    const live = { ...liveObject('ConfigMap'), apiVersion, kind }
    return { ...changeOf(live), live }
  })
const POLICY: [string, string] = ['networking.k8s.io/v1', 'NetworkPolicy']
const WORKER: [string, string] = ['apps/v1', 'Deployment']

test.each<[string, object, ExistingObject[], boolean]>([
  ['a revision', { live: 1 }, leftOf(POLICY, WORKER), true],
  ['an unfinished run', { live: 1, unsettledBy: 'run' }, leftOf(POLICY), false],
  ['no revision', {}, leftOf(POLICY), true],
  ['no revision, and a workload from those runs', {}, leftOf(POLICY, WORKER), false],
])('whether a release with %s can do without what earlier runs left', (_, record, left, can) => {
  expect(wereRolledBack(record, left)).toBe(can)
})

test.each<[string, ExistingObject[], number]>([
  ['a Service and a Job', leftOf(POLICY, ['v1', 'Service'], ['batch/v1', 'Job']), 1],
  ['a custom policy', leftOf(POLICY, ['cilium.io/v2', 'CiliumNetworkPolicy']), 2],
  ['a workload', leftOf(POLICY, WORKER), 0],
  ['a custom resource', leftOf(POLICY, ['example.com/v1', 'Database']), 0],
])('the stray restrictions, if a policy was left with %s', (_, left, count) => {
  expect(strayRestrictionsAmong(left)).toHaveLength(count)
})
