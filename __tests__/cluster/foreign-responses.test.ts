// Responses that a gateway sends in place of the API server must never be read as the cluster's state.
import { describe, expect, test } from '@jest/globals'
import type { Api } from '../../src/cluster/api.js'
import { createBatchReader } from '../../src/cluster/batch-reader.js'
import { Discovery } from '../../src/cluster/discovery.js'
import { CONFIG_MAPS } from '../../src/cluster/resource.js'
import { type CannedResponse, connectTo } from './canned-server.js'

const ref = { resource: CONFIG_MAPS, namespace: 'shop', name: 'settings' }
const object = { apiVersion: 'v1', kind: 'ConfigMap', metadata: { name: 'settings' } }

const AUDITED = { 'audit-id': '1' }
const FOUND = { headers: AUDITED, body: JSON.stringify(object) }
const GO_NOT_FOUND = { code: 404, body: '404 page not found\n' }

const REQUESTS: Record<string, (api: Api) => Promise<unknown>> = {
  get: (api) => api.get(ref),
  apply: (api) => api.apply(ref, object),
  create: (api) => api.create(ref, object),
  patch: (api) => api.patch(ref, {}),
  delete: (api) => api.delete(ref),
  list: (api) => api.list(ref),
  'batch read': (api) => createBatchReader(api, [ref, ref, ref, ref])(ref),
  'discovery of a version': (api) => new Discovery(api).find('lab.test/v1', 'Widget'),
  'discovery of a group': (api) => new Discovery(api).listGroupResources('lab.test/v1'),
}

describe.each<[string, CannedResponse]>([
  ['an HTML 404', { code: 404, body: '<h1>Not Found</h1>' }],
  ['an empty 404', { code: 404, body: '' }],
  ['a JSON 404 that is no Status', { code: 404, body: '{"message":"Not Found"}' }],
  ["a Go proxy's 404", GO_NOT_FOUND],
  ['an HTML 200', { body: '<h1>Sign in</h1>' }],
  ['truncated JSON', { body: '{"kind":"Conf' }],
  ['null', { body: 'null' }],
  ['an array', { body: '[]' }],
  ['an empty map', { body: '{}' }],
  ['a failed Status with a 200', { body: '{"kind":"Status","metadata":{},"status":"Failure"}' }],
  [
    'lists of the wrong things',
    { body: '{"kind":"List","metadata":{},"items":[null],"resources":[1],"versions":"v1"}' },
  ],
])('%s', (_, response) => {
  test.each(Object.keys(REQUESTS))('is a transient error for: %s', async (name) => {
    const { api } = await connectTo(FOUND, response)
    await api.get(ref)
    await expect(REQUESTS[name](api)).rejects.toMatchObject({ reason: 'RetriesExhausted' })
  })
})

test.each<[string, CannedResponse, CannedResponse]>([
  ['a Status', FOUND, { code: 404, body: '{"kind":"Status"}' }],
  ["the API server's text", FOUND, { ...GO_NOT_FOUND, headers: AUDITED }],
  ['that text behind a gateway that removes headers', { body: FOUND.body }, GO_NOT_FOUND],
])('a 404 with %s means that the object is absent', async (_, first, notFound) => {
  const { api } = await connectTo(first, notFound)
  await api.get(ref)
  expect(await api.get(ref)).toBeUndefined()
})

test('an address that only ever returns 404 is not a cluster', async () => {
  const { api } = await connectTo(GO_NOT_FOUND)
  const unreachable = {
    reason: 'ClusterUnreachable',
    message: 'something other than the API server responded: HTTP 404 404 page not found',
  }
  await expect(api.get(ref)).rejects.toMatchObject(unreachable)
  await expect(api.get(ref)).rejects.toMatchObject(unreachable)
})
