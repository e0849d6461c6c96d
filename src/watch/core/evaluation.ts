import type { Finding } from '../../health/core/health.js'
import type { Pod } from '../../model/kinds.js'
import type { State } from '../../model/outcome.js'
import type { Problem } from '../../model/problem.js'

/** The state of an object's rollout at one moment, after deadlines and grace periods are applied. */
export interface Evaluation {
  state: Exclude<State, 'Skipped'>
  /** A short description of the status, such as "2 of 3 ready". */
  message: string
  /** What the user can do about a state that is not an error, if the usual advice does not fit. */
  next?: string
  /** Sorted worst first, except that the cause of a failure always comes first. */
  findings: Finding[]
  /** The pods of the new revision, so that a message can say how many of them a finding affects. */
  pods: Pod[]
  /** Set if the rollout has failed, has timed out, or can no longer be watched. */
  problem?: Problem
  /**
   * The evaluation assumes that no change was missed up to this time, such as a crash during `settle`
   * or a recovery before the deadline. A watch can die silently, so the evaluation must be confirmed
   * by a list that started no earlier than this. -Infinity if it needs no confirmation.
   */
  needsListAfter: number
}

/** Whether there is nothing left to wait for and no error: `Ready`, `Suspended` or `Unverified`. */
export function isDone({ state, problem }: Evaluation): boolean {
  return state !== 'Progressing' && !problem
}

/** Returns the evaluation of a rollout that `cause` has failed. `circumstance` is added to its detail. */
export function failedBy(
  cause: Finding,
  { message, findings, pods }: Pick<Evaluation, 'message' | 'findings' | 'pods'>,
  now: number,
  circumstance?: string,
): Evaluation {
  const failure = { ...cause, detail: [cause.detail, circumstance].filter(Boolean).join('\n') }
  return {
    state: 'Failed',
    message,
    findings: [failure, ...findings.filter((finding) => finding !== cause)],
    pods,
    problem: { reason: cause.reason ?? 'ResourceFailed', message: cause.message },
    needsListAfter: now,
  }
}
