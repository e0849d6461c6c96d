import { describe, expect, test } from '@jest/globals'
import { findCelSyntaxError } from '../../../src/health/custom/cel.js'
import { assessCustomResource } from '../../../src/health/custom/assess.js'
import { KNOWN_KINDS } from '../../../src/health/custom/known-kinds.js'
import { conditions, stateOrTerminal, customResource } from './fixtures.js'

const threeReplicas = { replicas: 3 }
const readyMachines = { replicas: 3, readyReplicas: 3, availableReplicas: 3 }
const synced = (version: string) => ({
  syncedResourceVersion: version,
  ...conditions('Ready=True'),
})
const parent = (name: string, observedGeneration: number, ...list: string[]) => ({
  parentRef: { name },
  ...conditions(...list.map((text): [string, object] => [text, { observedGeneration }])),
})
const gateway = (listener: string) => ({
  ...conditions('Accepted=True', 'Programmed=True'),
  listeners: [conditions(listener)],
})
const provisioning = conditions(
  'Available=False/NotAvailable',
  'RemoteConnectionProbe=False/ProbeFailed',
  'InfrastructureReady=False/VpcReconciliationFailed',
  'ControlPlaneInitialized=False/NotInitialized',
  'Paused=False/NotPaused',
)
const deprecated = (v1beta1: object) => ({ deprecated: { v1beta1 } })
const errors = (...list: string[]) =>
  conditions(...list.map((text): [string, object] => [text, { severity: 'Error' }]))
const preflight = (type: string) =>
  errors('Ready=False/PreflightCheckFailed', `${type}=False/PreflightCheckFailed`)
const acceptedBy = (parentRef: object) => ({ parentRef, ...conditions('Accepted=True') })
const [http, https] = ['http', 'https'].map((sectionName) => ({ name: 'a', sectionName }))
const onPort = (port: number) => ({ name: 'a', port })
const oneParent = { parentRefs: [{ name: 'a' }] }
const twoParents = { parentRefs: [{ name: 'a' }, { name: 'b' }] }

const cases: Record<string, [expected: string, status: object, spec?: object][]> = {
  'Cluster.cluster.x-k8s.io': [
    ['Progressing', { phase: 'Provisioned' }],
    ['Terminal', { phase: 'Provisioned', ...deprecated({ failureReason: 'CreateError' }) }],
    ['Ready', { phase: 'Provisioned', ...conditions('Ready=True') }],
    [
      'Ready',
      conditions('Available=True', 'RollingOut=False/NotRollingOut', 'Paused=False/NotPaused'),
    ],
    ['Progressing', conditions('Available=True', 'RollingOut=True/RollingOut')],
    ['Failed', conditions('Available=True', 'TopologyReconciled=False/ReconcileFailed')],
    ['Suspended', conditions('Available=True', 'Paused=True/Paused')],
    ['Progressing', { phase: 'Provisioning', ...provisioning }],
    ['Progressing', { phase: 'Provisioned', v1beta2: provisioning }],
    [
      'Progressing',
      {
        ...provisioning,
        ...deprecated(conditions(['Ready=False/VpcFailed', { severity: 'Warning' }])),
      },
    ],
    [
      'Failed',
      {
        ...provisioning,
        ...deprecated(conditions(['Ready=False/VpcFailed', { severity: 'Error' }])),
      },
    ],
    ['Terminal', { ...provisioning, ...deprecated({ failureReason: 'InvalidConfiguration' }) }],
    ['Ready', { ...conditions('Available=True'), ...deprecated({ failureReason: 'CreateError' }) }],
    [
      'Progressing',
      conditions('Available=True', 'TopologyReconciled=False/ControlPlaneUpgradePending'),
    ],
  ],
  'KubeadmControlPlane.controlplane.cluster.x-k8s.io': [
    [
      'Progressing',
      conditions('Available=False/NotAvailable', 'EtcdClusterHealthy=False/InspectionFailed'),
    ],
    ['Progressing', errors('ControlPlaneComponentsHealthy=False/ControlPlaneComponentsUnhealthy')],
    [
      'Progressing',
      {
        ...conditions('Available=True', 'ScalingUp=True/ScalingUp'),
        ...deprecated(errors('EtcdClusterHealthy=False/EtcdClusterUnhealthy')),
      },
    ],
    ['Failed', errors('Ready=False/InfrastructureTemplateCloningFailed')],
    [
      'Ready',
      { ...readyMachines, upToDateReplicas: 3, ...conditions('Available=True') },
      threeReplicas,
    ],
  ],
  'MachinePool.cluster.x-k8s.io': [
    ['Ready', { phase: 'Running', ...readyMachines }, threeReplicas],
    ['Progressing', { phase: 'Provisioned', ...readyMachines, upToDateReplicas: 3 }, threeReplicas],
    ['Progressing', { phase: 'ScalingUp', ...readyMachines, upToDateReplicas: 3 }, threeReplicas],
  ],
  'MachineDeployment.cluster.x-k8s.io': [
    ['Progressing', preflight('MachineSetReady'), threeReplicas],
    ['Ready', { phase: 'Running', ...readyMachines, updatedReplicas: 3 }, threeReplicas],
    ['Progressing', { phase: 'Running', ...readyMachines, updatedReplicas: 1 }, threeReplicas],
    [
      'Ready',
      { ...readyMachines, upToDateReplicas: 3, ...conditions('Available=True') },
      threeReplicas,
    ],
    [
      'Progressing',
      { ...readyMachines, upToDateReplicas: 2, ...conditions('Available=True') },
      threeReplicas,
    ],
  ],
  'MachineSet.cluster.x-k8s.io': [
    ['Ready', readyMachines, threeReplicas],
    [
      'Ready',
      {
        ...readyMachines,
        upToDateReplicas: 0,
        ...conditions('MachinesReady=True/Ready', 'MachinesUpToDate=Unknown/UpToDateUnknown'),
      },
      threeReplicas,
    ],
    ['Progressing', preflight('MachinesCreated'), threeReplicas],
    [
      'Progressing',
      { ...conditions('ScalingUp=True/ScalingUp'), ...deprecated(preflight('MachinesCreated')) },
      threeReplicas,
    ],
    ['Failed', errors('MachinesCreated=False/BootstrapTemplateCloningFailed'), threeReplicas],
    ['Progressing', readyMachines, { replicas: 2 }],
    ['Progressing', { replicas: 3, ...conditions('Ready=True') }, threeReplicas],
  ],
  'Machine.cluster.x-k8s.io': [
    ['Progressing', { phase: 'Provisioned', ...conditions('Ready=True') }],
    ['Ready', { phase: 'Running', ...conditions('Ready=True') }],
    [
      'Progressing',
      conditions('Ready=False/NotReady', 'HealthCheckSucceeded=False/NodeStartupTimeout'),
    ],
    ['Terminal', { failureMessage: 'no such size' }],
    ['Terminal', { deprecated: { v1beta1: { failureMessage: 'no such size' } } }],
  ],
  'Backup.velero.io': [
    ['Ready', { phase: 'Completed' }],
    ['Progressing', { phase: 'FinalizingPartiallyFailed' }],
    ['Terminal', { phase: 'PartiallyFailed' }],
  ],
  'Restore.velero.io': [['Terminal', { phase: 'FailedValidation' }]],
  'FlinkApplication.flink.k8s.io': [
    ['Ready', { phase: 'Running' }],
    ['Ready', { phase: 'Running', jobStatus: { state: 'FINISHED' } }],
    ['Progressing', { phase: 'Running', jobStatus: { state: 'RESTARTING' } }],
    ['Progressing', { phase: 'RollingBackJob' }],
    ['Suspended', { phase: 'DualRunning' }],
    ['Terminal', { phase: 'DeployFailed' }],
  ],
  'Rollout.argoproj.io': [
    [
      'Ready',
      { phase: 'Healthy', replicas: 6, updatedReplicas: 3, workloadObservedGeneration: '1' },
      threeReplicas,
    ],
    ['Progressing', { phase: 'Healthy', observedGeneration: '1' }],
    ['Suspended', { phase: 'Paused' }],
    ['Failed', { phase: 'Degraded' }],
    ['Terminal', { phase: 'Degraded', ...conditions('Progressing=False/RolloutAborted') }],
  ],
  'Certificate.cert-manager.io': [
    ['Ready', conditions('Ready=True', 'Issuing=False/Failed')],
    ['Progressing', conditions('Ready=False/InvalidKeyPair', 'Issuing=True')],
    ['Failed', conditions('Ready=False/DoesNotExist', 'Issuing=False/Failed')],
    ['Failed', conditions('Ready=False/DoesNotExist', 'Issuing=False/policy.cert-manager.io')],
  ],
  'CertificateRequest.cert-manager.io': [
    ['Progressing', conditions('Approved=True', 'Ready=False/Pending')],
    ['Terminal', conditions('Denied=True')],
  ],
  'ExternalSecret.external-secrets.io': [
    ['Ready', synced('2-f00')],
    ['Progressing', synced('1-f00')],
    ['Ready', synced('1-f00'), { refreshPolicy: 'CreatedOnce' }],
    ['Ready', synced('1-f00'), { refreshInterval: '0s' }],
    ['Progressing', synced('1-f00'), { refreshPolicy: 'OnChange', refreshInterval: '0s' }],
    ['Ready', synced('1-f00'), { target: { immutable: true } }],
    ['Failed', { ...synced('1-f00'), ...conditions('Ready=False/SecretSyncedError') }],
  ],
  'PushSecret.external-secrets.io': [
    ['Ready', synced('2-f00')],
    ['Progressing', synced('1-f00')],
  ],
  'GatewayClass.gateway.networking.k8s.io': [
    ['Ready', conditions('Accepted=True', 'SupportedVersion=False/UnsupportedVersion')],
    ['Failed', conditions('Accepted=False/UnsupportedVersion', 'SupportedVersion=False')],
    ['Progressing', conditions('Accepted=Unknown/Pending')],
  ],
  'Gateway.gateway.networking.k8s.io': [
    ['Ready', gateway('Conflicted=False')],
    ['Failed', gateway('Conflicted=True')],
    ['Progressing', gateway('ResolvedRefs=False/InvalidCertificateRef')],
    ['Progressing', conditions('Accepted=True')],
    ['Progressing', conditions('Accepted=True', 'Programmed=False/AddressNotAssigned')],
  ],
  'HTTPRoute.gateway.networking.k8s.io': [
    ['Ready', { parents: [parent('a', 2, 'Accepted=True', 'ResolvedRefs=True')] }, oneParent],
    [
      'Failed',
      { parents: [parent('a', 2, 'Accepted=True', 'ResolvedRefs=False/BackendNotFound')] },
      oneParent,
    ],
    ['Failed', { parents: [parent('a', 2, 'Accepted=True', 'PartiallyInvalid=True')] }, oneParent],
    ['Ready', { parents: [acceptedBy(http), acceptedBy(https)] }, { parentRefs: [http, https] }],
    ['Progressing', { parents: [acceptedBy(http)] }, { parentRefs: [http, https] }],
    [
      'Progressing',
      { parents: [acceptedBy({ name: 'a', namespace: 'x' })] },
      { parentRefs: [{ name: 'a', namespace: 'y' }] },
    ],
    ['Progressing', { parents: [acceptedBy({ name: 'a', kind: 'Service' })] }, oneParent],
    ['Ready', { parents: [acceptedBy({ name: 'a', kind: 'Gateway', port: 80 })] }, oneParent],
    ['Ready', { parents: [acceptedBy(onPort(80))] }, { parentRefs: [onPort(80)] }],
    ['Progressing', { parents: [acceptedBy(onPort(80))] }, { parentRefs: [80, 443].map(onPort) }],
    ['Failed', { parents: [parent('a', 2, 'Accepted=False/NoMatchingParent')] }, oneParent],
    [
      'Ready',
      { parents: [parent('a', 2, 'Accepted=True'), parent('b', 1, 'Accepted=False')] },
      oneParent,
    ],
    [
      'Progressing',
      { parents: [parent('a', 2, 'Accepted=True'), parent('b', 1, 'Accepted=True')] },
      twoParents,
    ],
  ],
}

describe.each(Object.entries(cases))('%s', (kind, rows) => {
  test.each(rows.map(([expected, status, spec = {}]) => [expected, status, spec] as const))(
    '%s with %j and spec %j',
    (expected, status, spec) => {
      expect(stateOrTerminal(assessCustomResource(customResource(status, spec, kind)))).toBe(
        expected,
      )
    },
  )

  test('is waited for while it has no status', () => {
    expect(assessCustomResource(customResource(undefined, {}, kind)).state).toBe('Progressing')
  })
})

test("a Cluster API provider's condition without a severity is not a failure", () => {
  const status = conditions('Ready=False/LoadBalancerFailed')
  const stateIn = (group: string) =>
    assessCustomResource(customResource(status, {}, `AWSCluster.${group}`)).state
  expect(stateIn('infrastructure.cluster.x-k8s.io')).toBe('Progressing')
  expect(stateIn('example.test')).toBe('Failed')
})

test('a kind of the same name in another group is not in the table', () => {
  expect(assessCustomResource(customResource(undefined, {}, 'Backup.example.test')).state).toBe(
    'Unverified',
  )
})

test('a Rollout waits until it has observed the workload that it refers to', () => {
  const rollout = customResource(
    { phase: 'Healthy', workloadObservedGeneration: '1' },
    {},
    'Rollout.argoproj.io',
  )
  rollout.metadata.annotations = { 'rollout.argoproj.io/workload-generation': '2' }
  expect(assessCustomResource(rollout).message).toBe(
    'waiting for the Rollout to observe the change to its workload',
  )
})

test('every expression in the table is valid', () => {
  const expressions = KNOWN_KINDS.flatMap(({ waitFor = {} }) => Object.values(waitFor))
  expect(expressions.flatMap((expression) => findCelSyntaxError(expression) ?? [])).toEqual([])
})
