/** How one of the user's checks ended in one step of a run. */
export interface CheckResult {
  name: string
  kind: 'http' | 'prometheus' | 'run'
  /** The step's title, if the strategy has several. */
  step?: string
  /** `Unfinished` means that something else ended the step first, such as another check's failure. */
  result: 'Passed' | 'Failed' | 'Inconclusive' | 'Unfinished' | 'Skipped'
  /** The numbers of samples. */
  passed: number
  failed: number
  unknown: number
  /** The latest status code, query result or exit code. */
  value?: number
  /** A query's results, in order, and the seconds from the first to the last. */
  chart?: { values: number[]; seconds: number }
}
