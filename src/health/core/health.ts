import type { FieldPath } from '../../model/json.js'
import type { KubeEvent, Pod } from '../../model/kinds.js'
import type { KubeObject, LiveObject } from '../../model/object.js'
import type { FailureReason } from '../../model/problem.js'
import { isConditionTrue } from './status.js'

/** From the mildest to the worst. */
const SEVERITIES = [
  /** Ordinary waiting. Named only if the deadline passes. */
  'waiting',
  /** Trouble that clears by itself: a warning, and the cause of a timeout. */
  'transient',
  /** Permanent once it has lasted `failure-grace`. */
  'recoverable',
  /** Permanent once it has also happened `max-crashes` times. */
  'crash',
  'permanent',
] as const

export type Severity = (typeof SEVERITIES)[number]

export interface ConfigReference {
  kind: 'Secret' | 'ConfigMap'
  name: string
  key?: string
}

/** Something that a pod cannot do without. */
export type Dependency = ConfigReference | { kind: 'ServiceAccount'; name: string; key?: undefined }

export interface Crash {
  /** Over the pod's whole life. */
  count: number
  /** The container is not running now. */
  down: boolean
  /** How many starts came before its latest. */
  restarts: number
  endedAt?: string
}

/** Something that keeps an object from being ready. */
export interface Finding {
  severity: Severity
  /** What it fails with, should it be or become permanent. */
  reason?: FailureReason
  /** Equal for pods with the same trouble, so that they merge. */
  message: string
  detail?: string
  next?: string
  /** Where it was seen. */
  subject: LiveObject
  container?: string
  /** The owners between the applied object and the subject, both left out. */
  via?: LiveObject[]
  /** The field to blame, in the container or else in the pod spec. The first that exists wins. */
  fields?: FieldPath[]
  /** The field to blame where that is no part of a pod. */
  path?: FieldPath
  /** How many of the subject's kind the applied object has below it. */
  siblingCount?: number
  missing?: Dependency
  crash?: Crash
  /** It has lost the particulars that an earlier look may have had. */
  lacksDetail?: boolean
  /** It tells of an earlier try, as the kubelet is waiting to make the next. */
  backingOff?: boolean
  /** Another try is under way, and may be succeeding. */
  retrying?: boolean
}

/** A finding that is yet to be told where it was seen. */
export type Symptom = Omit<Finding, 'subject'>

/** What one look at an object shows. Whether a finding makes it fail is for time to tell. */
export interface Health {
  state: 'Ready' | 'Progressing' | 'Suspended' | 'Unverified'
  message: string
  findings?: Finding[]
  /** Counters that rise as the rollout advances, always in the same order. */
  progress?: number[]
  /** The pods of the current revision. */
  pods?: Pod[]
  /** How many of them have to be up, for a kind whose pods keep running. */
  desiredPods?: number
  /** A fault of some pods does not fail it while another new pod is up. */
  toleratesPodFaults?: boolean
  /** It is doing work that has an end, however long that takes. */
  running?: boolean
}

/** What is known around an object. Whatever may not be read is simply empty. */
export interface HealthContext {
  childrenOf(owner: LiveObject): LiveObject[]
  eventsOf(subject: LiveObject): KubeEvent[]
  /** Whether a timestamp of the cluster's falls after this deploy's change, if it made one. */
  isAfterChange(timestamp: string | undefined): boolean
  /** The applied object as it was before this deploy. */
  before?: KubeObject
  /** Its storage class binds a claim only once a pod uses it. */
  waitsForFirstConsumer?: boolean
}

export const EMPTY_CONTEXT: HealthContext = {
  childrenOf: () => [],
  eventsOf: () => [],
  isAfterChange: () => true,
}

export function worstFirst(findings: readonly Finding[]): Finding[] {
  const rank = ({ severity }: Finding): number => SEVERITIES.indexOf(severity)
  return findings.toSorted((a, b) => rank(b) - rank(a))
}

/** Trouble that fails an object if it lasts. */
export function isFault({ severity }: Finding): boolean {
  return SEVERITIES.indexOf(severity) >= SEVERITIES.indexOf('recoverable')
}

/** One bad node must not fail a rollout whose other new pods are fine. Gives the faults so excused. */
export function toleratedFaults(
  { toleratesPodFaults: tolerant, pods = [] }: Health,
  findings: readonly Finding[],
): Set<Finding> {
  const faults = findings.filter((finding) => isFault(finding) && finding.subject.kind === 'Pod')
  const troubled = new Set(faults.map(({ subject }) => subject))
  const someAreFine = pods.some((pod) => isConditionTrue(pod, 'Ready') && !troubled.has(pod))
  return new Set(tolerant && someAreFine ? faults : [])
}

/** The findings of `owner`'s children, as seen from the owner above it. */
export function through(owner: LiveObject, findings: readonly Finding[]): Finding[] {
  return findings.map((finding) =>
    finding.subject === owner ? finding : { ...finding, via: [owner, ...(finding.via ?? [])] },
  )
}
