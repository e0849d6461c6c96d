import { expect, test } from '@jest/globals'
import { spawnSync } from 'node:child_process'
import { findLeaks, placesInCluster, placesOfRun } from '../../../lab/soak/oracle/leaks.mjs'
import { LEAK_AND_FAIL, PASSWORD_STEM, passwordOf } from '../../../lab/soak/password.mjs'

const password: string = passwordOf({ id: 'v1' })
const encode = (text: string, encoding: BufferEncoding) => Buffer.from(text).toString(encoding)

function leaksIn(places: object): string[] {
  return findLeaks(places, [PASSWORD_STEM]).map(({ message }: { message: string }) => message)
}

test.each([
  ['plain', password],
  ['JSON', JSON.stringify({ password })],
  ['JSON', JSON.stringify(JSON.stringify({ password }))],
  ['URL', encodeURIComponent(password)],
  ['URL', new URLSearchParams({ password }).toString()],
  ['hex', encode(password, 'hex')],
  ['hex', encode(password, 'hex').toUpperCase()],
  ['base64', encode(password, 'base64')],
  ['base64', encode(`u${password}`, 'base64')],
  ['base64', encode(`u:${password}`, 'base64')],
  ['base64url', encode(password, 'base64url')],
])('finds the password as %s in %s', (encoding, log) => {
  expect(leaksIn({ log })).toEqual([expect.stringContaining(encoding)])
})

test.each([
  ['log', { log: password }],
  ['summary', { summary: password }],
  ['outputs', { outputs: { status: password } }],
  ['report', { report: { errors: [{ detail: password }] } }],
  ['log file', { entries: [{ [password]: true }] }],
  ['annotations', { annotations: [{ message: password }] }],
])('searches the %s', (place, run) => {
  expect(leaksIn(placesOfRun(run))).toEqual([`a Secret is in the ${place}, as plain`])
})

test.each([
  [0, { kind: 'Secret', metadata: {}, data: { password: encode(password, 'base64') } }],
  [1, { kind: 'Secret', metadata: { annotations: { copy: password } } }],
  [1, { kind: 'ConfigMap', metadata: {}, data: { password } }],
])('finds %i leaks in %j', (count, object) => {
  expect(leaksIn(placesInCluster([object]))).toHaveLength(count)
})

test('accepts redacted text', () => {
  expect(leaksIn({ log: 'plain: ***' })).toEqual([])
})

test('the broken app prints its password in every encoding', () => {
  const env = { PATH: process.env.PATH, password }
  const { stdout } = spawnSync('sh', ['-c', LEAK_AND_FAIL], { env, encoding: 'utf8' })

  expect(leaksIn({ log: stdout })).toEqual([
    'a Secret is in the log, as plain, JSON, URL, hex, base64, base64url',
  ])
})
