import { once } from 'node:events'
import { connect } from 'node:net'
import { type Duplex, PassThrough } from 'node:stream'
import { text } from 'node:stream/consumers'
import { afterAll, expect, test } from '@jest/globals'
import { until } from '../../../lab/until.mjs'
import { listenOnLoopback } from '../../../src/checks/io/local-forward.js'
import { PortClosedError, TunnelError } from '../../../src/cluster/port-forward.js'

const testsEnded = new AbortController()
afterAll(() => testsEnded.abort())

/** Each tunnel echoes what it is sent. */
async function listenWithEcho() {
  const tunnels: { stream: Duplex; signal: AbortSignal }[] = []
  const forward = await listenOnLoopback(async (signal) => {
    const stream = new PassThrough()
    tunnels.push({ stream, signal })
    return stream
  }, testsEnded.signal)
  const open = async () => {
    const client = connect(forward.port, '127.0.0.1')
    client.write('ping')
    await once(client, 'readable')
    return client
  }
  return { forward, tunnels, open }
}

test('each connection has its own tunnel, which closes with it', async () => {
  const { tunnels, open } = await listenWithEcho()
  const [first, second] = [await open(), await open()]

  first.destroy()
  await until(() => tunnels[0].signal.aborted)
  tunnels[1].stream.end('!')

  expect(await text(second)).toBe('ping!')
})

test.each([
  [new TunnelError('lost'), 1],
  [new PortClosedError('refused'), 0],
])('%s resets the client, and is recorded if it is not due to the app', async (error, count) => {
  const { forward, tunnels, open } = await listenWithEcho()
  const client = await open()

  tunnels[0].stream.destroy(error)

  await expect(text(client)).rejects.toMatchObject({ code: 'ECONNRESET' })
  expect(forward.tunnelErrors).toHaveLength(count)
})

test('a client over the limit waits for a free tunnel', async () => {
  const { tunnels, open } = await listenWithEcho()
  const clients = await Promise.all(Array.from({ length: 128 }, open))
  const waiting = open()

  clients[0].destroy()
  await waiting

  expect(tunnels.filter(({ signal }) => !signal.aborted)).toHaveLength(128)
})

test('closing ends the connections and frees the port', async () => {
  const { forward, tunnels, open } = await listenWithEcho()
  const client = await open()

  forward.close()

  await text(client)
  expect(tunnels[0].signal.aborted).toBe(true)
  await expect(open()).rejects.toMatchObject({ code: 'ECONNREFUSED' })
  expect(forward.tunnelErrors).toEqual([])
})
