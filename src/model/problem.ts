import type { ObjectRef } from './object.js'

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
  'ProgressDeadlineExceeded',
  'Timeout',
  'NotVerified',
  'Superseded',
  'Deleted',
  'Cancelled',
  'InternalError',
] as const

export type FailureReason = (typeof FAILURE_REASONS)[number]

/** Time ran out, which says nothing of whether it would have worked. */
export function isTimeout(reason?: FailureReason): boolean {
  return reason === 'ProgressDeadlineExceeded' || reason === 'Timeout'
}

export interface SourcePosition {
  /** Absolute, or `-` for standard input. Each printer shortens it for its readers. */
  file: string
  /** From 1. Missing where only the file could be traced. */
  line?: number
}

/** An object, and the manifest line that a message about it points to. */
export interface ObjectLocation {
  object: ObjectRef
  position?: SourcePosition
}

export interface Evidence {
  exitCode?: number
  terminationMessage?: string
  /** Warning events, oldest first, with repeats merged. */
  events: { object: string; reason: string; message: string; count: number }[]
  /** Never shown in comments or outputs. */
  logs: { pod: string; container: string; previous: boolean; text: string }[]
}

/** Something to tell the user. Only `message` is always there. */
export interface Note {
  /** One short line that does not repeat `object`: "image not found". */
  message: string
  /** The particulars, in the cluster's own words where it gave any. May span lines. */
  detail?: string
  object?: ObjectRef
  position?: SourcePosition
  /** Where it was seen: `['Deployment/web', 'ReplicaSet/web-7f4d', 'Pod/web-7f4d-x2k9', 'container app']`. */
  chain?: string[]
  /** One plain next step, as a sentence that follows "Next: ". */
  next?: string
  evidence?: Evidence
  reason?: FailureReason
}

export interface Problem extends Note {
  reason: FailureReason
}

/** Ends a run for causes that the user can mend. Any other exception is a bug. */
export class ProblemError extends Error {
  readonly problems: Problem[]

  constructor(problems: Problem | Problem[]) {
    const all = [problems].flat()
    super(all.map(({ message }) => message).join('; '))
    this.problems = all
  }
}
