// When each built-in kind counts as Ready, Suspended, Unverified or Deleted.
import { expect } from '@jest/globals'
import {
  daemonSet,
  deployment,
  errorsByName,
  job,
  jsonDocument,
  ON_VIRTUAL_NODE,
  pod,
  READY,
  RUN_FOREVER,
  scenario,
  shell,
  statefulSet,
  statesOf,
  TOO_MUCH_CPU,
  waitForLog,
  warningsOf,
  workload,
} from './support/index.js'

const serviceOfType = (name: string, type: string) =>
  jsonDocument({
    apiVersion: 'v1',
    kind: 'Service',
    metadata: { name },
    spec: { type, ports: [{ port: 80 }] },
  })

const pvcOfClass = (name: string, storageClassName: string) =>
  jsonDocument({
    apiVersion: 'v1',
    kind: 'PersistentVolumeClaim',
    metadata: { name },
    spec: {
      storageClassName,
      accessModes: ['ReadWriteOnce'],
      resources: { requests: { storage: '1Gi' } },
    },
  })

const everyWorkload = (image: string) =>
  deployment({ ...ON_VIRTUAL_NODE, image, spec: 'replicas: 2\nstrategy: {type: Recreate}' }) +
  statefulSet({ name: 'db', ...ON_VIRTUAL_NODE, image, spec: 'replicas: 2' }) +
  daemonSet({
    name: 'agent',
    ...ON_VIRTUAL_NODE,
    image,
    pod: 'nodeName: virtual\ntolerations: [{operator: Exists}]',
  })

scenario('a workload is ready only once every pod has the new image', async (t) => {
  await t.given(everyWorkload('lab.test/app:1'))

  const run = await t.deploy(everyWorkload('lab.test/app:2'))

  const { items } = await t.get('pods')
  const notTerminating = (items as { metadata: { deletionTimestamp?: string } }[]).filter(
    ({ metadata }) => !metadata.deletionTimestamp,
  )
  expect(run.outputs.status).toBe('Completed')
  expect(notTerminating).toMatchObject(
    Array(5).fill({ spec: { containers: [{ image: 'lab.test/app:2' }] } }),
  )
})

scenario(
  'a workload that will not roll out is Suspended: a warning, or an error with strict',
  async (t) => {
    const workloadsAt = (image: string, paused: boolean) => {
      const base = { ...ON_VIRTUAL_NODE, image }
      const onDelete = 'updateStrategy: {type: OnDelete}'
      return (
        deployment({ ...base, name: 'paused', spec: `paused: ${paused}` }) +
        deployment({ ...base, name: 'zero', spec: 'replicas: 0' }) +
        statefulSet({ ...base, name: 'manual', spec: onDelete }) +
        statefulSet({
          ...base,
          name: 'canary',
          spec: 'replicas: 2\nupdateStrategy: {rollingUpdate: {partition: 1}}',
        }) +
        daemonSet({
          ...base,
          name: 'agent',
          spec: onDelete,
          pod: 'nodeName: virtual\ntolerations: [{operator: Exists}]',
        }) +
        workload('ReplicaSet', { ...base, name: 'bare' })
      )
    }
    await t.given(workloadsAt('lab.test/app:1', false))

    const run = await t.deploy(workloadsAt('lab.test/app:2', true) + job({ spec: 'suspend: true' }))

    const suspended = ['paused', 'manual', 'canary', 'agent', 'bare', 'migrate']
    expect(run.outputs.status).toBe('Completed (6 warnings)')
    expect(statesOf(run)).toEqual({
      zero: 'Ready',
      ...Object.fromEntries(suspended.map((name) => [name, 'Suspended'])),
    })

    const strict = await t.deploy(
      deployment({
        ...ON_VIRTUAL_NODE,
        name: 'paused',
        image: 'lab.test/app:3',
        spec: 'paused: true',
      }),
      { strict: 'true' },
    )
    expect(strict.outputs).toMatchObject({
      phase: 'Failed',
      'failure-reason': 'NotVerified',
      rollback: 'None',
    })
  },
)

scenario('wait: "false" is Unverified with no warning, even with strict', async (t) => {
  const manifest = deployment({ ...TOO_MUCH_CPU, annotations: { 'kube-rollout/wait': 'false' } })

  const run = await t.deploy(manifest, { strict: 'true' })

  expect(run.outputs.status).toBe('Completed')
  expect(statesOf(run)).toEqual({ web: 'Unverified' })
})

scenario('the required annotation counts new pods only', async (t) => {
  const spec = { hard: { pods: '2' } }
  await t.apply(
    jsonDocument({ apiVersion: 'v1', kind: 'ResourceQuota', metadata: { name: 'two' }, spec }),
  )
  const halfRequired = (image: string) =>
    deployment({
      ...ON_VIRTUAL_NODE,
      image,
      spec: 'replicas: 4\nstrategy: {rollingUpdate: {maxSurge: 1, maxUnavailable: 0}}',
      annotations: { 'kube-rollout/required': '50%' },
    })

  const first = await t.deploy(halfRequired('lab.test/app:1'))
  const second = await t.deploy(halfRequired('lab.test/app:2'), { 'progress-deadline': '2s' })

  expect(first.outputs.phase).toBe('Completed')
  expect(first.outputs.resources).toContain('2 required')
  expect(second.outputs.phase).toBe('TimedOut')
})

scenario(
  'a LoadBalancer Service is ready once it has an address, and a PVC once it is bound',
  async (t) => {
    const name = t.namespace
    const volume = jsonDocument({
      apiVersion: 'v1',
      kind: 'PersistentVolume',
      metadata: { name },
      spec: {
        storageClassName: name,
        accessModes: ['ReadWriteOnce'],
        capacity: { storage: '1Gi' },
        hostPath: { path: t.gateFolder },
      },
    })
    t.defer(() => t.kubectl(`delete persistentvolume ${name} --wait=false --ignore-not-found`))
    await t.apply(volume)
    const run = t.start(
      serviceOfType('inner', 'ClusterIP') +
        serviceOfType('outer', 'LoadBalancer') +
        pvcOfClass('data', name),
    )
    await waitForLog(t, run, 'waiting for an address')

    const status = JSON.stringify({
      status: { loadBalancer: { ingress: [{ hostname: 'lb.lab.test' }] } },
    })
    await t.kubectl(`patch service/outer --subresource=status --type=merge -p ${status}`)

    expect(JSON.parse((await run.done).outputs.resources)).toEqual(
      expect.arrayContaining([
        expect.objectContaining({
          name: 'outer',
          state: 'Ready',
          message: 'has the address lb.lab.test',
        }),
        expect.objectContaining({ name: 'data', state: 'Ready', message: 'bound' }),
      ]),
    )
  },
)

scenario(
  'a WaitForFirstConsumer PVC is Unverified, even without access to its StorageClass',
  async (t) => {
    const name = t.namespace
    t.defer(() => t.kubectl(`delete storageclass ${name} --ignore-not-found`))
    await t.apply(
      jsonDocument({
        apiVersion: 'storage.k8s.io/v1',
        kind: 'StorageClass',
        metadata: { name },
        provisioner: 'kubernetes.io/no-provisioner',
        volumeBindingMode: 'WaitForFirstConsumer',
      }),
    )
    const kubeconfig = await t.kubeconfigFor([
      { apiGroups: [''], resources: ['persistentvolumeclaims', 'events'], verbs: ['*'] },
    ])

    const runs = [
      await t.deploy(pvcOfClass('data', name)),
      await t.deploy(pvcOfClass('data', name), {}, { kubeconfig }),
    ]

    for (const run of runs) {
      expect(run.outputs.status).toBe('Completed (1 warning)')
      expect(statesOf(run)).toEqual({ data: 'Unverified' })
    }
  },
)

scenario('a Job that is deleted as soon as it finishes keeps its result', async (t) => {
  const spec = 'ttlSecondsAfterFinished: 0\nbackoffLimit: 0'

  const run = await t.deploy(
    job({ name: 'good', spec }) + job({ name: 'bad', spec, container: shell('false') }),
  )

  expect(statesOf(run)).toEqual({ good: 'Ready', bad: 'Failed' })
  expect(errorsByName(run).bad.reason).toBe('JobFailed')
})

scenario(
  'a bare Pod is assessed by its new image, not by the status of its old image',
  async (t) => {
    const broken = await t.deploy(pod({ image: 'lab.test/app:missing' }))
    expect(broken.outputs['failure-reason']).toBe('ImagePullFailed')

    const fixed = await t.deploy(pod())
    expect(fixed.outputs.status).toBe('Completed')

    const brokenAgain = await t.deploy(pod({ image: 'lab.test/app:missing2' }), {
      rollback: 'never',
    })
    expect(brokenAgain.outputs['failure-reason']).toBe('ImagePullFailed')
  },
)

scenario(
  'an object deleted during the wait fails as Deleted, even a Pod that exits with 0',
  async (t) => {
    const task = pod({
      name: 'task',
      pod: 'restartPolicy: Never',
      container: shell(RUN_FOREVER.replace('exit', '"exit 0"')),
    })
    await t.given(deployment({ ...ON_VIRTUAL_NODE, container: READY }))
    const run = t.start(deployment(TOO_MUCH_CPU) + task)
    await waitForLog(t, run, 'running, not yet complete')

    await t.kubectl('delete deployment/web pod/task --wait=false')

    const result = await run.done
    expect(result.outputs).toMatchObject({ phase: 'Failed', rollback: 'None' })
    expect(errorsByName(result)).toMatchObject({
      web: { reason: 'Deleted' },
      task: { reason: 'Deleted' },
    })
    expect(await t.get('deployment/web')).toBeUndefined()
  },
)

scenario('an autoscaler without metrics causes a warning', async (t) => {
  const manifest =
    deployment(ON_VIRTUAL_NODE) +
    jsonDocument({
      apiVersion: 'autoscaling/v2',
      kind: 'HorizontalPodAutoscaler',
      metadata: { name: 'scaler' },
      spec: {
        scaleTargetRef: { apiVersion: 'apps/v1', kind: 'Deployment', name: 'web' },
        maxReplicas: 2,
      },
    })
  await t.given(manifest)
  await t.kubectl('wait hpa/scaler --for=condition=ScalingActive=False --timeout=90s')

  const run = await t.deploy(manifest)

  expect(run.outputs.phase).toBe('Completed')
  expect(warningsOf(run)).toEqual(['it has no metrics, so it will not scale'])
})
