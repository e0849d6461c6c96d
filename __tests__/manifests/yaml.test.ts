import { expect, test } from '@jest/globals'
import fc from 'fast-check'
import { readObjects } from '../../src/manifests/load.js'
import { deployment, objectHeader, workspace } from './workspace.js'

test.each([
  ['0644', 420],
  ['0x1f', 31],
  ['089', 89],
  ['1_000', 1000],
  ['1e3', 1000],
  ['1234e567', '1234e567'],
  ['y', true],
  ['Off', false],
  ['oN', 'oN'],
  ['~', null],
  ['1:30', '1:30'],
  ['2001-01-01', '2001-01-01'],
  ['"no"', 'no'],
  ['!!str 12', '12'],
  ['!!str\n  12', '12'],
  ['!!str', ''],
  ['!!binary aGk=', 'hi'],
  [`"it\\'s"`, "it's"],
  ['{on: 1, 010: 2}', { true: 1, 8: 2 }],
  ['{a: 1, <<: [{a: 2, b: 2}, {b: 3, c: 3}], c: 4}', { a: 2, b: 2, c: 4 }],
  ['{"<<": 1}', { '<<': 1 }],
  ['"{{ $labels.pod }} is down"', '{{ $labels.pod }} is down'],
  ['|\n  {{ .Value }}\n  ---', '{{ .Value }}\n---\n'],
])('reads %j', async (text, value) => {
  const [object] = await workspace(`${objectHeader()}value: ${text}`).objects()
  expect(object.value).toEqual(value)
})

test('keeps a key named __proto__ as data', async () => {
  const [object] = await workspace(`${objectHeader()}value: {__proto__: {a: 1}}`).objects()
  expect(JSON.stringify(object.value)).toBe('{"__proto__":{"a":1}}')
})

const json = (name: string) => JSON.stringify({ apiVersion: 'v1', kind: 'Pod', metadata: { name } })
const twoObjects = `${objectHeader('a')}---\n${objectHeader('b')}`

test.each([
  [
    'empty documents',
    `---\n# none\n---\n${objectHeader('a')}--- # next\n${objectHeader('b')}...\n---\n`,
  ],
  ['a JSON stream', `${json('a')}\n${json('b')}`],
  ['JSON between separators', `${json('a')}\n---\n${json('b')}`],
  ['a List', `kind: List\nitems: [${json('a')}, {kind: List, items: [${json('b')}]}]`],
  [
    'a typed list',
    'apiVersion: v1\nkind: PodList\nitems: [metadata: {name: a}, metadata: {name: b}]',
  ],
  ['an empty List', `kind: List\nitems:\n---\n${twoObjects}`],
  ['a custom kind that ends in List', `${objectHeader('a', 'AllowList')}---\n${objectHeader('b')}`],
  [
    'concatenated files with byte order marks',
    `\uFEFF${objectHeader('a')}---\n\uFEFF${objectHeader('b')}`,
  ],
  ['UTF-16LE', Buffer.from(`\uFEFF${twoObjects}`, 'utf16le')],
  ['UTF-16BE', Buffer.from(`\uFEFF${twoObjects}`, 'utf16le').swap16()],
])('reads %s', async (_, content) => {
  expect(await workspace({ 'app.yaml': content }).names('app.yaml')).toEqual(['a', 'b'])
})

test('warns about a tag and about a duplicate key, whose last value is used', async () => {
  const project = workspace(`${objectHeader()}value: 1\nvalue: 2\nword: !hunter2`)
  expect(await project.objects()).toMatchObject([{ value: 2, word: '' }])
  expect(project.warnings.map(({ position, message }) => [project.at(position), message])).toEqual([
    ['app.yaml:6', 'a word that starts with ! is a YAML tag, and is dropped'],
    ['app.yaml:5', 'this key duplicates the key on line 4, and overrides it'],
  ])
})

const aliasBomb = Array.from({ length: 30 }, (_, n) => `a${n + 1}: &a${n + 1} [*a${n}, *a${n}]`)
const deepAliasChain = Array.from(
  { length: 9 },
  (_, n) => `&a${n + 1} ${'['.repeat(30)}*a${n}${']'.repeat(30)}`,
)

test.each([
  ['a: 1\n b: 2', 5, /not valid YAML/],
  ['a:\n\tb: 2', 5, /a tab/],
  ['a: "\\d+"', 4, /backslash/],
  ['a: {{ .Values.a }}', 4, /template was not rendered/],
  ['a: {{ .Values.a }}:{{ .Values.b }}', 4, /template was not rendered/],
  ['{{- if .Values.a }}\na: 1\n{{- end }}', 4, /template was not rendered/],
  ['<<<<<<< HEAD\na: 1\n=======\na: 2\n>>>>>>> main', 4, /merge conflict/],
  ['a: 1\nb: 9007199254740993', 5, /too large/],
  ['```', 4, /Markdown fence/],
  ['a:\u00a01\nb: 2', 4, /no-break space/],
  ['---\n{\n  // note\n  "a": 1\n}', 6, /JSON does not allow comments/],
  ['a: .inf', 4, /too large/],
  ['a: &a [*a]', 4, /refers to itself/],
  ['a: &a {<<: *a}', 4, /refers to itself/],
  ['<<: 1', 4, /only maps/],
  ['~: 1', 4, /key is null/],
  ['...\nb: 1', 4, /follows the end/],
  [`a: ${'['.repeat(5000)}`, 4, /nesting/],
  [`a: [&a0 x, ${deepAliasChain.join(', ')}]`, 4, /nesting/],
  [`a: {a0: &a0 x, ${aliasBomb.join(', ')}}`, 4, /aliases make/],
])('rejects invalid document %# and reports the line', async (text, line, message) => {
  expect(await workspace(objectHeader() + text).problems()).toMatchObject([
    { reason: 'InvalidManifest', at: `app.yaml:${line}`, message: expect.stringMatching(message) },
  ])
})

test('accepts the int64 bound of a generated CRD', async () => {
  const text = `${objectHeader()}openAPIV3Schema: {maximum: 9223372036854775807}`
  expect(await workspace(text).objects()).toMatchObject([{ openAPIV3Schema: { maximum: 2 ** 63 } }])
})

test('reports the errors in every document and file at once', async () => {
  const project = workspace({
    'k8s/a.yaml': `${objectHeader()}a: [\n---\n${deployment('env: [{name: A, value: 1}]')}`,
    'k8s/b.yaml': 'kind: Pod',
  })
  const problems = await project.problems({ manifests: ['k8s'] })
  expect(problems.map(({ at }) => at).sort()).toEqual([
    'k8s/a.yaml:14',
    'k8s/a.yaml:4',
    'k8s/b.yaml:1',
  ])
})

test('rejects too many objects and too many bytes', async () => {
  const many = workspace(`kind: List\nitems: [${'{},'.repeat(10_001)}]`)
  expect(await many.problems()).toMatchObject([{ message: expect.stringContaining('10000 obj') }])
  const big = workspace({}, { stdin: async () => Buffer.alloc(64 * 2 ** 20 + 1) })
  expect(await big.problems({ manifests: ['-'] })).toMatchObject([
    { message: expect.stringContaining('64 MiB') },
  ])
})

test('no message about a malformed Secret contains its value', async () => {
  const noise = fc.array(fc.constantFrom(...'*&!%@`"\'{}[]|>:,#\\<? \n\t', '!!', '\n  ', ': '), {
    maxLength: 3,
  })
  const property = fc.asyncProperty(noise, noise, async (before, after) => {
    const value = `${before.join('')}hunter2${after.join('')}`
    const project = workspace(`${objectHeader('a', 'Secret', 'v1')}data:\n  password: ${value}\n`)
    const problems = await project.load().then(
      () => [],
      (error) => error.problems,
    )
    expect(problems).toBeInstanceOf(Array)
    expect(JSON.stringify([problems, project.warnings])).not.toContain('hunter2')
  })
  await fc.assert(property, { seed: 1, numRuns: 300 })
})

test('readObjects keeps status and duplicates, and does not require a name', async () => {
  const saved = `${objectHeader()}status: {size: 9007199254740993}\n`
  const { context } = workspace(`${saved}---\n${saved}---\n- kind: Pod`)
  expect(await readObjects(['app.yaml'], context)).toMatchObject([
    { status: { size: 2 ** 53 } },
    { status: { size: 2 ** 53 } },
    { apiVersion: '', kind: 'Pod', metadata: { name: '' } },
  ])
})
