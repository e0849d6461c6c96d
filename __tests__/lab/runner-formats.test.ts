import { expect, test } from '@jest/globals'
import { parseAnnotations, parseOutputs } from '../../lab/runner-formats.mjs'

test('parses empty and multi-line outputs, and keeps the last value of a repeated output', () => {
  const text = 'phase=InProgress\nurl<<A\n\nA\nnote<<B\none\nphase=two\nB\nphase<<C\nFailed\nC\n'

  expect(parseOutputs(text)).toEqual({ phase: 'Failed', url: '', note: 'one\nphase=two' })
})

test('unescapes annotations only once, and recognizes them only at the start of a line', () => {
  const log = '::error title=a%3A b%2C c=d,line=7::one%0Atwo %250A\nx ::error::no\n ::notice::yes\n'

  expect(parseAnnotations(log)).toEqual([
    { level: 'error', title: 'a: b, c=d', line: 7, message: 'one\ntwo %0A' },
    { level: 'notice', message: 'yes' },
  ])
})
