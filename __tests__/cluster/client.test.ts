// Tests the client's timeouts with a fake clock, so that they run quickly. The test server responds
// only when a test writes the response.
import { once } from 'node:events'
import { Agent, createServer, type IncomingMessage, type ServerResponse } from 'node:http'
import { afterEach, describe, expect, test } from '@jest/globals'
import { serve } from '../../lab/serve.mjs'
import { until } from '../../lab/until.mjs'
import { Api } from '../../src/cluster/api.js'
import { Client } from '../../src/cluster/client.js'
import type { Connection } from '../../src/cluster/connection.js'
import { CONFIG_MAPS } from '../../src/cluster/resource.js'
import { watchOnce } from '../../src/cluster/watch.js'
import { EventStream } from '../../src/events/event-stream.js'
import { unlessAborted } from '../../src/model/abort.js'
import { CleanUpTimeoutError } from '../../src/model/problem.js'
import { toLogEntries } from '../../src/report/log.js'
import { FakeClock } from '../support/fake-clock.js'

const ref = { resource: CONFIG_MAPS, namespace: 'shop', name: 'settings' }
const object = { apiVersion: 'v1', kind: 'ConfigMap', metadata: { name: 'settings' } }
const cleanups: (() => void)[] = []
afterEach(() => cleanups.splice(0).forEach((cleanup) => cleanup()))

async function setUp(maxRetries = 0) {
  const server = createServer()
  const { port, close } = await serve(server)
  cleanups.push(close)
  const access = { agent: new Agent(), headers: {} }
  const connection: Connection = {
    server: new URL(`http://127.0.0.1:${port}`),
    context: 'test',
    preconnect: async () => {},
    getAccess: async () => access,
    invalidate: () => {},
    close,
  }
  const clock = new FakeClock()
  const stream = new EventStream(clock)
  const { reporter } = stream
  const logEntries = () => stream.events.flatMap(toLogEntries)
  const policy = { maxRetries, retryBaseDelay: 100, retryMaxDelay: 1000, retryTimeout: 300_000 }
  const interruption = new AbortController()
  const client = new Client(connection, { policy, clock, reporter, random: () => 0 })
  const api = new Api(client, interruption.signal)

  /**
   * Starts `work` and waits for its request. Returns its result or error, and the open response.
   */
  async function startRequest<T>(work: () => Promise<T>) {
    const requestReceived = once(server, 'request') as Promise<[IncomingMessage, ServerResponse]>
    const outcome = work().catch((error) => error)
    return { outcome, response: (await requestReceived)[1] }
  }
  /** Completes one request, so that the client has had a response from the server. */
  async function makeContact(headers = {}) {
    const { outcome, response } = await startRequest(() => api.get(ref))
    response.writeHead(200, headers).end(JSON.stringify(object))
    await outcome
  }
  return { api, connection, clock, logEntries, interruption, startRequest, makeContact }
}

test('an attempt times out after 10 s if the server has never responded', async () => {
  const { api, clock, startRequest } = await setUp()
  const { outcome } = await startRequest(() => api.get(ref))
  expect(await clock.run(outcome)).toMatchObject({ reason: 'ClusterUnreachable' })
  expect(clock.now()).toBe(10_000)
})

test('the time to sign in does not count towards the timeout of an attempt', async () => {
  const { api, connection, clock, startRequest } = await setUp()
  const access = await connection.getAccess(api.signal)
  const signedIn = clock.sleep(12_000)
  connection.getAccess = (signal) => unlessAborted(signal, signedIn).then(() => access)
  const started = startRequest(() => api.get(ref))

  await clock.advance(11_000)
  expect(api.client.oldestPendingRequest).toContain('still waiting for the credentials')
  await clock.advance(1000)

  const { outcome } = await started
  expect(await clock.run(outcome)).toMatchObject({ message: 'no response within 10s' })
  expect(clock.now()).toBe(22_000)
})

test.each<[string, (response: ServerResponse) => unknown]>([
  ['no response', () => {}],
  ['a body that never ends', (response) => response.write('{"kind":')],
])('an attempt with %s times out after 35 s', async (_name, respond) => {
  const { api, clock, startRequest, makeContact } = await setUp()
  await makeContact()
  const { outcome, response } = await startRequest(() => api.get(ref))
  respond(response)
  expect(await clock.run(outcome)).toMatchObject({ message: 'no response within 35s' })
  expect(clock.now()).toBe(35_000)
})

test('a body that is not JSON is not quoted in the error', async () => {
  const { api, startRequest } = await setUp()
  const { outcome, response } = await startRequest(() => api.get(ref))
  response.end('{"password":"hunter2')
  expect(await outcome).toMatchObject({ message: 'the response is incomplete or is not JSON' })
})

test('every retry is logged, and the object gets one warning', async () => {
  const { api, clock, logEntries, startRequest } = await setUp(2)
  const first = await startRequest(() => api.get(ref))
  let { response } = first
  for (const retries of [1, 2]) {
    response.writeHead(503).end('busy')
    await until(() => logEntries().length > retries, { intervalMs: 5 })
    expect(api.client.oldestPendingRequest).toBe(
      'still trying to get ConfigMap shop/settings: HTTP 503 busy',
    )
    response = (await startRequest(() => clock.advance(100 * retries))).response
  }
  response.end(JSON.stringify(object))

  expect(await first.outcome).toEqual(object)
  expect(logEntries().map(({ level, message }) => `${level}: ${message}`)).toEqual([
    'warning: a request needed retries',
    'info: Attempt 1 to get ConfigMap shop/settings failed, retrying in 100ms: HTTP 503 busy',
    'info: Attempt 2 to get ConfigMap shop/settings failed, retrying in 200ms: HTTP 503 busy',
  ])
})

test('an interruption cancels a read immediately, and a write after 1 s', async () => {
  const { api, clock, interruption, startRequest } = await setUp()
  const read = await startRequest(() => api.get(ref))
  const completedWrite = await startRequest(() => api.apply(ref, object))
  const hangingWrite = await startRequest(() => api.apply(ref, object))
  const stop = new Error('stop')
  interruption.abort(stop)

  expect(await read.outcome).toBe(stop)
  completedWrite.response.end(JSON.stringify(object))
  expect(await completedWrite.outcome).toEqual(object)
  expect([await clock.run(hangingWrite.outcome), clock.now()]).toEqual([stop, 1000])
})

test('the end of the time for clean-up cancels a write immediately', async () => {
  const { api, clock, interruption, startRequest } = await setUp()
  const write = await startRequest(() => api.apply(ref, object))
  const expired = new CleanUpTimeoutError()

  interruption.abort(expired)

  expect([await clock.run(write.outcome), clock.now()]).toEqual([expired, 0])
})

test('a watch is closed 45 s after its last event', async () => {
  const { api, clock, startRequest } = await setUp()
  let eventsReceived = 0
  const query = { ...ref, resourceVersion: '1' }
  const { outcome, response } = await startRequest(() =>
    watchOnce(api, clock, query, () => eventsReceived++),
  )
  for (const events of [1, 2]) {
    response.write('{"type":"BOOKMARK","object":{"metadata":{"resourceVersion":"2"}}}\n')
    await until(() => eventsReceived === events, { intervalMs: 5 })
    await clock.advance(40_000)
  }
  while (clock.now() < 84_000) await clock.advance(1000)
  expect(response.destroyed).toBe(false)
  await clock.advance(1000)
  expect(await outcome).toBeUndefined()
})

test("cluster timestamps are converted to local time using the server's Date header", async () => {
  const { api, clock, makeContact } = await setUp()
  await clock.advance(5000)
  await makeContact({ date: 'Mon, 01 Jan 2001 12:00:00 GMT' })
  expect(api.client.toLocalTime('2001-01-01T12:00:10Z')).toBe(14_500)
})

describe('a missing permission', () => {
  const message =
    'configmaps "settings" is forbidden: User "ci" cannot get resource "configmaps" in API group ""'
  const forbid = (response: ServerResponse) =>
    response.writeHead(403).end(JSON.stringify({ kind: 'Status', message }))

  /** Loses one connection, as in a restart, and then has a response from the server again. */
  async function setUpAfterNetworkError() {
    const context = await setUp(1)
    const { api, clock, logEntries, startRequest } = context
    const { outcome, response } = await startRequest(() => api.get(ref))
    response.destroy()
    await until(() => logEntries().length > 0, { intervalMs: 1 })
    const retry = await startRequest(() => clock.advance(100))
    retry.response.end(JSON.stringify(object))
    await outcome
    return context
  }

  test('is retried if the server may have just restarted', async () => {
    const { api, clock, logEntries, startRequest } = await setUpAfterNetworkError()
    await clock.advance(9000)

    const { outcome, response } = await startRequest(() => api.get(ref))
    forbid(response)
    await until(() => logEntries().some((entry) => entry.message.includes('is forbidden')), {
      intervalMs: 1,
    })
    const retry = await startRequest(() => clock.advance(100))
    retry.response.end(JSON.stringify(object))

    expect(await outcome).toEqual(object)
  })

  test.each([
    ['without a network error', () => setUp(1), 0],
    ['10 s after the server is back', setUpAfterNetworkError, 10_000],
  ])('is permanent %s', async (_, prepare, delayMs) => {
    const { api, clock, startRequest } = await prepare()
    await clock.advance(delayMs)

    const { outcome, response } = await startRequest(() => api.get(ref))
    forbid(response)

    expect(await outcome).toMatchObject({ reason: 'Forbidden', attempts: 1, isTransient: false })
  })
})
