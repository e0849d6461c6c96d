import { mkdtempSync, rmSync, writeFileSync } from 'node:fs'
import { tmpdir } from 'node:os'
import { join } from 'node:path'
import { afterAll, describe, expect, test } from '@jest/globals'
import { examplesIn } from '../../e2e/support/doc-examples.js'
import { mistakesIn, read } from '../fixtures.js'

const folder = mkdtempSync(join(tmpdir(), 'checks-'))
afterAll(() => rmSync(folder, { recursive: true }))

const QUERY = '- prometheus: http://p.m.svc\n  expect: value < 1\n  query: '

test('fills in the defaults of each kind', async () => {
  const checks = await read(`- http: http://web/cart\n${QUERY}up{job="a"}\n- run: npm run smoke`)
  const sampled = { interval: 5000, timeout: 10_000, failures: 3 }

  expect(checks).toMatchObject([
    { kind: 'http', name: 'GET http://web/cart', method: 'GET', expect: undefined, ...sampled },
    { kind: 'prometheus', name: 'query of up', noData: 'wait', ...sampled },
    { kind: 'run', name: 'npm run smoke', timeout: 600_000, failures: 1 },
  ])
})

test.each<[string, string, object]>([
  ['a text body', 'body: a=1', { method: 'POST', body: 'a=1', headers: {} }],
  [
    'a JSON body',
    'body: {a: [1]}',
    { body: '{"a":[1]}', headers: { 'content-type': 'application/json' } },
  ],
  ['a method in lower case', 'method: head', { method: 'HEAD' }],
  ['a numeric header', 'headers: {X-Org: 42}', { headers: { 'x-org': '42' } }],
  ['quoted numbers', 'failures: "2"\n  interval: 1m', { failures: 2, interval: 60_000 }],
  ['a pattern', 'expect: body.matches(r"^\\d+\\)")', { expect: 'body.matches(r"^\\d+\\)")' }],
  ['a folded condition', 'expect: >\n    status ==\n    204', { expect: 'status == 204' }],
])('reads %s', async (_, keys, expected) => {
  expect(await read(`- http: http://web\n  ${keys}`)).toMatchObject([expected])
})

test("moves a URL's credentials into a header", async () => {
  expect(await read('- http: https://me:p%40ss@example.test/')).toMatchObject([
    { url: 'https://example.test/', headers: { authorization: `Basic ${btoa('me:p@ss')}` } },
  ])
})

test.each([
  ['- http: http://web/a?token=hunter2', 'GET http://web/a'],
  ['- run: curl -u me:hunter2 http://web', 'curl'],
  ['- run: TOKEN=hunter2 make smoke', 'command'],
  [`- run: ./smoke.sh ${'k'.repeat(40)}`, './smoke.sh'],
  ['- run: "make smoke\\nmake more"', 'make smoke'],
  [`${QUERY}sum by (pod) (rate(job:errors:total[1m]))`, 'query of job:errors:total'],
  [`${QUERY}vector(1)`, 'vector(1)'],
])('the default name of %j is %j', async (input, name) => {
  expect(await read(input)).toMatchObject([{ name }])
})

test('numbers a repeated name', async () => {
  const checks = await read('- run: make\n- run: make\n- {run: make, name: make (2)}')
  expect(checks.map(({ name }) => name)).toEqual(['make', 'make (2)', 'make (2) (2)'])
})

test.each([
  ['- http: http://web\n  expects: true', /line 2: "expects" is not a key.*did you mean expect\?/],
  ['- http: http://web\n  query: up', /line 2: "query" is not a key of http checks.*use only/],
  ['- http: http://web\n- htp: http://web', /line 2: "htp" is not a key.*did you mean http\?/],
  ['- http: http://web\n- expect: status == 200', /line 2: a check needs one of the keys/],
  ['- http://web', /line 1: a check needs one of the keys/],
  ['- http: http://web\n  run: make', /line 2: one check has both http and run/],
  ['http: http://web', /must be a list.*start each check with a dash/],
  ['checks:\n- http: http://web', /must be a list.*remove the `checks:` line/],
  ['# nothing\n# here', /there are none/],
  ['- http: web/cart', /http is not an http or https URL/],
  ['- http: ftp://web', /http is not an http or https URL/],
  ['- http:', /http is empty/],
  ['- run: [a, b]', /run must be text/],
  ['- http: http://web\n  expect:', /line 2: expect is empty/],
  ['- http: http://web\n  expect: status = 200', /line 2: expect is not valid CEL/],
  ['- http: http://web\n  expect: false && body.matches("(")', /line 2: .* invalid regular/],
  ["- http: http://web\n  expect: json.a.matches(r'(?P<x>a)')", /invalid regular expression/],
  ['- http: http://web\n  expect: status == "200"', /no such overload: int == string/],
  ['- http: http://web\n  expect: code == 200', /the variables are status, headers/],
  ['- http: http://web\n  expect: 200', /its result is int/],
  ['- http: http://web\n  interval: 5', /interval is not a duration.*5s for seconds/],
  ['- http: http://web\n  interval: 1ms', /interval is too short/],
  ['- http: http://web\n  failures: 0', /failures is not a whole number of 1 or more/],
  ['- http: http://web\n  method: FETCH', /method is not an HTTP method/],
  ['- http: http://web\n  headers: [a]', /headers must be a map/],
  ['- http: http://web\n  headers: {Authorization: "Bearer "}', /header 1 is empty or invalid/],
  ['- http: http://web\n  headers: {A: b, "C D": e}', /header 2 is empty or invalid/],
  ['- http: http://web\n  headers: {A: "b\\r\\nC: d"}', /header 1 is empty or invalid/],
  ['- http: http://web\n\texpect: true', /line 2: this line is indented with a tab/],
  ['- prometheus: http://p\n  query: up', /a prometheus check needs expect/],
  ['- prometheus: http://p\n  query: up\n  expect: value < "1"', /line 3: expect cannot be/],
  [`${QUERY}up\n  no-data: ok`, /line 4: no-data is not wait or pass/],
  [`${QUERY}up{pod=~"$pod"}`, /line 3: .*unknown variable, \$pod.*did you mean \$pods\?/],
  [`${QUERY}rate(up[$__interval])`, /unknown variable, \$__interval/],
  [`${QUERY}up{pod="$pods"}`, /\$pods is a regular expression.*pod=~"\$pods"/],
  ['- run: make\n'.repeat(51), /more than the limit of 50/],
  [`- run: ${'x'.repeat(300_000)}`, /exceed the limit of 256 KiB/],
  ['missing.yaml', /"missing.yaml" cannot be read as a file \(ENOENT\)/],
])('refuses input %#', async (input, expected) => {
  expect(await mistakesIn(input)).toEqual([expect.stringMatching(expected)])
})

test.each([
  '- http: http://web\n  Authorization Bearer hunter2: x',
  '- http: http://me:hunter2@we b',
  '- http: http://web\n  headers: "Authorization: hunter2"',
  '- http: http://web\n  headers: {Authorization: "hunter2}',
  'https://me:hunter2@example.test/',
])('does not quote the credential in %j', async (input) => {
  const mistakes = await mistakesIn(input)
  expect(mistakes).toHaveLength(1)
  expect(mistakes[0]).not.toContain('hunter2')
})

test.each([
  '[]',
  `${QUERY}label_replace(up, "a", "$1-$name", "b", "(?P<name>.*)$")`,
  `${QUERY}up{pod=~"\${pods}", pod!~"$stable_pods"}`,
  ...examplesIn('docs/checks.md')
    .filter(({ language, text }) => language === 'yaml' && !text.includes('uses:'))
    .map(({ text }) => text),
])('accepts %j', async (input) => {
  expect(await mistakesIn(input)).toEqual([])
})

describe('a file', () => {
  const text = '# Checks\n- name: café\n  http: http://web\n---\n- run: make\n'

  test.each([
    ['with CRLF', Buffer.from(text.replaceAll('\n', '\r\n'))],
    ['with a byte order mark', Buffer.from(`\uFEFF${text}`)],
    ['in UTF-16', Buffer.from(`\uFEFF${text}`, 'utf16le')],
  ])('%s has the same checks and lines', async (_, bytes) => {
    const file = join(folder, 'my checks.yaml')
    writeFileSync(file, bytes)

    expect(await read('my checks.yaml', folder)).toMatchObject([
      { name: 'café', file, lines: { name: 2, http: 3 } },
      { name: 'make', file, lines: { run: 5 } },
    ])
  })

  test('gets every mistake on its own line', async () => {
    const file = join(folder, 'bad.yaml')
    writeFileSync(file, '- http: web\n- run: make\n  timeout: soon\n')

    await expect(read('bad.yaml', folder)).rejects.toMatchObject({
      problems: [1, 3].map((line) => ({ reason: 'InvalidInput', position: { file, line } })),
    })
  })

  test('that is empty is refused, so that nothing passes unchecked', async () => {
    writeFileSync(join(folder, 'empty.yaml'), '')
    expect(await mistakesIn('empty.yaml', folder)).toEqual([
      expect.stringMatching(/there are none/),
    ])
  })
})
