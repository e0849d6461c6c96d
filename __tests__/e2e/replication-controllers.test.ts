import { expect } from '@jest/globals'
import {
  errorsByName,
  NEVER_READY,
  ON_VIRTUAL_NODE,
  scenario,
  shell,
  statesOf,
  warningsOf,
  workload,
  type WorkloadOptions,
} from './support/index.js'

function controller(options: WorkloadOptions): string {
  return workload('ReplicationController', options)
    .replace('apps/v1', 'v1')
    .replace(/\{matchLabels: (.*)\}/, '$1')
}

scenario(
  'a ReplicationController is waited for, and keeps its pods when its template changes',
  async (t) => {
    const at = (image: string) => controller({ ...ON_VIRTUAL_NODE, image, spec: 'replicas: 2' })

    const created = await t.deploy(at('lab.test/app:1'))
    const ready = (await t.get('replicationcontroller/web')).status.readyReplicas
    const changed = await t.deploy(at('lab.test/app:2'))
    const repeated = await t.deploy(at('lab.test/app:2'), { strict: 'true' })

    expect([created.outputs.status, ready]).toEqual(['Completed', 2])
    expect(statesOf(changed)).toEqual({ web: 'Suspended' })
    expect(changed.stdout).toContain('a ReplicationController never replaces its pods')
    expect(repeated.outputs['failure-reason']).toBe('NotVerified')
  },
)

scenario("a ReplicationController fails with its pods' faults and evidence", async (t) => {
  const crashing = controller({
    name: 'crashing',
    annotations: { 'kube-rollout/max-crashes': '1' },
    container: `${shell('echo disk-$((40+2))-full; exit 1')}\n${NEVER_READY}`,
  })
  const withoutSelector = controller({ name: 'missing', image: 'lab.test/app:missing' }).replace(
    / *selector: .*\n/,
    '',
  )
  const rejected = controller({ name: 'rejected', pod: 'serviceAccountName: nobody' })

  const run = await t.deploy(crashing + withoutSelector + rejected, {
    'failure-grace': '1s',
    rollback: 'never',
  })

  expect(errorsByName(run)).toMatchObject({
    crashing: { reason: 'CrashLoop', evidence: { logs: [{ text: 'disk-42-full' }] } },
    missing: { reason: 'ImagePullFailed' },
    rejected: { reason: 'PodCreationFailed' },
  })
})

scenario('a ReplicationController that cannot be listed is Unverified', async (t) => {
  const kubeconfig = await t.kubeconfigFor([
    { apiGroups: [''], resources: ['replicationcontrollers'], verbs: ['get', 'create', 'patch'] },
  ])

  const run = await t.deploy(controller(ON_VIRTUAL_NODE), {}, { kubeconfig })

  expect([run.outputs.phase, statesOf(run)]).toEqual(['Completed', { web: 'Unverified' }])
  expect(warningsOf(run)).toContain('it is unverified')
  expect(run.stdout).toContain('no permission to list replicationcontrollers')
})
