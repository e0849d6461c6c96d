import type { Sign } from './signal.js'

type Meaning = Sign['meaning']

/** Where a kind departs from the conventions. Every kind here gets a status from its operator. */
export interface KnownKind {
  group: string
  kinds: string[]
  /** By `Type=Status` or `Type=Status/Reason`, its parts' included. The first that is there decides. */
  conditions?: Record<string, Meaning>
  /** The phases that end the wait. In any other it goes on. */
  phases?: Record<string, Meaning>
  /** CEL that must hold before it is ready, by what is being waited for. */
  awaits?: Record<string, string>
  /** Where else `failureReason` and `failureMessage` are kept. */
  failureAt?: string[]
  /** Fields that count its steps. */
  steps?: string[]
}

const isTrue = (...types: string[]): string =>
  `status.conditions.exists(c, c.type in ${JSON.stringify(types)} && c.status == "True")`

const CLUSTER_API = { group: 'cluster.x-k8s.io', failureAt: ['deprecated', 'v1beta1'] }

export const KNOWN_KINDS: KnownKind[] = [
  {
    // `Provisioned` comes long before it can be used. From v1beta2 on it has no `Ready`.
    ...CLUSTER_API,
    kinds: ['Cluster'],
    awaits: { 'it to be available': isTrue('Ready', 'Available') },
  },
  {
    // Up to v1beta1, `Ready` leaves out the node.
    ...CLUSTER_API,
    kinds: ['Machine'],
    awaits: { 'its node': '!has(status.phase) || status.phase == "Running"' },
  },
  {
    ...CLUSTER_API,
    kinds: ['MachineDeployment', 'MachineSet'],
    awaits: {
      'its Machines': 'status.?readyReplicas.orValue(0) >= spec.?replicas.orValue(0)',
      'old Machines to go': '!has(spec.replicas) || status.?replicas.orValue(0) <= spec.replicas',
    },
  },
  {
    // `FinalizingPartiallyFailed` and its like still have work to finish.
    group: 'velero.io',
    kinds: ['Backup', 'Restore'],
    phases: {
      Completed: 'good',
      Failed: 'terminal',
      FailedValidation: 'terminal',
      PartiallyFailed: 'terminal',
    },
    steps: ['status.progress.itemsBackedUp', 'status.progress.itemsRestored'],
  },
  {
    // Blue-green keeps both versions running until someone tears one down.
    group: 'flink.k8s.io',
    kinds: ['FlinkApplication'],
    phases: { Running: 'good', DualRunning: 'paused', DeployFailed: 'terminal' },
  },
  {
    // `Degraded` alone can heal: a missing Service makes the spec invalid until it is there.
    group: 'argoproj.io',
    kinds: ['Rollout'],
    conditions: {
      'Progressing=False/RolloutAborted': 'terminal',
      'Progressing=Unknown/RolloutPaused': 'paused',
    },
    phases: { Healthy: 'good', Paused: 'paused', Degraded: 'failed' },
    awaits: {
      'it to see its workload': `!has(status.workloadObservedGeneration) || status.workloadObservedGeneration ==
        metadata.?annotations[?"rollout.argoproj.io/workload-generation"].orValue(status.workloadObservedGeneration)`,
    },
    steps: ['status.currentStepIndex'],
  },
  {
    // A valid certificate serves on, whatever becomes of its renewal. While one is being issued,
    // `Ready` tells what was wrong with the last (`InvalidKeyPair`).
    group: 'cert-manager.io',
    kinds: ['Certificate'],
    conditions: { 'Ready=True': 'good', 'Issuing=True': 'busy', 'Issuing=False/Failed': 'failed' },
  },
  {
    group: 'cert-manager.io',
    kinds: ['CertificateRequest'],
    conditions: {
      'Denied=True': 'terminal',
      'InvalidRequest=True': 'terminal',
      'Ready=False/Failed': 'terminal',
    },
  },
  { group: 'cert-manager.io', kinds: ['Issuer', 'ClusterIssuer'] },
  {
    // The synced version starts with the generation, but some secrets are only ever synced once.
    group: 'external-secrets.io',
    kinds: ['ExternalSecret'],
    awaits: {
      'this version to be synced': `!has(status.syncedResourceVersion) || !has(metadata.generation)
        || status.syncedResourceVersion.startsWith(string(metadata.generation) + "-")
        || spec.?refreshPolicy.orValue("") == "CreatedOnce" || spec.?target.?immutable.orValue(false)
        || !spec.?refreshInterval.orValue("1h").matches("[1-9]")`,
    },
  },
  { group: 'external-secrets.io', kinds: ['SecretStore', 'ClusterSecretStore', 'PushSecret'] },
  {
    // A listener's certificate is often still being issued.
    group: 'gateway.networking.k8s.io',
    kinds: ['Gateway'],
    conditions: {
      'ResolvedRefs=False/InvalidCertificateRef': 'busy',
      'ResolvedRefs=False': 'failed',
      'Conflicted=True': 'failed',
      'Accepted=False/Pending': 'busy',
      'Accepted=False': 'failed',
      'Programmed=False/Invalid': 'failed',
      'Programmed=False': 'busy',
    },
    awaits: { 'it to be programmed': isTrue('Programmed', 'Ready') },
  },
  {
    group: 'gateway.networking.k8s.io',
    kinds: ['HTTPRoute', 'GRPCRoute', 'TLSRoute', 'TCPRoute', 'UDPRoute'],
    conditions: { 'ResolvedRefs=False': 'failed' },
    awaits: {
      'every parent to accept it': `spec.?parentRefs.orValue([]).all(ref,
        status.parents.exists(parent, parent.parentRef.name == ref.name
          && parent.conditions.exists(c, c.type == "Accepted"
            && (!has(c.observedGeneration) || c.observedGeneration >= metadata.?generation.orValue(0)))))`,
    },
  },
  { group: 'gateway.networking.k8s.io', kinds: ['GatewayClass'] },
]
