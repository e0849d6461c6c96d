// Checks that manifests are parsed exactly as the real kubectl, kustomize and helm parse them.
import { writeFileSync } from 'node:fs'
import { join } from 'node:path'
import { expect, test } from '@jest/globals'
import fc from 'fast-check'
import { dump } from 'js-yaml'
import { positionOf } from '../../src/manifests/position.js'
import { deployment, objectHeader, workspace } from '../manifests/workspace.js'
import { runTool } from './support/external-tools.js'

const hostEnvironment = { env: process.env }

/** The objects as kubectl parses them. An empty local patch makes kubectl print them unchanged. */
async function parseWithKubectl(cwd: string, ...source: string[]) {
  const args = ['patch', '--local', '--type=merge', '--patch={}', '--output=json', ...source]
  const stream = await runTool('kubectl', args, { cwd })
  return JSON.parse(`[${stream.replaceAll('\n}\n{', '},{')}]`)
}

async function expectParity(content: string | Buffer) {
  const project = workspace({ 'app.yaml': content })
  const parsed = JSON.parse(JSON.stringify(await project.objects()))
  expect(parsed).toEqual(await parseWithKubectl(project.cwd, '-f', 'app.yaml'))
}

const documents = (values: string[]) =>
  values.map((value, index) => `${objectHeader(`n${index}`)}value: ${value}\n`).join('---\n')

test('reads scalars, keys, tags and merges as kubectl does', async () => {
  const scalars =
    '0644 0o17 0X1f -0b11 089 1_000 _1 .5 5. 1e3 1e999 553640e6 1:30 2001-01-01 1.10 y N on oN ~ = <<'
  await expectParity(
    documents([
      ...scalars.split(' '),
      '{y: 1, off: 2, 010: 3, 1.50: 4, 2001-01-01: 5, "<<": 6}',
      '[!!str 1, !!int "1", !!float 1, !!binary aGk=, !Ref 1, ! 1, !!set {a}]',
      '{a: 1, <<: [{a: 2, b: 2}, {b: 3, c: 3}], c: 4}',
      '[&a {b: &b 010}, *a, *b, c: d]',
      '{a: 1, a: 2}',
      `"\\x41\\u00e9\\U0001F600\\'\n\n  b"`,
      '>\n  a\n   b\n\n  c',
      '|+\n  a\n\n',
      '|2\n    a',
    ]),
  )
})

test('reads random words that look like numbers as kubectl does', async () => {
  const words = fc.stringMatching(/^[-+.]?[0189][0179_.exob+-]{0,5}$/)
  const withSmallExponents = words.filter((word) => !/e\+?\d\d/.test(word))
  await expectParity(documents(fc.sample(withSmallExponents, { seed: 1, numRuns: 1000 })))
})

test('reads random documents in every style as kubectl does', async () => {
  const text = fc.string({ unit: fc.constantFrom(...'ab1 \n\t#:-"\'\\{é😀'), maxLength: 30 })
  const values = fc.dictionary(text, fc.oneof(text, fc.array(text), fc.dictionary(text, text)))
  const styles = [
    {},
    { lineWidth: 10 },
    { flowLevel: 1, forceQuotes: true },
    { quotingType: '"', forceQuotes: true },
  ]
  const texts = fc
    .sample(values, { seed: 1, numRuns: 300 })
    .map(
      (value, index) => objectHeader(`n${index}`) + dump({ value }, styles[index % styles.length]),
    )
  await expectParity(texts.join('---\n'))
})

const podJson = (name: string) =>
  JSON.stringify({ apiVersion: 'v1', kind: 'Pod', metadata: { name } })
const multiDocumentYaml = `---\n# none\n---\n${objectHeader('a')}text: |\n  é\n  b\n...\n--- # next\n${objectHeader('b')}`

test.each([
  ['CRLF after a byte order mark', `\uFEFF${multiDocumentYaml.replaceAll('\n', '\r\n')}`],
  ['UTF-16', Buffer.from(`\uFEFF${multiDocumentYaml.replaceAll('\n', '\r\n')}`, 'utf16le')],
  ['a JSON stream', podJson('a') + podJson('b')],
  ['a List', `apiVersion: v1\nkind: List\nitems: [${podJson('a')}, ${podJson('b')}]`],
  ['a typed list', 'apiVersion: v1\nkind: PodList\nitems: [metadata: {name: a}]'],
])('reads %s as kubectl does', (_, content) => expectParity(content))

test('reads the files of a folder in the same order as kubectl', async () => {
  const names = ['b.yaml', 'a/z.yml', 'a.yaml', 'B.yaml', '10.yaml', '9.yaml', 'c.txt']
  const project = workspace(
    Object.fromEntries(names.map((name, n) => [name, objectHeader(`n${n}`)])),
  )
  expect(await project.objects({ manifests: ['.'] })).toEqual(
    await parseWithKubectl(project.cwd, '-Rf.'),
  )
})

const overlay = {
  'base/kustomization.yaml': 'resources: [web.yaml, api.yaml]',
  'base/web.yaml': deployment('image: web:1\nenv:\n- {name: A, value: a}'),
  'base/api.yaml': deployment('image: api:1', 'web-api'),
  'prod/patch.yaml': deployment('env:\n- {name: B, value: b}'),
  'prod/kustomization.yaml': `resources: [../base]
namePrefix: prod-
patches: [path: patch.yaml]
configMapGenerator: [{name: settings, literals: [a=b]}]`,
}

test('builds a kustomization, and traces each field to its file', async () => {
  const project = workspace(overlay, hostEnvironment)
  const manifests = await project.load({ manifests: ['prod'] })
  expect(manifests.map(({ object }) => object)).toEqual(
    await parseWithKubectl(project.cwd, '-k', 'prod'),
  )

  const [settings, web, api] = manifests
  const container = ['spec', 'template', 'spec', 'containers', 0]
  const positions = [
    positionOf(settings, ['data', 'a']),
    positionOf(web),
    positionOf(web, [...container, 'image']),
    positionOf(web, [...container, 'env', 0, 'value']),
    positionOf(web, [...container, 'env', 1, 'value']),
    positionOf(api, [...container, 'image']),
  ]
  expect(positions.map(project.at)).toEqual([
    'prod/kustomization.yaml',
    'base/web.yaml:1',
    'base/web.yaml:9',
    'prod/patch.yaml:10',
    'base/web.yaml:11',
    'base/api.yaml:9',
  ])
})

const secret = `${objectHeader('a', 'Secret', 'v1')}stringData:\n  a: hunter2\n`

test.each([
  ['resources: [gone.yaml]', '', /gone\.yaml: no such file/],
  ['secretGenerator: [{name: a, literals: [hunter2]}]', '', /invalid literal source/],
  ['resources: [a.yaml]', `${secret}---\n${secret}`, /already registered id: Secret/],
  ['resources: [a.yaml]', secret.replace('name: a', ''), /missing metadata\.name/],
  ['resources: [a.yaml]', secret.replace('hunter2', '*hunter2'), /"at":"a\.yaml:5"/],
])('explains a failed build (%#) without quoting a Secret', async (kustomization, file, cause) => {
  const project = workspace(
    { 'kustomization.yaml': kustomization, 'a.yaml': file },
    hostEnvironment,
  )
  const errorText = JSON.stringify(await project.problems({ manifests: ['.'] }))
  expect(errorText).toMatch(cause)
  expect(errorText).not.toContain('hunter2')
})

test('reads the output of helm template, and traces each object to its template', async () => {
  const project = workspace({ 'charts/.keep': '' })
  await runTool('helm', ['create', 'charts/shop'], { cwd: project.cwd })
  const output = await runTool('helm', ['template', 'r', 'charts/shop'], { cwd: project.cwd })
  writeFileSync(join(project.cwd, 'app.yaml'), output)

  const manifests = await project.load()
  const all = await parseWithKubectl(project.cwd, '-f', 'app.yaml')
  expect(manifests.map(({ object }) => object)).toEqual(all.filter(({ kind }) => kind !== 'Pod'))
  expect(project.notices).toMatchObject([{ detail: 'Pod r-shop-test-connection' }])
  expect(project.at(positionOf(manifests.at(-1), ['spec']))).toBe(
    'charts/shop/templates/deployment.yaml',
  )
})
