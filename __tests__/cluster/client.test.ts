// The limits in time, which only a fake clock can show quickly. The server never answers by itself.
import { once } from 'node:events'
import { Agent, createServer, type IncomingMessage, type ServerResponse } from 'node:http'
import { afterEach, expect, test } from '@jest/globals'
import { serve } from '../../lab/serve.mjs'
import { until } from '../../lab/until.mjs'
import { Api } from '../../src/cluster/api.js'
import { Client } from '../../src/cluster/client.js'
import { CONFIG_MAPS } from '../../src/cluster/resource.js'
import { watchOnce } from '../../src/cluster/watch.js'
import { Reporter } from '../../src/events/reporter.js'
import { FakeClock } from '../support/fake-clock.js'

const address = { resource: CONFIG_MAPS, namespace: 'shop', name: 'settings' }
const object = { apiVersion: 'v1', kind: 'ConfigMap', metadata: { name: 'settings' } }
const cleanups: (() => void)[] = []
afterEach(() => cleanups.splice(0).forEach((cleanup) => cleanup()))

async function open(maxRetries = 0) {
  const server = createServer()
  const { port, close } = await serve(server)
  cleanups.push(close)
  const access = { agent: new Agent(), headers: {} }
  const connection = {
    server: new URL(`http://127.0.0.1:${port}`),
    context: 'test',
    access: async () => access,
    refused: () => {},
    close,
  }
  const clock = new FakeClock()
  const reporter = new Reporter(clock)
  const policy = { maxRetries, retryBaseDelay: 100, retryMaxDelay: 1000, retryTimeout: 300_000 }
  const interruption = new AbortController()
  const client = new Client(connection, { policy, clock, reporter, random: () => 0 })
  const api = new Api(client, interruption.signal)

  /** Starts some work, and gives the response that its request is waiting for. */
  async function ask<T>(work: () => Promise<T>) {
    const arrival = once(server, 'request') as Promise<[IncomingMessage, ServerResponse]>
    const outcome = work().catch((error) => error)
    return { outcome, response: (await arrival)[1] }
  }
  async function makeContact(headers = {}) {
    const { outcome, response } = await ask(() => api.get(address))
    response.writeHead(200, headers).end('{}')
    await outcome
  }
  return { api, clock, reporter, interruption, ask, makeContact }
}

test('the first try of all is given up after 10 s', async () => {
  const { api, clock, ask } = await open()
  const { outcome } = await ask(() => api.get(address))
  expect(await clock.run(outcome)).toMatchObject({ reason: 'ClusterUnreachable' })
  expect(clock.now()).toBe(10_000)
})

test.each<[string, (response: ServerResponse) => unknown]>([
  ['no answer', () => {}],
  ['a body that never ends', (response) => response.write('{"kind":')],
])('a try with %s is given up after 35 s', async (_name, answer) => {
  const { api, clock, ask, makeContact } = await open()
  await makeContact()
  const { outcome, response } = await ask(() => api.get(address))
  answer(response)
  expect(await clock.run(outcome)).toMatchObject({ message: 'no answer within 35s' })
  expect(clock.now()).toBe(35_000)
})

test('a body that is not JSON is not quoted', async () => {
  const { api, ask } = await open()
  const { outcome, response } = await ask(() => api.get(address))
  response.end('{"password":"hunter2')
  expect(await outcome).toMatchObject({ message: 'the answer is not whole JSON' })
})

test('every retry is logged, and the object gets one warning', async () => {
  const { api, clock, reporter, ask } = await open(2)
  const first = await ask(() => api.get(address))
  let { response } = first
  for (const retries of [1, 2]) {
    response.writeHead(503).end('busy')
    await until(() => reporter.entries.length > retries, { intervalMs: 5 })
    expect(api.client.oldestPendingRequest).toBe(
      'still trying to get ConfigMap shop/settings: HTTP 503 busy',
    )
    response = (await ask(() => clock.advance(100 * retries))).response
  }
  response.end('{}')

  expect(await first.outcome).toEqual({})
  expect(reporter.entries.map(({ level, message }) => `${level}: ${message}`)).toEqual([
    'warning: a request needed retries',
    'info: Attempt 1 to get ConfigMap shop/settings failed, retrying in 100ms: HTTP 503 busy',
    'info: Attempt 2 to get ConfigMap shop/settings failed, retrying in 200ms: HTTP 503 busy',
  ])
})

test('an interruption ends a read at once, and a write after 1 s', async () => {
  const { api, clock, interruption, ask } = await open()
  const read = await ask(() => api.get(address))
  const answered = await ask(() => api.apply(address, object))
  const unanswered = await ask(() => api.apply(address, object))
  const stop = new Error('stop')
  interruption.abort(stop)

  expect(await read.outcome).toBe(stop)
  answered.response.end('{}')
  expect(await answered.outcome).toEqual({})
  expect([await clock.run(unanswered.outcome), clock.now()]).toEqual([stop, 1000])
})

test('a watch ends 45 s after its last event', async () => {
  const { api, clock, ask } = await open()
  let heard = 0
  const query = { ...address, resourceVersion: '1' }
  const { outcome, response } = await ask(() => watchOnce(api, clock, query, () => heard++))
  for (const events of [1, 2]) {
    response.write('{"type":"BOOKMARK","object":{"metadata":{"resourceVersion":"2"}}}\n')
    await until(() => heard === events, { intervalMs: 5 })
    await clock.advance(40_000)
  }
  while (clock.now() < 84_000) await clock.advance(1000)
  expect(response.destroyed).toBe(false)
  await clock.advance(1000)
  expect(await outcome).toBeUndefined()
})

test("the cluster's timestamps are read by the cluster's clock", async () => {
  const { api, clock, makeContact } = await open()
  await clock.advance(5000)
  await makeContact({ date: 'Mon, 01 Jan 2001 12:00:00 GMT' })
  expect(api.client.localTime('2001-01-01T12:00:10Z')).toBe(14_500)
})
