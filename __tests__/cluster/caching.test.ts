import { Agent, createServer } from 'node:http'
import { afterEach, expect, test } from '@jest/globals'
import { serve } from '../../lab/serve.mjs'
import { Api } from '../../src/cluster/api.js'
import { createBatchReader } from '../../src/cluster/batch-reader.js'
import { Client } from '../../src/cluster/client.js'
import type { Connection } from '../../src/cluster/connection.js'
import { Discovery } from '../../src/cluster/discovery.js'
import { DEPLOYMENTS } from '../../src/cluster/resource.js'
import { EventStream } from '../../src/events/event-stream.js'
import { FakeClock } from '../support/fake-clock.js'

const cleanups: (() => void)[] = []
afterEach(() => cleanups.splice(0).forEach((cleanup) => cleanup()))

/** Starts a server that responds to every request with `body`, and records the URLs. */
async function setUp(body: object) {
  const urls: (string | undefined)[] = []
  const server = createServer((request, response) => {
    urls.push(request.url)
    response.end(JSON.stringify(body))
  })
  const { port, close } = await serve(server)
  cleanups.push(close)
  const connection: Connection = {
    server: new URL(`http://127.0.0.1:${port}`),
    context: 'test',
    getAccess: async () => ({ agent: new Agent(), headers: {} }),
    invalidate: () => {},
    close,
  }
  const clock = new FakeClock()
  const { reporter } = new EventStream(clock)
  const policy = { maxRetries: 0, retryBaseDelay: 100, retryMaxDelay: 1000, retryTimeout: 1000 }
  const client = new Client(connection, { policy, clock, reporter, random: () => 0 })
  return { api: new Api(client, new AbortController().signal), urls }
}

test('discovery requests each API version once, even for concurrent lookups', async () => {
  const { api, urls } = await setUp({ resources: [{ name: 'widgets', kind: 'Widget' }] })
  const discovery = new Discovery(api)

  const found = await Promise.all([
    discovery.find('lab.test/v1', 'Widget'),
    discovery.find('lab.test/v1', 'Gadget'),
    discovery.find('lab.test/v2', 'Widget'),
  ])

  expect(found.map((resource) => resource?.plural)).toEqual(['widgets', undefined, 'widgets'])
  expect(urls.sort()).toEqual(['/apis/lab.test/v1', '/apis/lab.test/v2'])
})

test('the batch reader lists each kind once per namespace', async () => {
  const { api, urls } = await setUp({ metadata: {}, items: [{ metadata: { name: 'a' } }] })
  const refs = ['blog', 'shop'].flatMap((namespace) =>
    ['a', 'b', 'c', 'd'].map((name) => ({ resource: DEPLOYMENTS, namespace, name })),
  )

  const objects = await Promise.all(refs.map(createBatchReader(api, refs)))

  expect(objects.flatMap((object) => object?.metadata.name ?? [])).toEqual(['a', 'a'])
  expect(urls.sort()).toEqual([
    '/apis/apps/v1/namespaces/blog/deployments?limit=8',
    '/apis/apps/v1/namespaces/shop/deployments?limit=8',
  ])
})
