import { expect, test } from '@jest/globals'
import type { CheckResult } from '../../src/model/check-result.js'
import { renderCheckCharts, renderCheckTable } from '../../src/report/markdown/checks.js'
import { totalsByCheck } from '../../src/report/check-totals.js'
import type { Report } from '../../src/report/report.js'

function result(overrides: Partial<CheckResult>): CheckResult {
  const counts = { passed: 3, failed: 0, unknown: 0 }
  return { name: 'cart', kind: 'http', result: 'Passed', ...counts, ...overrides }
}

test('the output adds up the steps, and has the last result that was not skipped', () => {
  const totals = totalsByCheck([
    result({ step: '10%', value: 200, unknown: 1 }),
    result({ step: '50%', value: 500, result: 'Failed', failed: 3 }),
    result({ step: 'promotion', result: 'Skipped', passed: 0 }),
    result({ name: 'other', result: 'Skipped', passed: 0 }),
  ])
  expect(totals).toEqual([
    { name: 'cart', result: 'Failed', passed: 6, failed: 3, unknown: 1, value: 500 },
    { name: 'other', result: 'Skipped', passed: 0, failed: 0, unknown: 0, value: null },
  ])
})

test("the table keeps a check's name as text", () => {
  const checks = [result({ name: '<b>a|b</b> `@team`', value: 200 })]
  expect(renderCheckTable({ checks } as Report, 1000).split('\n')).toEqual([
    '| Check | Result | Passed | Failed | Unknown | Latest |',
    '| --- | --- | --- | --- | --- | --- |',
    '| `<b>a\\|b</b> @team` | ✅\u00A0Passed | 3 | 0 | 0 | status 200 |',
  ])
})

test.each([
  [[1e-7, 2.5e21], '0 --> 2500000000000000000000', '0.0000001, 2500000000000000000000'],
  [[0, 0], '0 --> 1', '0, 0'],
  [[-2, -1], '-2 --> 0', '-2, -1'],
])('the chart of %j has plain numbers and a range', (values, range, points) => {
  const checks = [result({ kind: 'prometheus', chart: { values, seconds: 5 } })]
  expect(renderCheckCharts({ checks } as Report)).toContain(`y-axis ${range}\n  line [${points}]`)
})
