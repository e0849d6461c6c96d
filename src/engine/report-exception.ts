import { ApiError } from '../cluster/api-error.js'
import { toProblems } from '../cluster/problems.js'
import { reportErrors } from '../events/report-errors.js'
import type { Reporter } from '../events/reporter.js'
import { type Problem, ProblemError } from '../model/problem.js'

export const CANCELLED: Problem = {
  reason: 'Cancelled',
  message: 'the run was interrupted',
  detail: 'Objects that were already applied are left as they are.',
  next: 'see how far it got with `mode: watch`, or deploy again.',
}

/** Reports the exception that ended a run. Only a bug is reported with a stack trace. */
export function reportException(reporter: Reporter, error: unknown): void {
  if (error instanceof ProblemError || error instanceof ApiError) {
    reportErrors(
      reporter,
      toProblems(error).map((problem) => ({ problem })),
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
