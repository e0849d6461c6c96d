import type { Pod } from '../../model/kinds.js'
import type { Evidence } from '../../model/problem.js'

/** One try of a check. `unknown` says nothing about the new version, so it neither passes nor fails. */
export interface Sample {
  outcome: 'pass' | 'fail' | 'unknown'
  /** What came back, in one line. It never quotes a response's body, because outputs include it. */
  summary: string
  /** More lines, such as the resolved query. */
  detail?: string
  /** The status code, the query's result or the exit code. */
  value?: number
  /** The start of the response's body, or the end of the command's output. It is not redacted yet. */
  output?: Evidence['output']
  /** The pod that the sample is about, and the port that was called. */
  pod?: Pod
  port?: number
  /** What the user can do about it, if the usual advice does not fit. */
  next?: string
  /** The key of the check that the server has rejected. */
  invalidKey?: string
}

/** Thrown while a sample is being taken, if there is nothing to send its request to. */
export class UnreachableError extends Error {
  constructor(
    message: string,
    /** Set if the check itself is wrong, so that waiting will not help. */
    readonly fix?: string,
  ) {
    super(message)
  }
}
