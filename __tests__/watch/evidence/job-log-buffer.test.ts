import { expect, test } from '@jest/globals'
import { Redactor } from '../../../src/redact/redactor.js'
import { JobLogBuffer, MAX_JOB_LOG_BYTES } from '../../../src/watch/evidence/job-log-buffer.js'

const redactor = new Redactor()
redactor.addSecret('correct-horse-battery')

/** The container has ended by the last of the reads. */
function read(...logs: string[]) {
  const buffer = new JobLogBuffer()
  const lines = logs.map((log, index) =>
    buffer.takeNewLines('app', log, index === logs.length - 1, redactor),
  )
  return { lines, isFull: buffer.isFull }
}

test.each<[string, string[], string[][]]>([
  ['each line is shown once', ['a\n', 'a\n', 'a\nb\r\n\nc'], [['a'], [], ['b', 'c']]],
  [
    'a line waits for its end',
    ['key correct-ho', 'key correct-horse-battery\n'],
    [[], ['key ***']],
  ],
  ['a restarted container starts again', ['first run\n', 'b\n'], [['first run'], ['b']]],
])('%s', (_, logs, lines) => {
  expect(read(...logs)).toEqual({ lines, isFull: false })
})

test('a line that the size limit has cut is not shown', () => {
  const log = `a\n${'correct-horse'.padStart(MAX_JOB_LOG_BYTES - 2)}`
  expect(read(log)).toEqual({ lines: [['a']], isFull: true })
})

test('nothing is shown after 1,000 lines', () => {
  const { lines, isFull } = read('a\n'.repeat(600), 'a\n'.repeat(1200), 'a\n'.repeat(1800))
  expect(lines.map(({ length }) => length)).toEqual([600, 400, 0])
  expect(isFull).toBe(true)
})
