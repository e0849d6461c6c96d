import { expect, test } from '@jest/globals'
import fc from 'fast-check'
import { hasConfigChanged } from '../../../src/manifests/chart/random/config-changes.js'
import { findRandomFields } from '../../../src/manifests/chart/random/fields.js'
import { keepLiveValues, withLiveTexts } from '../../../src/manifests/chart/random/keep.js'
import type { KubeObject } from '../../../src/model/object.js'

type Texts = Record<string, string>

const object = (kind: string, fields: object): KubeObject => ({
  apiVersion: kind === 'Deployment' ? 'apps/v1' : 'v1',
  kind,
  metadata: { name: 'a' },
  ...fields,
})
const secret = (texts: Texts) =>
  object('Secret', {
    data: Object.fromEntries(Object.entries(texts).map(([key, text]) => [key, btoa(text)])),
  })
const deployment = (annotations: Texts, env: object[] = []) =>
  object('Deployment', {
    spec: { template: { metadata: { annotations }, spec: { containers: [{ name: 'a', env }] } } },
  })

/** `render` is a chart, as a function of the value that it generates. */
function keep(
  render: (generated: string) => KubeObject[],
  live: KubeObject[],
  [first, second] = ['FirstRandom1', 'OtherRandom2'],
) {
  const objects = render(first)
  const fields = findRandomFields(objects, render(second))
  const liveOf = ({ kind }: KubeObject) => live.find((each) => each.kind === kind)
  const kept = keepLiveValues(withLiveTexts(fields, liveOf), new Date(0))
  const warnings = kept.notes.filter(({ level }) => level === 'warning')
  return { ...kept, objects, warnings: warnings.map(({ message }) => message) }
}

const LIVE = 'LivePassword'

test.each<[string, (generated: string) => Texts, Texts, Texts]>([
  ['a whole key', (p) => ({ a: p, b: 'new' }), { a: 'x', b: 'old' }, { a: 'x', b: 'new' }],
  ['a binary key', (p) => ({ a: `${p}==` }), { a: '\xff\x00\n' }, { a: '\xff\x00\n' }],
  ['a key that is new', (p) => ({ a: p }), {}, { a: 'FirstRandom1' }],
  ['a key that is empty', (p) => ({ a: p }), { a: '' }, { a: 'FirstRandom1' }],
  ['keys that differ only live', (p) => ({ a: p, b: p }), { a: 'x', b: 'y' }, { a: 'x', b: 'y' }],
  [
    'a URL',
    (p) => ({ a: `db://u:${p}@new` }),
    { a: `db://u:${LIVE}@old` },
    { a: `db://u:${LIVE}@new` },
  ],
  [
    'a file with a new line',
    (p) => ({ a: `debug: true\nkey: ${p}\n` }),
    { a: `key: ${LIVE}\n` },
    { a: `debug: true\nkey: ${LIVE}\n` },
  ],
  [
    'a label that is repeated',
    (p) => ({ a: `key: fixed\nkey: ${p}\nport: 2` }),
    { a: `key: fixed\nkey: ${LIVE}\nport: 1` },
    { a: `key: fixed\nkey: ${LIVE}\nport: 2` },
  ],
  [
    'a change between two random parts',
    (p) => ({ a: `{"one":"${p}","host":"new","two":"${p}"}` }),
    { a: `{"one":"${LIVE}","host":"old","two":"LiveToken123"}` },
    { a: `{"one":"${LIVE}","host":"new","two":"LiveToken123"}` },
  ],
  [
    'a password of another length, which another key has',
    (p) => ({ a: `db://u:${p}@new`, b: p }),
    { a: 'db://u:$&@old', b: '$&' },
    { a: 'db://u:$&@new', b: '$&' },
  ],
  [
    'a new key with a password that a live key has',
    (p) => ({ a: `db://u:${p}@host`, b: p }),
    { a: `db://u:${LIVE}@host` },
    { a: `db://u:${LIVE}@host`, b: LIVE },
  ],
])('%s', (_, render, live, expected) => {
  const { objects, warnings } = keep((generated) => [secret(render(generated))], [secret(live)])
  expect(objects).toEqual([secret(expected)])
  expect(warnings).toEqual([])
})

test.each<[(generated: string) => string, string, RegExp]>([
  [(p) => `db://u:${p}@new`, 'db://u:short@old', /a change to a is not deployed/],
  [(p) => `key: ${p}\nkey: added`, `key: ${LIVE}`, /a change to a is not deployed/],
  [(p) => `admin:$2a$10$${p}`, `admin:$2a$10$${LIVE}`, /salted hash/],
])('a key is kept whole, with a warning, if that may hide a change: %#', (render, a, warning) => {
  const { objects, warnings } = keep(
    (generated) => [secret({ a: render(generated) })],
    [secret({ a })],
  )
  expect(objects).toEqual([secret({ a })])
  expect(warnings).toEqual([expect.stringMatching(warning)])
})

test('whatever characters a password has, it is never changed', () => {
  const unit = fc.constantFrom(...'abcdefgh12@:/"\\$&=+- ')
  const password = fc.string({ unit, minLength: 12, maxLength: 12 })
  const url = (host: string, value: string) => secret({ a: `db://u:${value}@${host}/shop` })
  const passwords = fc.uniqueArray(password, { minLength: 3, maxLength: 3 })
  const isKept = ([first = '', second = '', kept = '']: string[]) => {
    const live = url('old', kept)
    const { objects, warnings } = keep((p) => [url('new', p)], [live], [first, second])
    expect(objects).toEqual([warnings.length > 0 ? live : url('new', kept)])
  }
  fc.assert(fc.property(passwords, isKept), { seed: 1, numRuns: 1000 })
})

test('copies of a generated value, and digests of it, match the live value', () => {
  const digest = (text: string) => Buffer.from(text.repeat(2)).toString('hex')
  const chart = (password: string) => [
    object('Secret', { stringData: { password } }),
    object('ConfigMap', { data: { auth: btoa(password), hashed: digest(password) } }),
    deployment({}, [{ name: 'URL', value: `db://u:${password}@host` }]),
  ]
  const [, liveConfigMap] = chart(LIVE)
  expect(keep(chart, [secret({ password: LIVE }), liveConfigMap]).objects).toEqual(chart(LIVE))
})

test('a checksum is told from an annotation that is random on purpose', () => {
  const chart = (p: string) => [
    secret({ a: p }),
    deployment({ 'checksum/secret': p.slice(0, 4), rollme: p.slice(0, 5) }),
  ]
  const keysOf = (fields: { path: readonly unknown[] }[]) => fields.map(({ path }) => path.at(-1))
  const { checksums, others } = keep(chart, [secret({ a: LIVE })])
  expect([keysOf(checksums), keysOf(others)]).toEqual([['checksum/secret'], ['rollme']])
  expect(keep(chart, []).checksums).toEqual([])
})

test.each<[string, Texts | undefined, Texts | undefined, boolean]>([
  ['is as it was', { a: '1' }, { a: '1' }, false],
  ['has a live key from a controller', { a: '1', b: '2' }, { a: '1' }, false],
  ['has no revision yet', { a: '1' }, undefined, false],
  ['is missing', undefined, { a: '1' }, true],
  ['has lost a key', { a: '1', b: '2' }, { a: '1', b: '2' }, true],
  ['was applied by a run that did not complete', { a: '1' }, { a: '0' }, true],
])('a Secret that %s', (_, live, completed, isChanged) => {
  const config = object('Secret', { stringData: { a: '1', empty: null } })
  const versions = { live: live && secret(live), completed: completed && secret(completed) }
  expect(hasConfigChanged(config, versions)).toBe(isChanged)
})
