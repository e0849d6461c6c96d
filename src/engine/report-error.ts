import { ApiError } from '../cluster/api-error.js'
import { problemsOf } from '../cluster/problems.js'
import type { Reporter } from '../events/reporter.js'
import type { RunError } from '../events/result.js'
import { type FailureReason, type Problem, ProblemError } from '../model/problem.js'

export const CANCELLED: Problem = {
  reason: 'Cancelled',
  message: 'the run was interrupted',
  detail: 'Objects that were already applied are left as they are.',
  next: 'see how far it got with `mode: watch`, or deploy again.',
}

/** All requests fail with these at the same time, so no single object is to blame. */
const RUN_WIDE_REASONS: FailureReason[] = [
  'ClusterUnreachable',
  'Unauthorized',
  'Timeout',
  'Cancelled',
]

/** Reports the exception that ended a run. Only a bug is reported with a stack trace. */
export function reportException(reporter: Reporter, error: unknown): void {
  if (error instanceof ProblemError || error instanceof ApiError) {
    reportErrors(
      reporter,
      problemsOf(error).map((problem) => ({ problem })),
    )
    return
  }
  reporter.error({
    reason: 'InternalError',
    message: `kube-rollout itself failed: ${error instanceof Error ? error.message : String(error)}`,
    detail: error instanceof Error ? error.stack : undefined,
    next: 'check the cluster with `mode: watch`, and report this as a bug.',
  })
}

/** Reports each error as a failure of its object, except that a run-wide cause is reported once. */
export function reportErrors(reporter: Reporter, errors: readonly RunError[]): void {
  for (const error of errors) {
    const { problem, unrelatedToChange } = error
    const { reason, object, position, ...text } = problem
    if (!RUN_WIDE_REASONS.includes(reason)) {
      const state = reason === 'ProgressDeadlineExceeded' ? 'TimedOut' : 'Failed'
      reporter.error(problem, { state: object && state, unrelatedToChange })
    } else if (errors.find((other) => other.problem.reason === reason) === error) {
      reporter.error({ reason, ...text }, { unrelatedToChange })
    }
  }
}
