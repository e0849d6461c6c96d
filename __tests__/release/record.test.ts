import { readFileSync } from 'node:fs'
import { gunzipSync, gzipSync } from 'node:zlib'
import { expect, test } from '@jest/globals'
import { revisionDigest } from '../../src/release/digest.js'
import { withLiveRevision, withMembers } from '../../src/release/history.js'
import {
  encodeObjects,
  encodeRecord,
  decodeObjects,
  decodeRecord,
} from '../../src/release/record.js'
import type { KubeObject } from '../../src/model/object.js'

// Users' clusters hold records like this one. Never change the sample: add one for each new format.
const sample = JSON.parse(readFileSync(new URL('samples/release-v1.json', import.meta.url), 'utf8'))

function storedValue(suffix: string, key: string) {
  const name = `kube-rollout.shop${suffix}`
  const secret = sample.items.find(({ metadata }: KubeObject) => metadata.name === name)
  return Buffer.from(secret.data[key], 'base64')
}

const record = decodeRecord(storedValue('', 'record'), 'the sample')
const first = record.revisions[0]!
const part = storedValue(`.${first.id}.0`, 'part')
const gzipJson = (content: unknown) => gzipSync(JSON.stringify(content))

test('a record in format 1 can be read', () => {
  const member = { apiVersion: 'v1', namespace: 'default', name: 'sample', uid: expect.any(String) }
  const revision = (number: number, id: string) => ({
    number,
    id,
    parts: 1,
    digest: expect.stringMatching(/^[\da-f]{64}$/),
    time: expect.stringMatching(/^\d{4}-\d\d-\d\dT[\d:.]+Z$/),
    commit: String(number).repeat(40),
  })
  expect(record).toEqual({
    version: 1,
    members: [
      { ...member, kind: 'ConfigMap' },
      { ...member, kind: 'Secret' },
    ],
    revisions: [revision(1, '1-5341f74f'), revision(2, '2-6093d1e5')],
    live: 2,
  })
})

test('a revision in format 1 can be read, and its digest is still the same', () => {
  const objects = decodeObjects(part, first)
  const common = { apiVersion: 'v1', metadata: { name: 'sample', namespace: 'default' } }
  expect(objects).toEqual([
    { ...common, kind: 'ConfigMap', data: { colour: 'blue' } },
    { ...common, kind: 'Secret', data: { key: btoa('not-a-secret') } },
  ])
  expect(revisionDigest(objects)).toBe(first.digest)
})

test('hooks are stored where a version that would apply them as members does not look', async () => {
  const members = decodeObjects(part, first)
  const metadata = { name: 'backup', annotations: { 'helm.sh/hook': 'pre-delete' } }
  const hook = { apiVersion: 'v1', kind: 'Pod', metadata }
  const bytes = await encodeObjects([hook, ...members])
  expect(JSON.parse(gunzipSync(bytes).toString())).toEqual({
    version: 1,
    objects: members,
    hooks: [hook],
  })
  expect(decodeObjects(bytes, first)).toEqual([...members, hook])
})

test('fields that a later version adds are kept', () => {
  const later = { ...record, note: 1, revisions: [{ ...first, note: 2 }] }
  const read = decodeRecord(gzipJson(later), '')
  const written = encodeRecord(withLiveRevision(withMembers(read, []), read.revisions[0]!))
  expect(decodeRecord(written, '')).toEqual({ ...later, live: 1 })
})

test('a newer format is rejected with an error that says so', () => {
  const newer = gzipJson({ version: 2 })
  expect(() => decodeRecord(newer, 'Secret a/b')).toThrow('Secret a/b has format 2, which is newer')
  expect(() => decodeObjects(newer, first)).toThrow('revision 1 has format 2, which is newer')
})

test.each([
  ['no bytes', Buffer.alloc(0)],
  ['invalid JSON', gzipSync('{"password": hunter2')],
  ['no version', gzipJson({ members: [], revisions: [], objects: [] })],
  ['no lists', gzipJson({ version: 1 })],
  ['empty items', gzipJson({ version: 1, members: [null], revisions: [], objects: [{}] })],
  ['a truncated end', part.subarray(0, -4)],
])('data with %s is reported as damaged, and is not quoted', (_, bytes) => {
  expect(() => decodeRecord(bytes, 'x')).toThrow(/^the release record in x is damaged$/)
  expect(() => decodeObjects(bytes, first)).toThrow(/^revision 1 is damaged: [a-zA-Z ]+$/)
})

const job = (name: string, spec: object): KubeObject => ({
  apiVersion: 'batch/v1',
  kind: 'Job',
  metadata: { name, ...(name.includes('-') && { generateName: 'run-' }) },
  spec,
})

test.each([
  ['the order of objects', [job('a', {}), job('b', {})], [job('b', {}), job('a', {})], true],
  ['the order of keys', [job('a', { x: 1, y: 2 })], [job('a', { y: 2, x: 1 })], true],
  ['a generated name', [job('run-a', {})], [job('run-b', {})], true],
  ['a name', [job('a', {})], [job('b', {})], false],
  ['the order of a list', [job('a', { x: [1, 2] })], [job('a', { x: [2, 1] })], false],
  ['one object', [job('a', {}), job('b', {})], [job('a', {})], false],
])('the digests of two revisions that differ in %s', (_, one, other, same) => {
  expect(revisionDigest(one) === revisionDigest(other)).toBe(same)
})
