import { expect, test } from '@jest/globals'
import fc from 'fast-check'
import { dump } from 'js-yaml'
import { manifestOf } from '../../src/manifests/directives.js'
import { positionOf } from '../../src/manifests/position.js'
import { copiesOf, objectHeader, workspace } from './workspace.js'

const LIST = `# comment
---
kind: List
items:
  - &first
    apiVersion: v1
    kind: Pod
    metadata: {name: a,
      labels: &labels {app: web}}
    spec:
      containers:
        -
        - name: app
          script: |
            one
            two
          image:
            web:1
  - <<: *first
    metadata:
      name: b
      labels: *labels
`

test.each([
  [0, [], 5],
  [0, ['metadata', 'labels', 'app'], 9],
  [0, ['spec', 'containers', 1], 13],
  [0, ['spec', 'containers', 1, 'image'], 17],
  [0, ['spec', 'containers', 1, 'missing', 'deeper'], 13],
  [0, ['spec', 'containers', 7], 11],
  [1, [], 19],
  [1, ['metadata', 'name'], 21],
  [1, ['metadata', 'labels'], 22],
  [1, ['metadata', 'labels', 'app'], 9],
  [1, ['spec', 'containers', 1, 'script'], 14],
])('item %i has %j on line %i, also in a copy of the manifest', async (index, path, line) => {
  const project = workspace(LIST)
  const manifest = (await project.load({ images: ['web:2'] }))[index]
  for (const each of [manifest, ...copiesOf(manifest)]) {
    expect(each).toEqual(manifest)
    expect(project.at(positionOf(each, path))).toBe(`app.yaml:${line}`)
  }
})

test('does not confuse a key with a built-in property of objects', async () => {
  const [manifest] = await workspace(`${objectHeader()}value:\n  __proto__:\n    a: 1`).load()
  for (const each of [manifest, ...copiesOf(manifest)]) {
    expect(positionOf(each, ['value', '__proto__', 'a']).line).toBe(6)
    expect(positionOf(each, ['value', 'constructor']).line).toBe(4)
  }
})

test("points at the template of Helm's output, also in a copy of the manifest", async () => {
  const project = workspace({
    'app.yaml': `---\n# Source: shop/templates/a.yaml\n${objectHeader()}`,
    'charts/main/Chart.yaml': 'name: shop',
  })
  const [manifest] = await project.load()
  for (const each of [manifest, ...copiesOf(manifest)]) {
    expect(project.at(positionOf(each, ['kind']))).toBe('charts/main/templates/a.yaml')
  }
})

test('an object that was not read from a file has no position', () => {
  const manifest = manifestOf({ apiVersion: 'v1', kind: 'Pod', metadata: { name: 'a' } })
  expect(positionOf(manifest, ['kind'])).toBeUndefined()
})

/** Replaces every leaf with a unique string, and appends the leaf's path to `leafPaths`. */
function labelLeaves(value, path, leafPaths) {
  if (typeof value !== 'object' || value === null) return `leaf-${leafPaths.push(path) - 1}-`
  if (Array.isArray(value)) {
    return value.map((item, index) => labelLeaves(item, [...path, index], leafPaths))
  }
  const fields = Object.values(value).map((item, index) => {
    const key = ['a', '7', 'b.c/d', 'yes', 'e f'][index] ?? `k${index}`
    return [key, labelLeaves(item, [...path, key], leafPaths)]
  })
  return Object.fromEntries(fields)
}

const styles = [
  (value) => dump(value),
  (value) => dump(value, { noArrayIndent: true, indent: 4 }),
  (value) => dump(value, { flowLevel: 2 }),
  (value) => dump(value).replaceAll('\n', '\n\n# note\n'),
  (value) => `${objectHeader('first')}---\n${dump(value, { forceQuotes: true })}`,
  (value) => JSON.stringify(value, null, '\t'),
  (value) => `${JSON.stringify({ kind: 'List' }, null, 1)}\n${JSON.stringify(value, null, 2)}`,
  (value) => dump({ kind: 'List', items: [value] }),
]
const encodings = [
  (text) => text,
  (text) => `\uFEFF${text.replaceAll('\n', '\r\n')}`,
  (text) => Buffer.from(`\uFEFF${text.replaceAll('\n', '\r\n')}`, 'utf16le'),
]

test('every field is found on its own line, in any style and encoding', async () => {
  const shapes = fc.array(fc.jsonValue({ maxDepth: 4 }), { minLength: 1, maxLength: 4 })
  const property = fc.asyncProperty(
    shapes,
    fc.constantFrom(...styles),
    fc.constantFrom(...encodings),
    async (shape, style, encode) => {
      const leafPaths = []
      const spec = labelLeaves(shape, ['spec'], leafPaths)
      const object = { apiVersion: 'v1', kind: 'Widget', metadata: { name: 'a' }, spec }
      const text = style(object)
      const manifest = (await workspace({ 'app.yaml': encode(text) }).load()).at(-1)
      expect(manifest.object).toEqual(object)
      const lines = text.split('\n')
      expect(leafPaths.map((path) => positionOf(manifest, path).line)).toEqual(
        leafPaths.map((_, leaf) => lines.findIndex((line) => line.includes(`leaf-${leaf}-`)) + 1),
      )
    },
  )
  await fc.assert(property, { seed: 1, numRuns: 100 })
})
