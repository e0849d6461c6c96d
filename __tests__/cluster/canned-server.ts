import { Agent, createServer } from 'node:http'
import { afterEach } from '@jest/globals'
import { serve } from '../../lab/serve.mjs'
import { Api } from '../../src/cluster/api.js'
import { Client } from '../../src/cluster/client.js'
import type { Connection } from '../../src/cluster/connection.js'
import { EventStream } from '../../src/events/event-stream.js'
import { FakeClock } from '../support/fake-clock.js'

export interface CannedResponse {
  code?: number
  headers?: Record<string, string>
  body: string
}

const cleanups: (() => void)[] = []
afterEach(() => cleanups.splice(0).forEach((cleanup) => cleanup()))

/**
 * Starts a server that sends these responses in order, and then repeats the last one. Returns a
 * client that never retries, and the URLs that it has requested.
 */
export async function connectTo(...responses: CannedResponse[]) {
  const urls: (string | undefined)[] = []
  const server = createServer((request, response) => {
    const { code = 200, headers, body } = responses[Math.min(urls.length, responses.length - 1)]
    urls.push(request.url)
    response.writeHead(code, headers).end(body)
  })
  const { port, close } = await serve(server)
  cleanups.push(close)
  const connection: Connection = {
    server: new URL(`http://127.0.0.1:${port}`),
    context: 'test',
    preconnect: async () => {},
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
