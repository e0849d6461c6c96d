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
])('terminal %s with %j: live %s, colour %s', (isTTY, env, live, colour) => {
  expect(new OutputStream(new CapturedStream({ isTTY }), env)).toMatchObject({ live, colour })
})

test('flush waits for a slow reader', async () => {
  let text = ''
  const slow = new Writable({
    write: (chunk, _, done) => setImmediate(() => ((text += chunk), done())),
  })
  const screen = new OutputStream(slow, {})
  screen.print(['a', 'b'])
  screen.write('c')
  await screen.flush()
  expect(text).toBe('a\nb\nc')
})

test.each([
  ['EPIPE', undefined],
  ['ENOSPC', 'ENOSPC'],
])('after %s, flush gives %s', async (failure, expected) => {
  const screen = new OutputStream(new CapturedStream({ failure }), {})
  screen.write('a')
  screen.write('b')
  expect((await screen.flush())?.message).toBe(expected)
})
