import { ApiError } from '../cluster/api-error.js'
import { problemsOf } from '../cluster/problems.js'
import { type FailureReason, type Problem, ProblemError } from '../model/problem.js'
import type { Reporter } from '../events/reporter.js'

/** Logs what ended a run. Only a bug gets a stack. */
export function logFailure(reporter: Reporter, error: unknown): void {
  if (error instanceof ProblemError || error instanceof ApiError) {
    logProblems(reporter, problemsOf(error))
    return
  }
  reporter.error({
    reason: 'InternalError',
    message: `kube-rollout itself failed: ${error instanceof Error ? error.message : String(error)}`,
    detail: error instanceof Error ? error.stack : undefined,
    next: 'check the cluster with `mode: watch`, and report this as a bug.',
  })
}

// Every request fails with these at once, through no fault of its object.
const SHARED: FailureReason[] = ['ClusterUnreachable', 'Unauthorized', 'Timeout', 'Cancelled']

export function logProblems(reporter: Reporter, problems: readonly Problem[]): void {
  for (const problem of problems) {
    const { reason, object, position, ...words } = problem
    const state = reason === 'ProgressDeadlineExceeded' ? 'TimedOut' : 'Failed'
    if (!SHARED.includes(reason)) {
      reporter.error(problem, object && { type: 'state', state })
    } else if (problems.find((other) => other.reason === reason) === problem) {
      reporter.error({ reason, ...words })
    }
  }
}
