// The dry run does not refuse what an earlier write of the same deploy makes valid.
import { expect } from '@jest/globals'
import {
  configMap,
  coreObject,
  errorsOf,
  failingDeploy,
  jsonDocument,
  liveSpec,
  scenario,
  service,
  type TestContext,
  writesOf,
} from './support/index.js'

scenario('a PVC grows in the deploy that allows its StorageClass to expand', async (t) => {
  const name = t.namespace
  const storage = (size: string, allowVolumeExpansion: boolean) => {
    const shared = { storageClassName: name, accessModes: ['ReadWriteOnce'] }
    return (
      jsonDocument({
        apiVersion: 'storage.k8s.io/v1',
        kind: 'StorageClass',
        metadata: { name },
        provisioner: 'lab.test/none',
        allowVolumeExpansion,
      }) +
      coreObject('PersistentVolume', name, {
        spec: { ...shared, capacity: { storage: '9Gi' }, hostPath: { path: t.gateFolder } },
      }) +
      coreObject('PersistentVolumeClaim', 'data', {
        spec: { ...shared, volumeName: name, resources: { requests: { storage: size } } },
      })
    )
  }
  t.defer(() => t.kubectl(`delete storageclass/${name} pv/${name} --ignore-not-found --wait=false`))
  await t.given(storage('1Gi', false))

  expect((await t.deploy(storage('2Gi', false))).outputs).toMatchObject({
    phase: 'Failed',
    changed: 'false',
  })
  await t.given(storage('2Gi', true))

  expect((await liveSpec(t, 'pvc/data')).resources.requests.storage).toBe('2Gi')
})

scenario(
  'a node port moves to another Service and back in a rollback, but two cannot be swapped',
  async (t) => {
    const exposing = (name: string, nodePort?: number) =>
      coreObject('Service', name, {
        spec: { type: nodePort ? 'NodePort' : 'ClusterIP', ports: [{ port: 80, nodePort }] },
      })
    const portsOf = async () =>
      (await t.get('services')).items.map(
        ({ spec }: { spec: { ports: { nodePort?: number }[] } }) => spec.ports[0].nodePort,
      )
    // The server picks the ports, so that they are free.
    await t.given(
      ['a', 'b'].map((name) => exposing(name).replace('ClusterIP', 'NodePort')).join('') +
        exposing('c'),
    )
    const [first, second] = await portsOf()
    await t.given(exposing('a', first) + exposing('b', second))

    const { kubeconfig, requests } = await t.faultProxy()
    const swap = await t.deploy(exposing('a', second) + exposing('b', first), {}, { kubeconfig })
    expect([errorsOf(swap).length, writesOf(requests)]).toEqual([2, []])

    const moved = exposing('c', second) + exposing('b', first) + exposing('a')
    expect((await failingDeploy(t, moved)).outputs.rollback).toBe('Succeeded')
    expect(await portsOf()).toEqual([first, second, undefined])

    await t.given(moved)
    expect(await portsOf()).toEqual([undefined, first, second])
  },
)

/** A policy for this scenario's Services, which can read the ConfigMap `settings` as `params`. */
function servicePolicy(t: TestContext, expression: string, stage: string) {
  const name = t.namespace
  const common = {
    apiVersion: 'admissionregistration.k8s.io/v1',
    metadata: { name, annotations: { 'kube-rollout/stage': stage } },
  }
  const resourceRules = [
    { apiGroups: [''], apiVersions: ['v1'], operations: ['*'], resources: ['services'] },
  ]
  const namespaceSelector = { matchLabels: { 'kubernetes.io/metadata.name': name } }
  const paramRef = { name: 'settings', namespace: name, parameterNotFoundAction: 'Allow' }
  return (
    jsonDocument({
      ...common,
      kind: 'ValidatingAdmissionPolicy',
      spec: {
        paramKind: { apiVersion: 'v1', kind: 'ConfigMap' },
        matchConstraints: { resourceRules, namespaceSelector },
        validations: [{ expression }],
      },
    }) +
    jsonDocument({
      ...common,
      kind: 'ValidatingAdmissionPolicyBinding',
      spec: { policyName: name, validationActions: ['Deny'], paramRef },
    })
  )
}

scenario(
  'a policy is relaxed in an earlier stage, directly or through its parameters',
  async (t) => {
    const allowing = (extra: string, stage = '-1') =>
      servicePolicy(
        t,
        `string(object.spec.ports[0].port) in [string(params.data.port), '${extra}']`,
        stage,
      )
    const onPort = (port: number) => service({ ports: [{ port }] })
    t.defer(() =>
      t.kubectl(
        `delete validatingadmissionpolicy,validatingadmissionpolicybinding ${t.namespace} --ignore-not-found`,
      ),
    )
    await t.given(allowing('80') + configMap({ port: '80' }))
    await t.until(() =>
      t.apply(onPort(81), '--dry-run=server').then(
        () => false,
        () => true,
      ),
    )

    const tooLate = await t.deploy(allowing('81', '1') + configMap({ port: '80' }) + onPort(81))
    expect(tooLate.outputs).toMatchObject({ 'failure-reason': 'AdmissionDenied', changed: 'false' })

    await t.given(allowing('81') + configMap({ port: '80' }) + onPort(81))
    await t.given(allowing('81') + configMap({ port: '82' }) + onPort(82))
    expect((await liveSpec(t, 'service/web')).ports).toMatchObject([{ port: 82 }])
  },
  // ValidatingAdmissionPolicy is not served before this version.
  { since: '1.30' },
)
