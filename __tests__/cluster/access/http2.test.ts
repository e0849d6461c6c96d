// The lab's API server speaks HTTP/2 in every cluster test. These servers cause the connection
// problems that it cannot be made to have.
import { once } from 'node:events'
import { readFileSync } from 'node:fs'
import http from 'node:http'
import http2, { type Http2ServerRequest, type Http2ServerResponse } from 'node:http2'
import net from 'node:net'
import { join } from 'node:path'
import { pipeline } from 'node:stream'
import { buffer } from 'node:stream/consumers'
import type { TLSSocket } from 'node:tls'
import { describe, expect, test } from '@jest/globals'
import {
  type HttpRequest,
  parseWarnings,
  readBody,
  sendRequest,
} from '../../../src/cluster/transport.js'
import {
  base64,
  buildKubeconfig,
  createCertificate,
  httpsPort,
  listen,
  neverAborted,
  openConnection,
  serverCertificate,
  tempFolder,
  writeFile,
} from './fixtures.js'

type Handler = (request: Http2ServerRequest, response: Http2ServerResponse) => unknown

async function echo(request: Http2ServerRequest, response: Http2ServerResponse) {
  const socket = request.socket as TLSSocket
  const received = {
    version: request.httpVersion,
    url: request.url,
    rawHeaders: request.rawHeaders,
    port: socket.remotePort,
    client: socket.getPeerCertificate().subject?.CN,
    servername: socket.servername,
    body: (await buffer(request)).toString(),
  }
  response.end(JSON.stringify(received))
}

/** Starts a server for both protocols. `onFault` handles HTTP/2 requests for the path /fault. */
async function startServer(onFault: Handler = echo) {
  const options = { allowHTTP1: true, requestCert: true, rejectUnauthorized: false }
  const server = http2.createSecureServer(
    { ...serverCertificate, ...options, maxSessionMemory: 1000 },
    (request, response) => {
      const isFault = request.httpVersion === '2.0' && request.url === '/fault'
      void (isFault ? onFault : echo)(request, response)
    },
  )
  return { server, port: await listen(server) }
}

async function connectTo(port: number, { cluster = {}, user = {} } = {}) {
  const { connection } = await openConnection(
    buildKubeconfig({ cluster: { server: `https://127.0.0.1:${port}`, ...cluster }, user }),
  )
  async function open(request: Partial<HttpRequest> = {}, signal = neverAborted) {
    const access = await connection.getAccess(signal)
    return sendRequest(connection.server, access, { method: 'GET', path: '/', ...request }, signal)
  }
  const send = async (request?: Partial<HttpRequest>, signal?: AbortSignal) =>
    JSON.parse(await readBody(await open(request, signal)))
  return { connection, open, send }
}

async function setUp(onFault?: Handler) {
  const { server, port } = await startServer(onFault)
  return { server, ...(await connectTo(port)) }
}

describe('the choice of protocol', () => {
  test('concurrent requests share one HTTP/2 connection', async () => {
    const { send } = await setUp()
    const responses = await Promise.all(Array.from({ length: 40 }, () => send()))
    expect(new Set(responses.map(({ version }) => version))).toEqual(new Set(['2.0']))
    expect(new Set(responses.map(({ port }) => port)).size).toBe(1)
  })

  test('a watch gets an HTTP/1.1 connection of its own', async () => {
    const { send } = await setUp()
    expect((await send({ isLongLived: true })).version).toBe('1.1')
    expect((await send()).version).toBe('2.0')
  })

  test('the authority is written as the Host header would be', async () => {
    const { connection } = await setUp()
    const access = await connection.getAccess(neverAborted)
    const request = { method: 'GET', path: '/' } as const
    for (const host of ['cluster.test', '[::1]:6443']) {
      const response = await sendRequest(new URL(`https://${host}`), access, request, neverAborted)
      expect(JSON.parse(await readBody(response)).rawHeaders.join(' ')).toContain(
        `:authority ${host} `,
      )
    }
  })

  test('a server without HTTP/2 gets HTTP/1.1', async () => {
    const { send } = await connectTo(httpsPort)
    expect((await send()).headers.host).toEqual([`127.0.0.1:${httpsPort}`])
  })
})

describe('the settings of the kubeconfig', () => {
  test('credentials, impersonation and tls-server-name apply', async () => {
    const { cert, key } = createCertificate('alice')
    const { send } = await connectTo((await startServer()).port, {
      cluster: { 'tls-server-name': 'cluster.test' },
      user: {
        'client-certificate-data': base64(cert),
        'client-key-data': base64(key),
        token: 'the-token',
        as: 'zoë',
        'as-groups': ['a', 'b'],
      },
    })

    const received = await send({ query: { limit: '1' } })

    expect(received).toMatchObject({
      version: '2.0',
      url: '/?limit=1',
      client: 'alice',
      servername: 'cluster.test',
    })
    const headers = Buffer.from(received.rawHeaders.join(' '), 'latin1').toString()
    expect(headers).toContain('authorization Bearer the-token')
    expect(headers).toContain('impersonate-user zoë')
    expect(headers).toContain('impersonate-group a impersonate-group b')
  })

  test.each([
    [{ 'tls-server-name': 'other.test' }, /^ERR_TLS_CERT_ALTNAME_INVALID$/],
    [{ 'certificate-authority-data': base64(createCertificate('other').cert) }, /^UNABLE_TO_/],
  ])('the server certificate is verified (%#)', async (cluster, code) => {
    const { send } = await connectTo((await startServer()).port, { cluster })
    await expect(send()).rejects.toMatchObject({ code: expect.stringMatching(code) })
  })

  test('the connection goes through the proxy', async () => {
    const { port } = await startServer()
    const proxy = http.createServer().on('connect', (_, socket) => {
      socket.write('HTTP/1.1 200 OK\r\n\r\n')
      pipeline(socket, net.connect(port, '127.0.0.1'), socket, () => socket.destroy())
    })
    // cluster.test does not resolve, so only the proxy can reach it.
    const cluster = {
      server: 'https://cluster.test:6443',
      'proxy-url': `http://127.0.0.1:${await listen(proxy)}`,
    }
    const { send } = await connectTo(port, { cluster })
    expect(await send()).toMatchObject({ version: '2.0', servername: 'cluster.test' })
  })
})

describe('large messages', () => {
  test.each([
    ['resets the stream', true],
    ['leaves the stream open', false],
  ])('a refusal is read if the server ignores the upload and %s', async (_, resets) => {
    const { send } = await setUp(({ stream }) => {
      stream.pause().respond({ ':status': 403 })
      stream.end('{"code":403}', () => resets && stream.close())
    })
    const request = { method: 'PATCH', path: '/fault', body: 'x'.repeat(1_000_000) } as const
    expect(await send(request)).toEqual({ code: 403 })
  })

  test('thirty bodies of a megabyte each arrive whole, in both directions', async () => {
    const { send } = await setUp()
    const body = 'x'.repeat(1_000_000)
    const responses = await Promise.all(
      Array.from({ length: 30 }, () => send({ method: 'PUT', body })),
    )
    expect(responses.map(({ version, body }) => [version, body.length])).toEqual(
      Array(30).fill(['2.0', body.length + 2]),
    )
  })

  test('hundreds of warnings arrive, as UTF-8', async () => {
    const warnings = Array.from({ length: 300 }, (_, index) => `naïve ${index}`)
    const { open } = await setUp((_, response) => {
      const warning = warnings.map((text) => Buffer.from(`299 - "${text}"`).toString('latin1'))
      response.setHeader('warning', warning)
      response.end()
    })
    expect(parseWarnings(await open({ path: '/fault' }))).toEqual(warnings)
  })
})

describe('after a problem, requests use HTTP/1.1', () => {
  const { NGHTTP2_CANCEL, NGHTTP2_INTERNAL_ERROR, NGHTTP2_REFUSED_STREAM } = http2.constants
  const reset = (code: number): Handler => {
    return ({ stream }) => stream.on('error', () => undefined).close(code)
  }
  const disconnect: Handler = ({ stream }) => stream.session?.destroy()
  const afterPartOfBody = (handler: Handler): Handler => {
    return (request, response) => response.write('{"a":', () => handler(request, response))
  }

  test('a refused request is sent again at once', async () => {
    const { send } = await setUp(reset(NGHTTP2_REFUSED_STREAM))
    const received = await send({ method: 'PUT', path: '/fault', body: 'text' })
    expect(received).toMatchObject({ version: '1.1', body: '"text"' })
  })

  test('a request in flight finishes when the server asks clients to leave', async () => {
    const { send } = await setUp((request, response) => {
      request.stream.session?.goaway(0, request.stream.id)
      return echo(request, response)
    })
    expect((await send({ path: '/fault' })).version).toBe('2.0')
    expect((await send()).version).toBe('1.1')
  })

  // The server may have processed these, so only the caller can decide to send them again.
  test.each([
    ['an internal error', reset(NGHTTP2_INTERNAL_ERROR)],
    ['a cancelled stream', reset(NGHTTP2_CANCEL)],
    ['a lost connection', disconnect],
    ['a lost connection after part of the body', afterPartOfBody(disconnect)],
  ])('%s fails the request', async (_, onFault) => {
    const { open, send } = await setUp(onFault)
    await expect(open({ path: '/fault' }).then(readBody)).rejects.toHaveProperty('code')
    expect((await send()).version).toBe('1.1')
  })

  test('a request without a response can be aborted', async () => {
    const timeout = new AbortController()
    const { send } = await setUp(() => timeout.abort(new Error('timed out')))
    await expect(send({ path: '/fault' }, timeout.signal)).rejects.toThrow('timed out')
    expect((await send()).version).toBe('1.1')
  })

  test('a handshake that never finishes costs one attempt', async () => {
    const { port } = await startServer()
    const timeout = new AbortController()
    const relay = net.createServer((socket) => {
      if (!timeout.signal.aborted) setImmediate(() => timeout.abort(new Error('timed out')))
      else pipeline(socket, net.connect(port, '127.0.0.1'), socket, () => socket.destroy())
    })
    const { send } = await connectTo(await listen(relay))
    await expect(send({}, timeout.signal)).rejects.toThrow('timed out')
    expect((await send()).version).toBe('1.1')
  })
})

describe('preconnect', () => {
  test('opens the connection before the first request, and close ends it', async () => {
    const { server, connection } = await setUp()
    const opened = once(server, 'session')
    await connection.preconnect()
    const [session] = await opened

    const closed = new Promise((resolve) => session.once('close', resolve))
    connection.close()
    await closed
    expect(session.destroyed).toBe(true)
  })

  test('runs no credential plugin', async () => {
    const marker = join(tempFolder, 'plugin-ran')
    const credential = {
      apiVersion: 'client.authentication.k8s.io/v1',
      kind: 'ExecCredential',
      status: { token: 'the-token' },
    }
    const command = writeFile(
      'plugin.sh',
      `#!/bin/sh\necho "$1" >> ${marker}\necho '${JSON.stringify(credential)}'\n`,
    )
    const exec = { apiVersion: credential.apiVersion, command, interactiveMode: 'Never' }
    const { port } = await startServer()
    const unused = await connectTo(port, { user: { exec: { ...exec, args: ['unused'] } } })
    const used = await connectTo(port, { user: { exec: { ...exec, args: ['used'] } } })

    await unused.connection.preconnect()
    await used.send()

    expect(readFileSync(marker, 'utf8')).toBe('used\n')
  })
})
