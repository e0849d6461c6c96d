import type { ObjectRef } from './object.js'

/** The values of the `failure-reason` output. docs/failures.md explains each one. */
export const FAILURE_REASONS = [
  'InvalidInput',
  'InvalidManifest',
  'ClusterUnreachable',
  'Unauthorized',
  'Forbidden',
  'AdmissionDenied',
  'FieldConflict',
  'ImmutableField',
  'RetriesExhausted',
  'ImagePullFailed',
  'CrashLoop',
  'OOMKilled',
  'ContainerConfigError',
  'ContainerCannotStart',
  'PodCreationFailed',
  'JobFailed',
  'ResourceFailed',
  'CheckFailed',
  'CheckInconclusive',
  'ProgressDeadlineExceeded',
  'Timeout',
  'NotVerified',
  'Superseded',
  'Deleted',
  'Cancelled',
  'InternalError',
] as const

export type FailureReason = (typeof FAILURE_REASONS)[number]

/** Whether a time limit was reached. A timeout does not mean that the rollout would have failed. */
export function isTimeout(reason?: FailureReason): boolean {
  return (
    reason === 'ProgressDeadlineExceeded' || reason === 'Timeout' || reason === 'CheckInconclusive'
  )
}

/** A location in a manifest file. */
export interface SourcePosition {
  /** An absolute path, or `-` for standard input. Each output format shortens it for display. */
  file: string
  /** Starts at 1. Undefined if only the file is known. */
  line?: number
}

/** An object, and the manifest line that a message about it points to. */
export interface ObjectLocation {
  object: ObjectRef
  position?: SourcePosition
}

/** Diagnostic data that was collected from the cluster to explain a failure. */
export interface Evidence {
  exitCode?: number
  terminationMessage?: string
  /** Warning events, oldest first, with duplicates merged. */
  events: { object: string; reason: string; message: string; count: number }[]
  /** The last lines of container logs. Never shown in pull request comments or action outputs. */
  logs: { pod: string; container: string; previous: boolean; text: string }[]
  /** For a check, the start of the response's body or the end of the command's output. Shown only where logs are. */
  output?: { kind: 'body' | 'command'; text: string }
}

/** A message for the user, such as an error, a warning or a notice, with optional context. */
export interface Note {
  /** One short line, such as "image not found". It does not repeat the name of `object`. */
  message: string
  /** More details, quoting the cluster's original message if there is one. May have several lines. */
  detail?: string
  object?: ObjectRef
  position?: SourcePosition
  /**
   * The path from the applied object to where the problem was observed:
   * `['Deployment/web', 'ReplicaSet/web-7f4d', 'Pod/web-7f4d-x2k9', 'container app']`.
   */
  chain?: string[]
  /** One suggested next step, written as a sentence that follows "Next: ". */
  next?: string
  evidence?: Evidence
  reason?: FailureReason
}

/** Starts a line of a note's detail that is about another problem, and so does not explain the message. */
export const OTHER_PROBLEM_PREFIX = 'Also: '

/** Joins a note's message and the first line of its detail. */
export function messageWithDetail({ message, detail = '' }: Note): string {
  const [firstLine] = detail.trim().split('\n', 1)
  if (!firstLine) return message
  const separator = firstLine.startsWith(OTHER_PROBLEM_PREFIX) ? '.' : ':'
  return `${message.replace(/[.:]$/, '')}${separator} ${firstLine}`
}

/** A note that describes an error, and therefore always has a failure reason. */
export interface Problem extends Note {
  reason: FailureReason
}

/** Ends a run because of problems that the user can fix. Any other exception, except an `ApiError`, is a bug. */
export class ProblemError extends Error {
  readonly problems: Problem[]

  constructor(problems: Problem | Problem[]) {
    const all = [problems].flat()
    super(all.map(({ message }) => message).join('; '))
    this.problems = all
  }
}

/** An abort reason that gives a write in flight no grace period, because the run is about to exit. */
export class CleanUpTimeoutError extends ProblemError {
  constructor() {
    super({ reason: 'Timeout', message: 'there was no response in time' })
  }
}
