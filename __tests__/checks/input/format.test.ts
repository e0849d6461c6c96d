import { expect, test } from '@jest/globals'
import { formatChecks } from '../../../src/checks/input/format.js'
import { readChecks } from '../../../src/checks/input/read.js'

const context = { cwd: '/', signal: new AbortController().signal, warn: () => undefined }

async function read(input: string) {
  const checks = await readChecks(input, context)
  return checks.filter((check) => check.kind !== 'run').map((check) => ({ ...check, lines: {} }))
}

test.each([
  '- http: http://web/',
  '- http: http://web/\n- http: http://web/',
  '- {http: "http://me:p%40ss@web:8080/a?b=c#d", interval: 1.5s, timeout: 1m, failures: 1}',
  '- {http: "http://web/", method: put, body: {a: [1, "ü\\n"]}, headers: {X-Key: "a: #b"}}',
  '- {name: "yes", http: "http://web/", body: "", expect: json.a == "\\\\" || status == 200}',
  '- {prometheus: "http://p.m.svc:9090", query: \'up{pod=~"$pods"}\', expect: value > 0, no-data: pass}',
])('reads %j back as the same checks', async (input) => {
  const checks = await read(input)
  expect(await read(formatChecks(checks))).toEqual(checks)
})
