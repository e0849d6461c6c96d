// What happens to a chart's inputs before Helm renders anything.
import { join } from 'node:path'
import { expect, test } from '@jest/globals'
import { type ChartRequest, withChartRenderer } from '../../../src/manifests/chart/render.js'
import { templateFileOf } from '../../../src/manifests/chart/source.js'
import {
  mergeValues,
  readValuesFiles,
  serializeValues,
} from '../../../src/manifests/chart/values.js'
import type { ProblemError } from '../../../src/model/problem.js'
import { Redactor } from '../../../src/redact/redactor.js'
import { workspace } from '../workspace.js'

const CHART = { 'chart/Chart.yaml': 'apiVersion: v2\nname: app\nversion: 1.0.0' }

/** Only the programs in the workspace's bin/ are on PATH. */
async function problemOf(files: Record<string, string>, request: Partial<ChartRequest> = {}) {
  const { context, cwd, at } = workspace({ ...CHART, ...files })
  const reporter = { ...context.reporter, info: () => undefined, redactor: new Redactor() }
  const { problems } = (await withChartRenderer(
    { chart: 'chart', release: 'shop', namespace: 'shop', values: [], set: [], ...request },
    { ...context, reporter, host: { cwd, env: { PATH: join(cwd, 'bin') } } },
    (render) => render('install'),
  ).catch((error: unknown) => error)) as ProblemError
  return problems
    .map(({ position, message, next }) => [at(position), message, next].join(' '))
    .join()
}

test.each<[Record<string, string>, Partial<ChartRequest>, RegExp]>([
  [{}, {}, /requires helm, which is not on PATH .*azure\/setup-helm/],
  [{ 'bin/helm': '#!/bin/sh\necho v3.12.3+g3a31588' }, {}, /3\.17 or later.* is v3\.12/],
  [{}, { chart: 'bitnami/redis' }, /"bitnami\/redis" does not exist .*helm pull/],
  [{}, { chart: '.' }, /has no Chart\.yaml/],
  [{}, { chart: 'oci://me:hunter2@example.com/app' }, /helm registry login/],
  [{}, { values: ['prod.yaml'] }, /"prod\.yaml" does not exist/],
  [{}, { values: ['chart'] }, /"chart" cannot be read \(EISDIR\)/],
  [{}, { values: ['password: hunter2'] }, /an entry is not the path of a file/],
  [{ 'v.yaml': 'a: 1\n\tb: hunter2' }, { values: ['v.yaml'] }, /^v\.yaml:2 .*tab/],
  [{ 'v.yaml': 'a=hunter2' }, { values: ['v.yaml'] }, /^v\.yaml:1 .*must contain a map/],
])('%j with %j is explained', async (files, request, expected) => {
  const problem = await problemOf(files, request)
  expect(problem).toMatch(expected)
  expect(problem).not.toContain('hunter2')
})

test.each<[string, string | Buffer]>([
  ['a byte order mark and CRLF', '\uFEFFname: café\r\ntext: |\r\n  a\r\n'],
  ['UTF-16', Buffer.from('\uFEFFname: café\ntext: |\n  a\n', 'utf16le')],
  ['JSON', '{"name": "café", "text": "a\\n"}'],
  ['several documents', '---\nname: old\n---\n# empty\n---\nname: café\ntext: "a\\n"'],
])('a values file with %s gives the same values', async (_, content) => {
  const { context } = workspace({ 'v.yaml': content, 'empty.yaml': '' })
  const documents = await readValuesFiles(['v.yaml', 'empty.yaml'], context)
  const files = documents.map(({ value }) => value)
  expect(mergeValues(files, [])).toEqual({ name: 'café', text: 'a\n' })
})

test('an empty values file gets a warning, because a step that should write it may have failed', async () => {
  const { context, warnings } = workspace({ 'empty.yaml': '', 'comment.yaml': '# nothing yet' })
  await readValuesFiles(['empty.yaml', 'comment.yaml'], context)
  expect(warnings).toMatchObject([{ position: { file: expect.stringContaining('empty.yaml') } }])
})

test('maps are merged, lists are replaced, and a null stays for Helm to delete a default', () => {
  const first = { image: { name: 'a', tag: '1' }, hosts: ['a', 'b'], probe: { port: 1 } }
  const second = { image: { tag: '2' }, hosts: ['c'], probe: null }
  expect(mergeValues([first, second], [])).toEqual({ ...second, image: { name: 'a', tag: '2' } })
})

test('set changes one item of a list from a file, and creates what is missing', () => {
  const set = [
    { path: ['hosts', 0, 'name'], value: 'b' },
    { path: ['ports', 1], value: 80n },
    { path: ['__proto__', 'a'], value: true },
  ]
  expect(serializeValues(mergeValues([{ hosts: [{ name: 'a', tls: true }, 'c'] }], set))).toBe(
    '{"hosts":[{"name":"b","tls":true},"c"],"ports":[null,80],"__proto__":{"a":true}}',
  )
})

test.each([
  ['app/templates/web.yaml', 'chart/templates/web.yaml'],
  ['app/charts/cache/templates/web.yaml', 'chart/charts/redis/templates/web.yaml'],
  ['app/charts/common/templates/_a.tpl', 'common/templates/_a.tpl'],
])('%s is the file %s', (helmPath, file) => {
  const { cwd } = workspace({
    'chart/Chart.yaml': `dependencies: [{name: redis, alias: cache}, {name: common, repository: "file://../common"}]`,
  })
  const source = { type: 'folder', location: join(cwd, 'chart') } as const
  expect(templateFileOf(source, helmPath, cwd)).toBe(join(cwd, file))
})
