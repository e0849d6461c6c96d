import { expect, test } from '@jest/globals'
import type { LiveObject } from '../../src/model/object.js'
import { findRunningWork, type NamespaceActivity } from '../../src/release/prune-running-work.js'
import { liveObject } from '../support/objects.js'

const CONFIG = 'ConfigMap/shop/old'
const specUsing = (name: string): object => ({
  containers: [{ envFrom: [{ configMapRef: { name } }] }],
})

function inShop(
  what: string,
  owner: string | undefined,
  fields: object,
  metadata = {},
): LiveObject {
  const [kind, name] = owner?.split('/') ?? []
  const apiVersion = kind?.endsWith('Job') ? 'batch/v1' : 'apps/v1'
  const ownerReferences = owner ? [{ apiVersion, kind, name, controller: true }] : []
  return liveObject(what, {
    ...fields,
    metadata: { namespace: 'shop', ownerReferences, ...metadata },
  })
}

const pod = (phase: string, owner?: string, metadata = {}, config = 'old'): LiveObject =>
  inShop('Pod/p', owner, { spec: specUsing(config), status: { phase } }, metadata)
const job = (...conditions: string[]): LiveObject =>
  inShop('Job/j', 'CronJob/c', {
    spec: { template: { spec: specUsing('old') } },
    status: { conditions: conditions.map((type) => ({ type, status: 'True' })) },
  })
const activeCronJob = inShop('CronJob/c', undefined, { status: { active: [{ name: 'j' }] } })
const find = (activity: Partial<NamespaceActivity>) =>
  findRunningWork({ pods: [], jobs: [], replicaSets: [], cronJobs: [], ...activity }, [CONFIG])

test.each<[string, Partial<NamespaceActivity>, boolean]>([
  ['a running pod', { pods: [pod('Running')] }, true],
  ['a pending pod', { pods: [pod('Pending')] }, true],
  ['a pod with other config', { pods: [pod('Running', undefined, {}, 'new')] }, false],
  ['a terminating pod', { pods: [pod('Running', undefined, { deletionTimestamp: 't' })] }, false],
  ['a Job with no pod', { jobs: [job()] }, true],
  ['a suspended Job', { jobs: [job('Suspended')] }, true],
  ['a complete Job', { jobs: [job('Complete')], pods: [pod('Succeeded', 'Job/j')] }, false],
  ['a failed Job', { jobs: [job('Failed')], pods: [pod('Failed', 'Job/j')] }, false],
])('%s needs the config', (_, activity, expected) => {
  expect(find(activity).length > 0).toBe(expected)
})

test.each<[string, Partial<NamespaceActivity>, boolean]>([
  ["a Job's failed pod", { pods: [pod('Failed', 'Job/j')] }, true],
  ['a failed bare pod', { pods: [pod('Failed')] }, false],
  ["a Job's succeeded pod", { pods: [pod('Succeeded', 'Job/j')] }, false],
  [
    "an active Job's succeeded pod",
    { pods: [pod('Succeeded', 'Job/j')], cronJobs: [activeCronJob] },
    true,
  ],
  ['an active Job with no pod', { cronJobs: [activeCronJob] }, true],
  [
    'an active Job whose pod has other config',
    { pods: [pod('Running', 'Job/j', {}, 'new')], cronJobs: [activeCronJob] },
    false,
  ],
])('without permission to list Jobs, %s needs the config', (_, activity, expected) => {
  expect(find({ ...activity, jobs: undefined }).length > 0).toBe(expected)
})

test('work is traced to the object whose deletion would end it', () => {
  const replicaSet = { ...inShop('ReplicaSet/r', 'Deployment/web', {}), apiVersion: 'apps/v1' }
  expect(find({ pods: [pod('Running', 'ReplicaSet/r')], replicaSets: [replicaSet] })).toEqual([
    {
      lineage: ['Pod/shop/p', 'ReplicaSet.apps/shop/r', 'Deployment.apps/shop/web'],
      needs: [CONFIG],
      reason: 'Pod shop/p still uses it',
    },
  ])
})
