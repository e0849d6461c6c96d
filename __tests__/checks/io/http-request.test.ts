import http, { type RequestListener } from 'node:http'
import https from 'node:https'
import net from 'node:net'
import { Duplex, pipeline } from 'node:stream'
import { text } from 'node:stream/consumers'
import { brotliCompressSync, gzipSync } from 'node:zlib'
import { describe, expect, test } from '@jest/globals'
import { until } from '../../../lab/until.mjs'
import {
  type CheckRequest,
  type CheckRequestOptions,
  NoResponseError,
  sendCheckRequest,
} from '../../../src/checks/io/http-request.js'
import { TunnelError } from '../../../src/cluster/port-forward.js'
import { Redactor } from '../../../src/redact/redactor.js'
import {
  ca,
  listen,
  neverAborted,
  serverCertificate,
  writeFile,
} from '../../cluster/access/fixtures.js'
import { FakeClock } from '../../support/fake-clock.js'

function send(url: string, options: Partial<CheckRequestOptions & CheckRequest> = {}) {
  return sendCheckRequest(
    { url: new URL(url), method: 'GET', headers: {}, ...options },
    {
      ...{ env: {}, redactor: new Redactor(), clock: new FakeClock(), signal: neverAborted },
      ...{ timeoutMs: 10_000, maxBodyBytes: 1000, ...options },
    },
  )
}

async function expectFailure(work: Promise<unknown>, type: object, message: RegExp) {
  const error = await work.catch((error: unknown) => error)
  expect(error).toBeInstanceOf(type)
  expect((error as Error).message).toMatch(message)
}

const serve = async (listener: RequestListener) =>
  `http://127.0.0.1:${await listen(http.createServer(listener))}`

/** Like a port-forward, the stream is not a socket. */
const tunnelTo = (port: number | string) => async () => {
  const socket = net.connect(Number(port), '127.0.0.1')
  return Duplex.from({ readable: socket, writable: socket })
}

/** Redirects `/STATUS?LOCATION`, and otherwise describes the request. */
const echo: RequestListener = async (request, response) => {
  const { method, url = '', headers } = request
  const body = await text(request)
  const [, status, location] = /^\/(3\d\d)\?(.*)/.exec(url) ?? []
  const target = location === 'itself' ? url : location
  if (status) response.writeHead(Number(status), { location: target }).end()
  else response.end(JSON.stringify({ method, url, headers, body }))
}
const echoUrl = await serve(echo)
const echoPort = new URL(echoUrl).port
const tlsPort = await listen(https.createServer(serverCertificate, echo))

test.each([
  ['http://web/a?b', echoPort],
  ['https://web/a?b', tlsPort],
])('sends a request for %s through a tunnel', async (url, port) => {
  const request = { method: 'DELETE', headers: { Accept: 'text/x' }, body: 'é' }
  const { body } = await send(url, { ...request, connect: tunnelTo(port) })
  expect(JSON.parse(body)).toMatchObject({
    ...{ method: 'DELETE', url: '/a?b', body: 'é' },
    headers: { host: 'web', accept: 'text/x' },
  })
})

describe('the body', () => {
  const LARGE = 'x'.repeat(1_000_000)
  test.each([
    ['identity', Buffer.from('\uFEFF{}'), '{}', false],
    ['identity', Buffer.from(LARGE.slice(0, 1000)), LARGE.slice(0, 1000), false],
    ['identity', Buffer.from(LARGE), LARGE.slice(0, 1000), true],
    ['gzip', gzipSync('small'), 'small', false],
    ['gzip', gzipSync(LARGE), LARGE.slice(0, 1000), true],
    ['gzip', Buffer.alloc(0), '', false],
    ['br', brotliCompressSync('small'), 'small', false],
  ])('in %s is decoded and limited (%#)', async (encoding, bytes, body, isTruncated) => {
    const url = await serve((_, response) =>
      response.writeHead(500, { 'Content-Encoding': encoding, Via: ['a', 'b'] }).end(bytes),
    )
    const headers = { via: 'a, b' }
    expect(await send(url)).toMatchObject({ status: 500, headers, body, isTruncated })
  })
})

describe('a redirect', () => {
  test.each([
    ['/302?/next', 'GET', ''],
    ['/303?http://web/next', 'GET', ''],
    ['/307?/308?next', 'POST', 'data'],
    ['/307?http://shop.test/next', 'POST', 'data'],
  ])('%s within the origin is followed', async (path, method, body) => {
    const headers = { authorization: 'key', host: 'shop.test' }
    const options = { method: 'POST', body: 'data', headers, connect: tunnelTo(echoPort) }
    const response = await send(`http://web${path}`, options)
    expect(JSON.parse(response.body)).toMatchObject({ method, url: '/next', body, headers })
  })

  test.each([
    'http://other.test/',
    '//other.test',
    'https://web/',
    'http://web:81/',
    'http://[',
    'itself',
  ])('to %j is returned', async (location) => {
    const response = await send(`http://web/302?${location}`, { connect: tunnelTo(echoPort) })
    expect(response.status).toBe(302)
  })
})

describe('no response', () => {
  test.each([
    ['', /closed the connection/],
    ['HTTP/1.1 200 OK\r\nContent-Length: 9\r\n\r\npart', /closed the connection/],
    ['SSH-2.0\r\n', /not valid HTTP/],
    ['HTTP/1.1 200 OK\r\nContent-Encoding: gzip\r\n\r\nplain', /cannot be decompressed/],
  ])('%j', async (reply, message) => {
    const port = await listen(
      net.createServer((socket) => socket.once('data', () => socket.end(reply))),
    )
    await expectFailure(send(`http://127.0.0.1:${port}`), NoResponseError, message)
  })

  test('a closed port', async () => {
    const server = net.createServer()
    const port = await listen(server)
    server.close()
    await expectFailure(send(`http://127.0.0.1:${port}`), NoResponseError, /refused the conn/)
  })

  test('a port without TLS', async () => {
    const sent = send('https://web', { connect: tunnelTo(echoPort) })
    await expectFailure(sent, NoResponseError, /TLS handshake with web failed/)
  })

  test("a certificate that the runner's authorities did not sign", async () => {
    const url = `https://127.0.0.1:${tlsPort}`
    await expectFailure(send(url), NoResponseError, /certificate of .* is not trusted/)
    const env = { SSL_CERT_FILE: writeFile('trusted.pem', ca.cert) }
    expect(await send(url, { env })).toMatchObject({ status: 200 })
  })
})

describe('time', () => {
  test('counts for the app, and not for opening the tunnel', async () => {
    const clock = new FakeClock()
    const url = await serve((_, response) => void clock.advance(8000).then(() => response.end()))
    const connect = () => clock.advance(9000).then(tunnelTo(new URL(url).port))
    expect(await send('http://web', { clock, connect })).toMatchObject({ seconds: 8 })
  })

  test('is limited for a body that never ends, whose connection is then closed', async () => {
    const clock = new FakeClock()
    let isClosed = false
    const url = await serve((_, response) => {
      response.on('close', () => (isClosed = true)).write('part', () => void clock.advance(10_000))
    })
    await expectFailure(send(url, { clock }), NoResponseError, /did not respond within 10s/)
    await until(() => isClosed)
  })

  test('is limited for a tunnel that never opens', async () => {
    const clock = new FakeClock()
    const sent = send('http://web', { clock, connect: () => new Promise(() => undefined) })
    await expectFailure(clock.run(sent), TunnelError, /did not open within 10s/)
  })
})

test.each(['', 'HTTP/1.1 200 OK\r\nContent-Length: 9\r\n\r\npart', 'HTTP/1.1 200 OK\r\n\r\npart'])(
  'a tunnel that breaks after %j is not blamed on the app',
  async (reply) => {
    const tunnel = new Duplex({
      read: () => undefined,
      write() {
        if (reply) this.push(reply)
        setImmediate(() => this.destroy(new TunnelError('lost')))
      },
    })
    await expectFailure(send('http://web', { connect: async () => tunnel }), TunnelError, /lost/)
  },
)

test('a cancelled request rejects with the reason', async () => {
  const controller = new AbortController()
  const url = await serve(() => controller.abort(new Error('cancelled')))
  await expect(send(url, { signal: controller.signal })).rejects.toThrow(/^cancelled$/)
})

describe('HTTPS_PROXY', () => {
  async function proxyEnv(status: string) {
    const proxy = http.createServer().on('connect', (_, socket) => {
      socket.write(`HTTP/1.1 ${status}\r\n\r\n`)
      pipeline(socket, net.connect(tlsPort, '127.0.0.1'), socket, () => undefined)
    })
    const SSL_CERT_FILE = writeFile('trusted.pem', ca.cert)
    return { HTTPS_PROXY: `127.0.0.1:${await listen(proxy)}`, SSL_CERT_FILE }
  }

  test('carries a request from the runner', async () => {
    const response = await send('https://cluster.test', { env: await proxyEnv('200 OK') })
    expect(JSON.parse(response.body).headers.host).toBe('cluster.test')
  })

  test('is not mistaken for the app when it refuses', async () => {
    const sent = send('https://cluster.test', { env: await proxyEnv('403 Forbidden') })
    await expectFailure(sent, TunnelError, /through the proxy .* 403/)
  })
})
