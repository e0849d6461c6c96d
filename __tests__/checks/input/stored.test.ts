import { expect, test } from '@jest/globals'
import { formatChecks } from '../../../src/checks/input/format.js'
import { readChecks } from '../../../src/checks/input/read.js'
import { assertSafeStoredChecks } from '../../../src/checks/input/stored.js'

const context = { cwd: '/', signal: new AbortController().signal, warn: () => undefined }

test('accepts the checks that a paused deploy stores', async () => {
  const checks = await readChecks(
    `- {name: run, http: "http://web/", method: post, body: {run: true}}
- {prometheus: "http://p.m.svc:9090", query: up, expect: value > 0}`,
    context,
  )
  const stored = formatChecks(checks.filter((check) => check.kind !== 'run'))
  await expect(assertSafeStoredChecks(stored, context)).resolves.toBeUndefined()
})

test.each([
  ['a command in JSON', '[{"http":"http://web/"},{"run":"echo hello"}]'],
  ['a command in YAML', '- run: echo hello'],
  ['the path of a file', 'checks.yaml'],
])('refuses %s', async (_, stored) => {
  await expect(assertSafeStoredChecks(stored, context)).rejects.toThrow(
    'the checks in the release record name a command or a file',
  )
})
