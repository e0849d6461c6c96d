import { expect, test } from '@jest/globals'
import { objectHeader, workspace } from './workspace.js'

const withValue = (value: string) => `${objectHeader()}value: ${value}\n`
const utf16le = (text: string) => Buffer.from(text, 'utf16le')
const utf16be = (text: string) => utf16le(text).swap16()

test.each([
  ['UTF-8', (text) => Buffer.from(text)],
  ['UTF-8 with a byte order mark', (text) => Buffer.from(`\uFEFF${text}`)],
  ['UTF-16LE', (text) => utf16le(`\uFEFF${text}`)],
  ['UTF-16BE', (text) => utf16be(`\uFEFF${text}`)],
])('keeps a real U+FFFD in %s', async (_, encode) => {
  const project = workspace({ 'app.yaml': encode(withValue('é\uFFFD😀')) })
  expect(await project.objects()).toMatchObject([{ value: 'é\uFFFD😀' }])
})

test.each([
  ['Latin-1', Buffer.from(withValue('café'), 'latin1')],
  ['UTF-8 that ends inside a character', Buffer.from(withValue('😀')).subarray(0, -2)],
  ['UTF-16 that ends inside a character', utf16le(`\uFEFF${withValue('a')}`).subarray(0, -1)],
  ['UTF-16 with an unpaired surrogate', utf16be(`\uFEFF${withValue('\uD83D')}`)],
  [
    'an invalid byte after a real U+FFFD',
    Buffer.concat([Buffer.from(`${objectHeader()}value: \uFFFD`), Buffer.of(0xe9)]),
  ],
])('rejects %s and reports the line', async (_, bytes) => {
  expect(await workspace({ 'app.yaml': bytes }).problems()).toMatchObject([
    { reason: 'InvalidManifest', at: 'app.yaml:4', next: 'save the file as UTF-8.' },
  ])
})

test.each([
  ['UTF-16LE', utf16le(withValue('a'))],
  ['UTF-16BE', utf16be(withValue('é'))],
])('rejects %s without a byte order mark, and does not skip it in a folder', async (_, bytes) => {
  const project = workspace({ 'k8s/a.yaml': objectHeader('other'), 'k8s/b.yaml': bytes })
  expect(await project.problems({ manifests: ['k8s'] })).toMatchObject([
    {
      reason: 'InvalidManifest',
      at: 'k8s/b.yaml:1',
      message: expect.stringContaining('UTF-16 without a byte order mark'),
      next: expect.stringContaining('save the file as UTF-8'),
    },
  ])
})

test('rejects a binary file', async () => {
  const gzipHeader = Buffer.of(0x1f, 0x8b, 0x08, 0x00)
  expect(await workspace({ 'app.yaml': gzipHeader }).problems()).toMatchObject([
    { reason: 'InvalidManifest', message: expect.stringContaining('binary') },
  ])
})
