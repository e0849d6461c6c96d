import { Writable } from 'node:stream'
import { expect, test } from '@jest/globals'
import { OutputStream } from '../../src/terminal/output-stream.js'
import { CapturedStream } from './captured-stream.js'

test.each([
  [true, {}, true, true],
  [true, { NO_COLOR: '1' }, true, false],
  [true, { NO_COLOR: '' }, true, true],
  [true, { TERM: 'dumb' }, false, false],
  [true, { CI: 'true' }, false, true],
  [true, { FORCE_COLOR: '0' }, true, false],
  [false, {}, false, false],
  [false, { FORCE_COLOR: '1' }, false, true],
  [false, { FORCE_COLOR: '1', NO_COLOR: '1' }, false, false],
])('isTTY %s with %j: canRedraw %s, hasColour %s', (isTTY, env, canRedraw, hasColour) => {
  expect(new OutputStream(new CapturedStream({ isTTY }), env)).toMatchObject({
    canRedraw,
    hasColour,
  })
})

test('flush waits for a slow reader', async () => {
  let text = ''
  const slow = new Writable({
    write: (chunk, _, done) => setImmediate(() => ((text += chunk), done())),
  })
  const output = new OutputStream(slow, {})
  output.print(['a', 'b'])
  output.write('c')
  await output.flush()
  expect(text).toBe('a\nb\nc')
})

test.each([
  ['EPIPE', undefined],
  ['ENOSPC', 'ENOSPC'],
])('after %s, flush returns %s', async (failure, expected) => {
  const output = new OutputStream(new CapturedStream({ failure }), {})
  output.write('a')
  output.write('b')
  expect((await output.flush())?.message).toBe(expected)
})
