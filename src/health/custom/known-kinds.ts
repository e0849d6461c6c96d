import type { SignalMeaning } from './signal.js'

/**
 * Describes how some kinds differ from the conventions. Their operator always writes a status, so
 * an object that has none yet is waited for.
 */
export interface KnownKind {
  group: string
  kinds: string[]
  /**
   * The meanings of conditions, keyed by `Type=Status` or `Type=Status/Reason`. Nested conditions
   * match too, and the first key that matches decides.
   */
  conditions?: Record<string, SignalMeaning>
  /** The meanings of `status.phase`. A phase that is not listed means `progressing`. */
  phases?: Record<string, SignalMeaning>
  /** CEL that must also be true for the object to be ready. Each key completes "waiting for …". */
  waitFor?: Record<string, string>
  /** Status fields and condition types that say nothing about this kind. */
  ignored?: string[]
  /** Where the status keeps the fields of an older API version, which can report a failure. */
  deprecatedStatusPath?: string[]
  /** Dotted paths of counters that show progress. The first one that is set is used. */
  progressFields?: string[]
}

/** Builds a CEL expression that checks whether a condition of any of these types is true. */
const anyConditionIsTrue = (...types: string[]): string =>
  `status.conditions.exists(c, c.type in ${JSON.stringify(types)} && c.status == "True")`

const CLUSTER_API = { group: 'cluster.x-k8s.io', deprecatedStatusPath: ['deprecated', 'v1beta1'] }

const IS_RUNNING = '!has(status.phase) || status.phase == "Running"'

const MACHINE_GROUP: Omit<KnownKind, 'kinds'> = {
  ...CLUSTER_API,
  // Despite its severity, a failed preflight check only waits for the control plane to be stable.
  conditions: {
    'MachinesCreated=False/PreflightCheckFailed': 'progressing',
    'MachineSetReady=False/PreflightCheckFailed': 'progressing',
  },
  waitFor: {
    'its Machines to be ready': 'status.?readyReplicas.orValue(0) >= spec.?replicas.orValue(0)',
    'old Machines to be deleted':
      '!has(spec.replicas) || status.?replicas.orValue(0) <= spec.replicas',
  },
}

// `syncedResourceVersion` starts with the generation that External Secrets has synced.
const IS_GENERATION_SYNCED = `!has(status.syncedResourceVersion) || !has(metadata.generation)
  || status.syncedResourceVersion.startsWith(string(metadata.generation) + "-")`

/** Builds a CEL expression that checks that a route's `parent` status has no other value than `ref`. */
const parentMatches = (field: string, refDefault: string): string =>
  `(!has(parent.parentRef.${field}) || parent.parentRef.${field} == ref.?${field}.orValue(${refDefault}))`

export const KNOWN_KINDS: KnownKind[] = [
  {
    // A Cluster is `Provisioned` long before it is usable. From v1beta2, `Available` replaces `Ready`.
    ...CLUSTER_API,
    kinds: ['Cluster'],
    conditions: { 'TopologyReconciled=False/ReconcileFailed': 'failed' },
    waitFor: { 'the Cluster to be available': anyConditionIsTrue('Ready', 'Available') },
  },
  {
    // Up to v1beta1, `Ready` does not take the Machine's node into account.
    ...CLUSTER_API,
    kinds: ['Machine'],
    waitFor: { 'its node to be running': IS_RUNNING },
  },
  { ...MACHINE_GROUP, kinds: ['MachineDeployment'] },
  {
    // Only a MachineDeployment's Machines are ever marked as up to date.
    ...MACHINE_GROUP,
    kinds: ['MachineSet'],
    ignored: ['upToDateReplicas', 'MachinesUpToDate'],
  },
  {
    // In v1beta2, a pool without Machines counts every instance as ready, with or without a node.
    ...CLUSTER_API,
    kinds: ['MachinePool'],
    waitFor: { 'its nodes to be running': IS_RUNNING },
  },
  {
    // A node that is joining has no static pods yet, which these report with the severity `Error`.
    ...CLUSTER_API,
    group: 'controlplane.cluster.x-k8s.io',
    kinds: ['KubeadmControlPlane'],
    conditions: {
      'ControlPlaneComponentsHealthy=False': 'progressing',
      'EtcdClusterHealthy=False': 'progressing',
    },
  },
  {
    // Phases such as `FinalizingPartiallyFailed` are not terminal: Velero still has work to finish.
    group: 'velero.io',
    kinds: ['Backup', 'Restore'],
    phases: {
      Completed: 'ready',
      Failed: 'terminal',
      FailedValidation: 'terminal',
      PartiallyFailed: 'terminal',
    },
    progressFields: ['status.progress.itemsBackedUp', 'status.progress.itemsRestored'],
  },
  {
    // In a blue-green update (`DualRunning`), both versions run until someone tears one down. The
    // phase stays `Running` whatever becomes of the job. See flink.ts for `DeployFailed`.
    group: 'flink.k8s.io',
    kinds: ['FlinkApplication'],
    phases: { Running: 'ready', DualRunning: 'paused', DeployFailed: 'terminal' },
    waitFor: {
      'its job to be running':
        'status.?jobStatus.?state.orValue("RUNNING") in ["RUNNING", "FINISHED"]',
    },
  },
  {
    // `Degraded` is not terminal: a missing Service makes the spec invalid only until it is created.
    group: 'argoproj.io',
    kinds: ['Rollout'],
    conditions: {
      'Progressing=False/RolloutAborted': 'terminal',
      'Progressing=Unknown/RolloutPaused': 'paused',
    },
    phases: { Healthy: 'ready', Paused: 'paused', Degraded: 'failed' },
    waitFor: {
      'the Rollout to observe the change to its workload': `!has(status.workloadObservedGeneration) || status.workloadObservedGeneration ==
        metadata.?annotations[?"rollout.argoproj.io/workload-generation"].orValue(status.workloadObservedGeneration)`,
    },
    progressFields: ['status.currentStepIndex'],
  },
  {
    // A valid certificate stays usable even if its renewal fails. While a new one is being issued,
    // `Ready` still reports what was wrong with the previous one (such as `InvalidKeyPair`).
    group: 'cert-manager.io',
    kinds: ['Certificate'],
    conditions: {
      'Ready=True': 'ready',
      'Issuing=True': 'progressing',
      // The reason is copied from the request, so it can also be `Denied` or the issuer's own.
      'Issuing=False': 'failed',
    },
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
    // A secret that is synced only once keeps its old generation.
    group: 'external-secrets.io',
    kinds: ['ExternalSecret'],
    waitFor: {
      'this version to be synced': `${IS_GENERATION_SYNCED}
        || spec.?refreshPolicy.orValue("") == "CreatedOnce" || spec.?target.?immutable.orValue(false)
        || (spec.?refreshPolicy.orValue("") != "OnChange" && !spec.?refreshInterval.orValue("1h").matches("[1-9]"))`,
    },
  },
  {
    group: 'external-secrets.io',
    kinds: ['PushSecret'],
    waitFor: { 'this version to be synced': IS_GENERATION_SYNCED },
  },
  { group: 'external-secrets.io', kinds: ['SecretStore', 'ClusterSecretStore'] },
  {
    // `InvalidCertificateRef` is not a failure: a listener's certificate is often still being issued.
    group: 'gateway.networking.k8s.io',
    kinds: ['Gateway'],
    conditions: {
      'ResolvedRefs=False/InvalidCertificateRef': 'progressing',
      'ResolvedRefs=False': 'failed',
      'Conflicted=True': 'failed',
      'Accepted=False/Pending': 'progressing',
      'Accepted=False': 'failed',
      'Programmed=False/Invalid': 'failed',
      'Programmed=False': 'progressing',
    },
    waitFor: { 'the Gateway to be programmed': anyConditionIsTrue('Programmed', 'Ready') },
  },
  {
    // A route with `PartiallyInvalid` is still accepted, without its invalid rules or in its old form.
    group: 'gateway.networking.k8s.io',
    kinds: ['HTTPRoute', 'GRPCRoute', 'TLSRoute', 'TCPRoute', 'UDPRoute'],
    conditions: { 'ResolvedRefs=False': 'failed', 'PartiallyInvalid=True': 'failed' },
    waitFor: {
      'every parent to accept the route': `spec.?parentRefs.orValue([]).all(ref,
        status.parents.exists(parent, parent.parentRef.name == ref.name
          && ${parentMatches('namespace', 'metadata.?namespace.orValue("")')}
          && ${parentMatches('kind', '"Gateway"')}
          && (!has(ref.port) || ${parentMatches('port', '0')})
          && (!has(ref.sectionName) || ${parentMatches('sectionName', '""')})
          && parent.conditions.exists(c, c.type == "Accepted"
            && (!has(c.observedGeneration) || c.observedGeneration >= metadata.?generation.orValue(0)))))`,
    },
  },
  {
    // A controller may accept a class, and still report `SupportedVersion=False` for newer CRDs.
    group: 'gateway.networking.k8s.io',
    kinds: ['GatewayClass'],
    ignored: ['SupportedVersion'],
  },
]
