import { expect, test } from '@jest/globals'
import { formatResult } from '../../src/report/text/closing-result.js'
import { formatHeadline } from '../../src/report/result-text.js'
import { renderJobSummary } from '../../src/report/markdown/summary.js'
import { Run, shortenPath } from './runs.js'

const revision = { time: '2030-01-02T16:05:09.000Z', live: false, abandoned: false }

function historyOf(...images: string[]) {
  const run = new Run('history')
  run.reporter.redactor.addSecret('correct-horse')
  const revisions = [
    { ...revision, revision: 3, abandoned: true, commit: 'a'.repeat(40), images },
    { ...revision, revision: 2, live: true, images: [] },
    { ...revision, revision: 1 },
  ]
  run.reporter.emit({ type: 'history', revisions })
  return run.report
}

test('a history is a table with one line for each image', () => {
  expect(formatResult(historyOf('web:3', 'cart:correct-horse'), { shortenPath }).slice(2)).toEqual([
    'REVISION              DEPLOYED              COMMIT   IMAGES',
    '3 (rolled back from)  2030-01-02 16:05 UTC  aaaaaaa  web:3',
    '                                                     cart:***',
    '2 (live)              2030-01-02 16:05 UTC',
    '1                     2030-01-02 16:05 UTC           unknown',
  ])
})

test("an image stays text in the summary's table", () => {
  expect(renderJobSummary(historyOf('a|b`\n# c', 'web:3'), shortenPath)).toContain(
    '| 3 (rolled back from) | `2030-01-02 16:05 UTC` | `aaaaaaa` | `a\\|b # c`<br>`web:3` |\n',
  )
})

test.each([
  ['rollback', 3, '✅ Rollback from revision 3 to 2: Completed'],
  ['rollback', 2, '✅ Rollback to revision 2: Completed'],
  ['rollback', undefined, '✅ Rollback to revision 2: Completed'],
  ['plan', 3, '✅ Plan of a rollback from revision 3 to 2: Completed'],
] as const)('the headline of a %s from revision %s', (mode, from, headline) => {
  const run = new Run(mode)
  run.reporter.emit({ type: 'manual-rollback', note: { message: '' }, revisions: { from, to: 2 } })
  expect(formatHeadline(run.report).split(' in ')[0]).toBe(headline)
})
