import { expect, test } from '@jest/globals'
import { findDriftedField } from '../../src/planner/drift.js'

const metadata = { name: 'web' }
const deploymentWith = (container: object) => ({
  apiVersion: 'apps/v1',
  kind: 'Deployment',
  metadata,
  spec: { template: { spec: { containers: [{ name: 'app', ...container }] } } },
})
const env = (...names: string[]) => ({ env: names.map((name) => ({ name, value: '1' })) })
const limit = (memory: unknown) => ({ resources: { limits: { memory } } })

test.each<[string, object, object, string | undefined]>([
  ["the server's defaults", {}, { imagePullPolicy: 'Always' }, undefined],
  ['empty values', { tty: false, args: [], workingDir: '', env: null }, {}, undefined],
  ['an image, which is compared elsewhere', { image: 'a:1' }, { image: 'a:1@sha256:0' }, undefined],
  ['a list item that someone else added', env('A'), env('B', 'A'), undefined],
  ['a binary quantity in another notation', limit('0.5Gi'), limit('512Mi'), undefined],
  ['a decimal quantity in another notation', limit(0.07), limit('70m'), undefined],
  [
    'an empty string that the server filled in',
    { imagePullPolicy: '' },
    { imagePullPolicy: 'Always' },
    undefined,
  ],
  ['a different quantity', limit('512M'), limit('512Mi'), 'resources.limits.memory'],
  ['a missing item', env('A', 'B'), env('A'), 'env.1'],
  ['a different value', env('A'), { env: [{ name: 'A', value: '2' }] }, 'env.0.value'],
  ['a boolean that is true only in the cluster', { tty: false }, { tty: true }, 'tty'],
  ['more arguments', { args: ['a'] }, { args: ['a', 'b'] }, 'args'],
])('comparing %s', (_name, written, live, field) => {
  expect(findDriftedField(deploymentWith(written), deploymentWith(live))?.slice(5).join('.')).toBe(
    field,
  )
})

test('config is compared by its data', () => {
  const config = (data: object) => ({ apiVersion: 'v1', kind: 'ConfigMap', metadata, data })
  expect(findDriftedField(config({ a: '1' }), config({ a: '1', b: '2' }))).toBeUndefined()
  expect(findDriftedField(config({ image: '1' }), config({ image: '2' }))).toEqual([
    'data',
    'image',
  ])
})
