// The types that describe an object's health, and helpers for working with findings.

import type { FieldPath } from '../../model/json.js'
import type { KubeEvent, Pod } from '../../model/kinds.js'
import type { KubeObject, LiveObject } from '../../model/object.js'
import type { FailureReason } from '../../model/problem.js'
import { isConditionTrue } from './status.js'

/** Ordered from the least to the most severe. */
const SEVERITIES = [
  /** A normal part of a rollout. It is reported only if the deadline passes. */
  'waiting',
  /** An error that can clear by itself. It is a warning, and is reported as a timeout's cause. */
  'transient',
  /** Becomes permanent once it has lasted `failure-grace`. */
  'recoverable',
  /** Becomes permanent once it has lasted `failure-grace` and happened `max-crashes` times. */
  'crash',
  /** Fails the object without a grace period. */
  'permanent',
] as const

/** Determines whether a finding fails its object, and how soon. */
export type Severity = (typeof SEVERITIES)[number]

/** Identifies a Secret or ConfigMap in the pod's namespace, or one key of it. */
export interface ConfigReference {
  kind: 'Secret' | 'ConfigMap'
  name: string
  key?: string
}

/** An object that must exist before a pod can start. */
export type Dependency = ConfigReference | { kind: 'ServiceAccount'; name: string; key?: undefined }

/** The crash history of one container. */
export interface Crash {
  /** How many times the container has crashed since the pod was created. */
  count: number
  /** The container is not running now. */
  down: boolean
  /** The container's `restartCount`. */
  restarts: number
  /** When the latest crash happened, by the cluster's clock. */
  endedAt?: string
}

/** One reason why an object is not ready. */
export interface Finding {
  severity: Severity
  /** The reason code to fail with if the finding is, or becomes, permanent. */
  reason?: FailureReason
  /** Must be identical for pods with the same problem, so that their findings can be merged. */
  message: string
  /** More information, usually quoted from the cluster. */
  detail?: string
  /** What the user should do, as a sentence that follows "Next: ". */
  next?: string
  /** The container's log usually shows the cause. */
  logExplains?: boolean
  /** The object that has the problem: the applied object or one of its descendants. */
  subject: LiveObject
  container?: string
  /** The chain of owners between the applied object and the subject, excluding both. */
  via?: LiveObject[]
  /**
   * The manifest fields that probably cause the problem, relative to `container` if that is set and
   * otherwise to the pod spec. The first one that exists in the manifest is reported.
   */
  fields?: FieldPath[]
  /** The full path of the responsible manifest field, if that field is not in a pod spec. */
  path?: FieldPath
  /** How many descendants of the applied object have the subject's kind, including the subject. */
  siblingCount?: number
  /** The object or key whose absence causes the problem. */
  missing?: Dependency
  crash?: Crash
  /** The container should keep running, but it has exited and will not be restarted. */
  stopped?: boolean
  /** The status omits the underlying error, which an earlier observation may have included. */
  lacksDetail?: boolean
  /** The finding describes an earlier attempt, and the kubelet is waiting to retry. */
  backingOff?: boolean
  /** A new attempt is in progress, and may succeed. */
  retrying?: boolean
}

/** A finding without its subject, which the caller adds. */
export type Symptom = Omit<Finding, 'subject'>

/**
 * The health of an object at one moment. There is no failed state, because whether a finding fails
 * the object depends on how long it lasts, which the watcher tracks.
 */
export interface Health {
  state: 'Ready' | 'Progressing' | 'Suspended' | 'Unverified'
  message: string
  findings?: Finding[]
  /** Counters that increase as the rollout advances. Their order is fixed for each kind. */
  progress?: number[]
  /** The pods of the current revision. */
  pods?: Pod[]
  /** How many of `pods` must be ready. Set only for kinds whose pods keep running. */
  desiredPods?: number
  /** A fault in some pods does not fail the object as long as another new pod is ready. */
  toleratesPodFaults?: boolean
  /** A Job or Pod is running work that will complete, however long that takes. */
  running?: boolean
  fallback?: Fallback
}

/** The health of an object that will never finish progressing, if nothing changes for a while. */
export interface Fallback {
  afterMs: number
  health: Health
}

/**
 * What an assessment needs besides the object itself. A list that the deployer has no permission
 * to read is empty.
 */
export interface HealthContext {
  childrenOf(owner: LiveObject): LiveObject[]
  eventsOf(subject: LiveObject): KubeEvent[]
  /** Whether a cluster timestamp is later than this deploy's change to the object, if it made one. */
  isAfterChange(timestamp: string | undefined): boolean
  /** The applied object as it was before this deploy. */
  before?: KubeObject
  /** For a PVC: its StorageClass binds a volume only once a pod uses the PVC. */
  waitsForFirstConsumer?: boolean
}

/** The context for assessing an object alone, without its children or events. */
export const EMPTY_CONTEXT: HealthContext = {
  childrenOf: () => [],
  eventsOf: () => [],
  isAfterChange: () => true,
}

/** Returns the pods that `owner` owns, except those that are terminating. */
export function podsOf(owner: LiveObject, context: HealthContext): Pod[] {
  return context
    .childrenOf(owner)
    .filter(({ kind, metadata }) => kind === 'Pod' && !metadata.deletionTimestamp)
}

/** Returns a sorted copy, with the most severe finding first. */
export function sortBySeverity(findings: readonly Finding[]): Finding[] {
  const rank = ({ severity }: Finding): number => SEVERITIES.indexOf(severity)
  return findings.toSorted((a, b) => rank(b) - rank(a))
}

/** A fault is a finding that is severe enough to fail the object if it persists. */
export function isFault({ severity }: Finding): boolean {
  return SEVERITIES.indexOf(severity) >= SEVERITIES.indexOf('recoverable')
}

/**
 * Returns the pod faults that must not fail the object because another of its new pods is healthy.
 * This keeps one bad node from failing a whole rollout.
 */
export function findToleratedFaults(
  { toleratesPodFaults, pods = [] }: Health,
  findings: readonly Finding[],
): Set<Finding> {
  const faults = findings.filter((finding) => isFault(finding) && finding.subject.kind === 'Pod')
  const faultyPods = new Set(faults.map(({ subject }) => subject))
  const hasHealthyPod = pods.some((pod) => isConditionTrue(pod, 'Ready') && !faultyPods.has(pod))
  return new Set(toleratesPodFaults && hasHealthyPod ? faults : [])
}

/** Prepends `owner` to the owner chain of each finding that is about one of its descendants. */
export function addOwnerToChain(owner: LiveObject, findings: readonly Finding[]): Finding[] {
  return findings.map((finding) =>
    finding.subject === owner ? finding : { ...finding, via: [owner, ...(finding.via ?? [])] },
  )
}
