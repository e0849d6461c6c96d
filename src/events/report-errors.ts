import type { FailureReason } from '../model/problem.js'
import type { Reporter } from './reporter.js'
import type { RunError } from './result.js'

/** All requests fail with these at the same time, so no single object is to blame. */
const RUN_WIDE_REASONS: FailureReason[] = [
  'ClusterUnreachable',
  'Unauthorized',
  'Timeout',
  'Cancelled',
]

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
