import { describe, expect, test } from '@jest/globals'
import { gzipSync } from 'node:zlib'
import {
  compareWithFiles,
  findLosses,
  findReleaseLeftovers,
  findWrongEffects,
} from '../../../lab/soak/oracle/cluster.mjs'
import { LOCK, RECORD } from '../../../lab/soak/oracle/objects.mjs'

const messagesOf = (violations: { message: string }[]) => violations.map(({ message }) => message)

function object(kind: string, name: string, fields: object = {}, metadata: object = {}) {
  return { kind, metadata: { name, uid: name, ...metadata }, ...fields }
}

function deployment(id: string, { name = 'web', availableReplicas = 1 } = {}) {
  const template = { spec: { containers: [{ image: `app:${id}` }] } }
  const status = { replicas: 1, updatedReplicas: 1, availableReplicas }
  return object('Deployment', name, { spec: { replicas: 1, template }, status })
}

const claim = (uid = 'first') => object('PersistentVolumeClaim', 'data', {}, { uid })
const token = (value: string) => object('Secret', 'generated', { data: { token: value } })
const service = (selector: object = {}) => object('Service', 'web', { spec: { selector } })
const job = (name: string) => object('Job', `migrate-${name}`)
const EXTRA = object('ConfigMap', 'extra')

test.each([
  [[claim(), token('a')], []],
  [[token('a')], ['PersistentVolumeClaim data was deleted or recreated']],
  [[claim('second'), token('a')], ['PersistentVolumeClaim data was deleted or recreated']],
  [[claim(), token('b')], ['the generated token was replaced']],
])('lost data, case %#', (after, messages) => {
  expect(messagesOf(findLosses([claim(), token('a')], after))).toEqual(messages)
})

describe('the comparison with the files', () => {
  const files = [deployment('v1'), service()]
  const canary = (availableReplicas: number) =>
    deployment('v2', { name: 'web-canary-1a', availableReplicas })
  const compare = (state: string, live: object[]) =>
    messagesOf(compareWithFiles({ state, candidate: { id: 'v2' } }, live, files))

  test.each([
    ['settled', [...files, claim(), job('a')]],
    ['unfinished', [...files, EXTRA]],
    ['paused', [deployment('v1'), service({ track: 'stable' }), canary(1)]],
  ])('accepts what a release that is %s may hold', (state, live) => {
    expect(compare(state, live)).toEqual([])
  })

  test.each([
    ['settled', 'Service web is missing', [deployment('v1')]],
    ['settled', 'app:v2', [deployment('v2'), service()]],
    ['settled', 'has not finished', [deployment('v1', { availableReplicas: 0 }), service()]],
    ['settled', 'ConfigMap extra is left over', [...files, EXTRA]],
    ['unfinished', 'web-canary-1a is left over', [...files, canary(1)]],
    ['unfinished', 'selector.track', [deployment('v1'), service({ track: 'stable' })]],
    ['paused', 'no available pod', [...files, canary(0)]],
  ])('in a release that is %s, finds "%s"', (state, message, live) => {
    expect(compare(state, live)).toEqual([expect.stringContaining(message)])
  })
})

describe("leftovers of the release's own Secrets", () => {
  const stored = gzipSync(JSON.stringify({ revisions: [{ id: '1-a' }] })).toString('base64')
  const record = object('Secret', RECORD, { data: { record: stored } })
  const lock = object('Secret', LOCK)
  const part = (id: string) =>
    object('Secret', `${RECORD}.${id}.0`, {}, { labels: { 'kube-rollout/revision': id } })
  const unreachable = { outputs: { 'failure-reason': 'ClusterUnreachable' } }
  const cancelled = { interruptedBy: 'cancel', interruptedWrite: 'PATCH web', faults: [] }

  test.each([
    { name: 'a part of a revision', secret: part('1-a'), count: 0 },
    { name: 'an orphan', secret: part('2-b'), count: 1 },
    { name: 'an orphan after a kill', secret: part('2-b'), mayHaveOrphans: true, count: 0 },
    { name: 'a lock', secret: lock, count: 1 },
    { name: 'a lock after a cancel', secret: lock, run: cancelled, count: 1 },
    { name: 'a lock after no response', secret: lock, run: unreachable, count: 0 },
    { name: 'a lock after a kill', secret: lock, run: { interruptedBy: 'kill' }, count: 0 },
  ])('$name counts as $count', ({ secret, mayHaveOrphans, run = {}, count }) => {
    expect(findReleaseLeftovers({ mayHaveOrphans }, [record, secret], [run])).toHaveLength(count)
  })
})

test.each([
  [{ migrations: 1, replacesPods: true }, [deployment('v2'), job('a'), job('b')], []],
  [{ migrations: 1 }, [job('b'), job('c')], ['2 migrations were started']],
  [{ migrations: 1 }, [job('a')], ['0 migrations were started']],
  [{ replacesPods: false }, [deployment('v2')], ['the pods were replaced']],
  [{ replacesPods: true }, [deployment('v1')], ['the pods were not replaced']],
  [
    { prunesMigrations: true },
    [claim(), job('a'), job('b')],
    ['an earlier migration is left over'],
  ],
  [{ prunesMigrations: true }, [job('b')], ['PersistentVolumeClaim data is missing']],
])('the effects of %j, case %#', (outcome, after, messages) => {
  const history = { running: { hasVolume: true } }
  const violations = findWrongEffects({ ...outcome, history }, [deployment('v1'), job('a')], after)

  expect(messagesOf(violations)).toEqual(messages)
})
