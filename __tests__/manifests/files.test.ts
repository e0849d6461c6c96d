import { mkdirSync, symlinkSync } from 'node:fs'
import { join } from 'node:path'
import { expect, test } from '@jest/globals'
import { readFiles } from '../../src/manifests/files/read.js'
import { loadManifests } from '../../src/manifests/load.js'
import { positionOf } from '../../src/manifests/position.js'
import { objectHeader, workspace } from './workspace.js'

const files = {
  'k8s/b.yml': objectHeader('b'),
  'k8s/a/app.yaml': objectHeader('a'),
  'k8s/c/app.yaml': objectHeader('c'),
  'k8s/README.md': objectHeader('readme'),
  'k8s/.git/x.yaml': objectHeader('hidden'),
  'k8s/values.yaml': 'replicas: 1',
  'k8s/tsconfig.json': '{ /* not JSON: [ */',
  'odd [1].txt': objectHeader('odd'),
}

test.each([
  [['k8s/'], ['a', 'b', 'c']],
  [['k8s/**'], ['a', 'b', 'c']],
  [['k8s/*/app.yaml'], ['a', 'c']],
  [['k8s/{a,c}'], ['a', 'c']],
  [
    ['k8s/c/app.yaml', 'k8s'],
    ['c', 'a', 'b'],
  ],
  [['k8s', '!k8s/a', '!**/*.yml'], ['c']],
  [['odd [1].txt'], ['odd']],
])('the entries %j load the objects %j', async (entries, names) => {
  expect(await workspace(files).names(...entries)).toEqual(names)
})

test('a glob that starts above the working folder matches inside it too', async () => {
  const project = workspace(files)
  project.context.host.cwd = join(project.cwd, 'k8s/a')
  expect(await project.names('../*/app.yaml')).toEqual(['a', 'c'])
  expect(await project.names(join(project.cwd, '**/app.yaml'))).toEqual(['a', 'c'])
})

test('reports the files that were skipped', async () => {
  const project = workspace(files)
  await project.names('k8s')
  expect(project.notices).toMatchObject([{ detail: 'k8s/tsconfig.json, k8s/values.yaml' }])
})

test.each([
  ['nothing', ''],
  ['comments', '# rendered by a script\n---\n'],
  ['an error page', '<html><body>502 Bad Gateway</body></html>'],
  ['an error that is valid YAML', '404: Not Found'],
  ['an empty List', 'apiVersion: v1\nkind: List\nitems: []'],
  ['bytes that are not text', Buffer.from([0x1f, 0x8b, 0xff, 0])],
])('a file that holds %s is a skipped input', async (_, content) => {
  const project = workspace({ 'k8s/a.yaml': objectHeader(), 'k8s/web.yaml': content })
  for (const entry of ['k8s', 'k8s/*.yaml']) {
    expect(await project.loadAll({ manifests: [entry] })).toMatchObject({
      manifests: [{ input: 'k8s/a.yaml' }],
      skippedInputs: ['k8s/web.yaml'],
    })
  }
})

test.each([
  [['k8s'], ['k8s/empty', 'k8s/link']],
  [['k8s/*/*.yaml'], ['k8s/empty', 'k8s/link']],
  [['k8s/**'], ['k8s/empty', 'k8s/link']],
  [['k8s', '!k8s/link', '!k8s/empty'], []],
  [['other/*.yaml'], ['other/link.yaml']],
])('in %j, the broken links and empty folders are %j', async (manifests, skipped) => {
  const project = workspace({ 'k8s/a/a.yaml': objectHeader(), 'other/a.yaml': objectHeader() })
  mkdirSync(join(project.cwd, 'k8s/empty'))
  for (const link of ['k8s/link', 'other/link.yaml']) symlinkSync('gone', join(project.cwd, link))
  expect((await project.loadAll({ manifests })).skippedInputs.sort()).toEqual(skipped)
})

test.each([
  'apiVersion: v1\nkind: [',
  'apiVersion:v1',
  'Kind: Pod\napiversion: v1\nmetadata: {name: a}',
])('never skips the broken manifest %j', async (text) => {
  const project = workspace({ ...files, 'k8s/d.yaml': text })
  expect(await project.problems({ manifests: ['k8s'] })).toMatchObject([
    { reason: 'InvalidManifest', at: expect.stringContaining('k8s/d.yaml:') },
  ])
})

test('follows symbolic links without looping, and rejects a broken link', async () => {
  const project = workspace({ 'k8s/a.yaml': objectHeader('a'), 'common/b.yaml': objectHeader('b') })
  symlinkSync('../common', join(project.cwd, 'k8s/common'))
  symlinkSync('.', join(project.cwd, 'k8s/self'))
  expect(await project.names('k8s')).toEqual(['a', 'b'])
  symlinkSync('gone', join(project.cwd, 'k8s/c.yaml'))
  expect(await project.problems({ manifests: ['k8s'] })).toMatchObject([
    { reason: 'InvalidInput', at: 'k8s/c.yaml' },
  ])
})

test.each([
  ['k8s/*.yamel', 'matches no file', 'check the path'],
  ['k8s/b.yaml', 'matches no file', 'did you mean "k8s/b.yml"'],
  ['k8s/a, k8s/c', 'matches no file', 'one path per line'],
  ['https://example.com/a.yaml', 'matches no file', 'download it'],
  ['empty.yaml', 'contains no objects', 'the step which writes it'],
  ['kust', 'contains a kustomization', 'such as "kust/prod"'],
  ['kust/**/*.yaml', 'contains a kustomization', 'such as "kust/prod"'],
  ['chart', 'contains a Helm chart', 'pass "chart" as chart'],
  ['-', 'means standard input', 'give a file path'],
])('rejects the entry %s', async (entry, message, next) => {
  const project = workspace({
    ...files,
    'empty.yaml': '# nothing\n---\n',
    'kust/prod/kustomization.yaml': '',
    'chart/Chart.yaml': 'apiVersion: v2',
    'chart/templates/a.yaml': '',
  })
  expect(await project.problems({ manifests: ['k8s/a', entry] })).toMatchObject([
    {
      reason: 'InvalidInput',
      message: expect.stringContaining(`"${entry}" ${message}`),
      next: expect.stringContaining(next),
    },
  ])
})

test('suggests actions/checkout when the workspace is empty', async () => {
  const project = workspace({}, { env: { GITHUB_ACTIONS: 'true' } })
  expect(await project.problems()).toMatchObject([{ next: expect.stringContaining('checkout') }])
})

test('reads standard input, and stops waiting for it when aborted', async () => {
  const piped = workspace({}, { stdin: async () => Buffer.from(`\n${objectHeader()}`) })
  const [manifest] = await piped.load({ manifests: ['-'] })
  expect(positionOf(manifest)).toEqual({ file: '-', line: 2 })

  const neverEnding = workspace({}, { stdin: () => new Promise(() => {}) })
  const loading = neverEnding.load({ manifests: ['-'] })
  neverEnding.abort.abort(new Error('cancelled'))
  await expect(loading).rejects.toThrow('cancelled')
})

test('a chart that renders only a test is named as having no objects', async () => {
  const hook = '{name: a, annotations: {helm.sh/hook: test}}'
  const { context } = workspace(`{apiVersion: v1, kind: Pod, metadata: ${hook}}`)
  const { files } = await readFiles(['app.yaml'], context)
  const request = { manifests: [], vars: [], images: [], keepImages: false, imagePullSecrets: [] }

  await expect(loadManifests(request, context, { ...files[0], entry: 'shop' })).rejects.toThrow(
    'chart: "shop" renders no objects',
  )
})
