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
