import { createHash } from 'node:crypto'
import { gunzipSync } from 'node:zlib'
import { expect, test } from '@jest/globals'
import { encodeObjects } from '../../src/release/record.js'

test('a revision with large Secrets is stored whole, and its other objects are still compressed', async () => {
  const objects = ['a', 'b', 'c'].flatMap((name) => {
    const store = createHash('shake256', { outputLength: 300_000 }).update(name).digest('base64')
    return [
      { apiVersion: 'v1', kind: 'Secret', metadata: { name }, data: { store } },
      { apiVersion: 'v1', kind: 'ConfigMap', metadata: { name }, data: { a: 'é-'.repeat(99_000) } },
    ]
  })

  const bytes = await encodeObjects(objects)

  expect(gunzipSync(bytes).toString()).toBe(JSON.stringify({ version: 1, objects }))
  expect(bytes.length).toBeLessThan(950_000)
})

test('a revision that is mostly large Secrets is stored whole, without a search for repeats', async () => {
  const block = createHash('shake256', { outputLength: 3000 }).digest('base64')
  const objects = [
    { apiVersion: 'v1', kind: 'ConfigMap', metadata: { name: 'a' }, data: { a: 'é' } },
    { apiVersion: 'v1', kind: 'Secret', metadata: { name: 'a' }, data: { a: block.repeat(100) } },
  ]

  const bytes = await encodeObjects(objects)

  expect(gunzipSync(bytes).toString()).toBe(JSON.stringify({ version: 1, objects }))
  // A search would have reduced the hundred blocks to little more than one.
  expect(bytes.length).toBeGreaterThan(250_000)
})
