import { gzipSync } from 'node:zlib'
import { expect, test } from '@jest/globals'
import type { LiveObject } from '../../src/model/object.js'
import { decodeHelmRevision, isInProgress, toHelmHistory } from '../../src/release/helm-history.js'
import { type HelmImport, withHelmImport } from '../../src/release/helm-import.js'
import { rollbackTarget } from '../../src/release/history.js'
import { EMPTY_RECORD } from '../../src/release/record.js'
import { liveObject } from '../support/objects.js'

/** Starts at revision 9, and is listed in the order of names, as the API server does. */
function secretsOf(statuses: string): LiveObject[] {
  return statuses
    .split(' ')
    .map((status, index) =>
      liveObject(`Secret/v${index + 9}`, {
        metadata: { labels: { status, version: `${index + 9}` } },
      }),
    )
    .sort((a, b) => a.metadata.name.localeCompare(b.metadata.name))
}

test.each<[string, number | undefined, boolean]>([
  ['superseded deployed', 10, false],
  ['deployed failed failed', 9, false],
  ['superseded superseded failed', 10, false],
  ['failed', undefined, false],
  ['superseded uninstalled failed', undefined, false],
  ['pending-install', undefined, true],
  ['deployed pending-upgrade', 9, true],
  ['deployed failed pending-rollback', 9, true],
  ['deployed pending-upgrade deployed', 11, false],
  ['superseded uninstalling', 9, true],
])("Helm's deployed revision after %s is %s", (statuses, deployed, inProgress) => {
  const history = toHelmHistory('shop', 'shop', secretsOf(statuses))

  expect(history?.deployed?.number).toBe(deployed)
  expect(history && isInProgress(history.latest)).toBe(inProgress)
})

test('a release that was uninstalled with its history kept is not live', () => {
  expect(toHelmHistory('shop', 'shop', secretsOf('superseded uninstalled'))).toBeUndefined()
})

function decode(stored: Buffer): ReturnType<typeof decodeHelmRevision> {
  const data = { release: btoa(stored.toString('base64')) }
  return decodeHelmRevision({
    number: 3,
    status: 'deployed',
    secret: liveObject('Secret', { data }),
  })
}
const encode = (release: object): Buffer => gzipSync(JSON.stringify(release))
const yamlOf = (name: string): string => `{apiVersion: v1, kind: Secret, metadata: {name: ${name}}}`

test("a revision's objects include those in lists, and not its empty documents", () => {
  const manifest = `---\n# Source: a\n---\n${yamlOf('a')}\n---\n{kind: List, items: [${yamlOf('b')}]}`

  const { objects, hooks } = decode(encode({ manifest, hooks: [{ manifest: yamlOf('c') }] }))

  expect(objects.map(({ metadata }) => metadata.name)).toEqual(['a', 'b'])
  expect(hooks.map(({ metadata }) => metadata.name)).toEqual(['c'])
})

test('a key with no value is an empty string, as it was when Helm applied it', () => {
  const manifest = `{apiVersion: v1, kind: Secret, metadata: {name: a}, data: {token: }, stringData: {password: }}`

  const { objects } = decode(encode({ manifest }))

  expect(objects).toMatchObject([{ data: { token: '' }, stringData: { password: '' } }])
})

test.each([
  ['is cut short', encode({ manifest: yamlOf('a') }).subarray(0, 20)],
  ['is not JSON', gzipSync('hunter2')],
  ['is not YAML', encode({ manifest: 'password: "hunter2' })],
])('a revision that %s is refused without quoting it', (_, stored) => {
  expect(() => decode(stored)).toThrow(
    /^(?!.*hunter2).*revision 3 of the Helm release cannot be read/s,
  )
})

const WEB = { apiVersion: 'apps/v1', kind: 'Deployment', namespace: 'shop', name: 'web' }
const entry = { number: 1, id: '1-a', parts: 1, digest: 'helm:a', time: '', helmRevision: 7 }
const IMPORT: HelmImport = { members: [WEB], revision: { entry, objects: [] }, hasFailed: false }

test('an import can be repeated, because the response to its write may be lost', () => {
  const once = withHelmImport(EMPTY_RECORD, IMPORT)

  expect(once).toMatchObject({ live: 1, members: [{ name: 'web', isFromHelm: true }] })
  expect(withHelmImport(once, IMPORT)).toEqual(once)
})

test("after Helm's failed upgrade, its deployed revision is the one to roll back to", () => {
  const record = withHelmImport(EMPTY_RECORD, { ...IMPORT, hasFailed: true })

  expect(rollbackTarget(record).helmRevision).toBe(7)
})
