// The value of the `checks` output.
import type { CheckResult } from '../model/check-result.js'
import { groupBy } from '../model/group-by.js'

type CheckTotal = Pick<CheckResult, 'name' | 'result' | 'passed' | 'failed' | 'unknown'> & {
  value: number | null
}

/** Adds up each check's samples over all steps. The result and value are those of the last step that ran it. */
export function totalsByCheck(checks: readonly CheckResult[]): CheckTotal[] {
  return [...groupBy(checks, ({ name }) => [name])].map(([name, steps]) => {
    const sum = (key: 'passed' | 'failed' | 'unknown'): number =>
      steps.reduce((total, step) => total + step[key], 0)
    const { result = 'Skipped', value = null } =
      steps.findLast((step) => step.result !== 'Skipped') ?? {}
    return {
      name,
      result,
      passed: sum('passed'),
      failed: sum('failed'),
      unknown: sum('unknown'),
      value,
    }
  })
}
