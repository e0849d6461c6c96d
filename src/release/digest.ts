import { createHash } from 'node:crypto'
import { makeRoomFor } from '../model/garbage.js'
import { isMap } from '../model/json.js'
import type { KubeObject } from '../model/object.js'

/**
 * Identifies the content of a revision, regardless of generated names and of the order of objects
 * and keys. Release records store these digests, so the way they are computed must not change.
 */
export function revisionDigest(objects: readonly KubeObject[]): string {
  const texts = objects.map((object) => {
    const text = JSON.stringify(withoutGeneratedName(object), sortKeys)
    makeRoomFor(text.length)
    return text
  })
  const hash = createHash('sha256')
  // The texts are not joined, because they can be megabytes long.
  for (const [index, text] of texts.sort().entries()) {
    hash.update(index > 0 ? '\n' : '').update(text)
  }
  return hash.digest('hex')
}

function withoutGeneratedName(object: KubeObject): KubeObject {
  const { metadata } = object
  return metadata.generateName ? { ...object, metadata: { ...metadata, name: '' } } : object
}

function sortKeys(_key: string, value: unknown): unknown {
  if (!isMap(value)) return value
  return Object.fromEntries(Object.entries(value).sort(([a], [b]) => (a < b ? -1 : 1)))
}
