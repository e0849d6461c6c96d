import { join } from 'node:path'
import { expect, test } from '@jest/globals'
import fc from 'fast-check'
import { positionOf } from '../../src/manifests/position.js'
import { dig } from '../../src/model/json.js'
import { parseSettings } from '../../src/settings/parse.js'
import { deployment, objectHeader, workspace } from './workspace.js'

const withX = (value?: string) => ({ vars: [{ name: 'X', value }] })
const widget = (spec: string) => `${objectHeader()}spec:\n  ${spec}\n`
const secret = (data: string) => `${objectHeader('keys', 'Secret', 'v1')}${data}\n`
const parseVars = (vars: string) => parseSettings((name) => ({ manifests: 'a', vars })[name]).vars

test('an entry is a name, with or without a value', () => {
  expect(parseVars('\ufeffA=1\r\n# note\r\n- B = "b" # c=d\r\n\r\nC=\r\n  D  ')).toEqual([
    { name: 'A', value: '1' },
    { name: 'B', value: '"b" # c=d' },
    { name: 'C', value: '' },
    { name: 'D' },
  ])
})

test('an invalid entry is not quoted, because it may be a line of a key', () => {
  expect(() => parseVars('A=1\nMIIE+vQ/IBADAN')).toThrow(
    /^vars: entry 2 is neither NAME=value nor NAME$/,
  )
})

test.each([
  ['${X}', '3', 3],
  ['${X}', '-0.5', -0.5],
  ['${X}', 'false', false],
  ['\n    ${X}', '3', 3],
  ['"${X}"', '3', '3'],
  ["'${X}'", 'true', 'true'],
  ['!!str ${X}', '3', '3'],
  ['${X}${X}', '3', '33'],
  ...['007', '1.10', '553640e6', '9007199254740993', 'no', 'null', '', '[a]'].map(
    (value): [string, string, string] => ['${X}', value, value],
  ),
  ['${X} $${X} ${Y} $${Y} $X', 'a', 'a ${X} ${Y} $${Y} $X'],
  ['${X}', '${X} $& $1', '${X} $& $1'],
])('%j with the value %j becomes %j', async (written, value, expected) => {
  const [object] = await workspace(widget(`size: ${written}`)).objects(withX(value))
  expect(object.spec).toEqual({ size: expected })
})

test('no value adds structure or moves a line', async () => {
  const project = workspace(widget('a: <${X}>\n  b: 1'))
  const pieces = fc.constantFrom('\n', '\n---\n', ': ', '"', "'", '#', '- ', '{', '$&', '*a', 'c')
  const property = fc.asyncProperty(fc.string({ unit: pieces }), async (value) => {
    const [manifest, ...others] = await project.load(withX(value))
    expect([manifest.object.spec, others]).toEqual([{ a: `<${value}>`, b: 1 }, []])
    expect(positionOf(manifest, ['spec', 'b'])?.line).toBe(6)
  })
  await fc.assert(property, { seed: 1, numRuns: 50 })
})

test('fields that must be text stay text', async () => {
  const container = 'image: ${X}\nargs:\n- ${X}\nenv:\n- name: A\n  value: ${X}'
  const text = deployment(container).replace(
    'metadata: {name: web}',
    'metadata:\n  name: ${X}\n  labels:\n    pr: ${X}',
  )
  const project = workspace(`${text}---\n${secret('stringData:\n  pin: ${X}')}`)
  const [web, keys] = await project.load(withX('7'))
  expect(web.object.metadata).toEqual({ name: '7', labels: { pr: '7' } })
  expect(dig(web.object, 'spec', 'template', 'spec', 'containers')).toEqual([
    { name: 'app', image: '7', args: ['7'], env: [{ name: 'A', value: '7' }] },
  ])
  expect(keys.object.stringData).toEqual({ pin: '7' })
  expect([web.variableFields, keys.variableFields]).toEqual([[], []])
})

test("quotes count in a List, and in Kustomize's input", async () => {
  const written = widget('a: ${X}\n  b: "${X}"')
  const project = workspace({
    'app.yaml': `kind: List\nitems:\n-\n${written.replace(/^/gm, '  ')}`,
    'bin/kustomize': '#!/bin/sh\nexec /bin/cat built.yaml',
    'built.yaml': written.replaceAll('"', ''),
    'app/kustomization.yaml': 'resources: [widget.yaml]',
    'app/widget.yaml': written,
  })
  project.context.host.env.PATH = join(project.cwd, 'bin')
  for (const entry of ['app.yaml', 'app']) {
    const [object] = await project.objects({ ...withX('7'), manifests: [entry] })
    expect(object.spec).toEqual({ a: 7, b: '7' })
  }
})

test('a name alone is read from the environment, and a later entry wins', async () => {
  const project = workspace(widget('a: ${X}'), { env: { X: 'one\ntwo' } })
  const [object] = await project.objects({ vars: [{ name: 'X', value: 'a' }, { name: 'X' }] })
  expect(object.spec).toEqual({ a: 'one\ntwo' })
})

test('each name that is unset or empty in the environment is an error', async () => {
  const vars = ['X', 'Y', 'constructor'].map((name) => ({ name }))
  const problems = await workspace(widget('a: ${X}'), { env: { Y: '' } }).problems({ vars })
  expect(problems.map(({ reason, message }) => `${reason} ${message}`)).toEqual([
    'InvalidInput vars: X is not set in the environment',
    'InvalidInput vars: Y is empty in the environment',
    'InvalidInput vars: constructor is not set in the environment',
  ])
})

test('a name that no value uses is a warning', async () => {
  const project = workspace(widget('${X}: a'))
  const [object] = await project.objects(withX('b'))
  expect(object.spec).toEqual({ '${X}': 'a' })
  expect(project.warnings).toMatchObject([{ message: 'vars: no value in the manifests uses X' }])
})

test('only a value that lands in a Secret is redacted, also by itself', async () => {
  const project = workspace(`${secret('stringData:\n  a: one ${X} two')}---\n${widget('a: ${Y}')}`)
  await project.load({ vars: [...withX('correct-horse').vars, { name: 'Y', value: 'shop.test' }] })
  expect(project.context.reporter.redactor.redactText('correct-horse at shop.test')).toBe(
    '*** at shop.test',
  )
})

test('values that add up to more than the size limit are refused', async () => {
  const project = workspace(widget(`a: ${'${X}'.repeat(10_000)}`))
  expect(await project.problems(withX('a'.repeat(100_000)))).toMatchObject([
    { message: 'the manifests exceed the limit of 64 MiB' },
  ])
})

test('a placeholder inside brackets is told to be quoted', async () => {
  expect(await workspace(widget('a: {port: ${X}}')).problems(withX('1'))).toMatchObject([
    { at: 'app.yaml:5', next: expect.stringContaining('quote it') },
  ])
})

test.each([
  [secret('stringData:\n  a: ${DB}'), 5, 'add its name to vars'],
  [secret(`data:\n  a: ${btoa('${DB}')}`), 5, 'vars cannot fill base64'],
  [deployment('image: web:${TAG}'), 9, 'add TAG to vars'],
  [widget('rules:\n  - host: ${PR}.shop.test'), 6, 'add PR to vars'],
  [widget('hostnames:\n  - ${HOST}'), 6, 'add HOST to vars'],
])('a placeholder that is left in %j is a warning', async (text, line, next) => {
  const project = workspace(text)
  await project.load()
  expect(project.warnings).toMatchObject([
    { position: { line }, next: expect.stringContaining(next) },
  ])
  expect(JSON.stringify(project.warnings)).not.toContain('DB')
})

test('a placeholder in a script, or in an image that is replaced, is no warning', async () => {
  const script = secret('stringData:\n  run: echo ${HOME}')
  const project = workspace(`${deployment('image: web:${TAG}\nargs: ["${HOME}"]')}---\n${script}`)
  await project.load({ images: ['web:2'] })
  expect(project.warnings).toEqual([])
})
