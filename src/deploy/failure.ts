import { reportErrors } from '../engine/report-error.js'
import type { Reporter } from '../events/reporter.js'
import type { Problem } from '../model/problem.js'

export function logProblems(reporter: Reporter, problems: readonly Problem[]): void {
  reportErrors(
    reporter,
    problems.map((problem) => ({ problem })),
  )
}
