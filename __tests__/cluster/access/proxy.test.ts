import { once } from 'node:events'
import http from 'node:http'
import https from 'node:https'
import net from 'node:net'
import { pipeline, type Duplex } from 'node:stream'
import { expect, test } from '@jest/globals'
import { findProxyInEnvironment } from '../../../src/cluster/access/proxy-settings.js'
import { Redactor } from '../../../src/redact/redactor.js'
import {
  base64,
  serverCertificate,
  buildKubeconfig,
  listen,
  openConnection,
  httpPort,
  httpsPort,
} from './fixtures.js'

test.each([
  ['https://api.example.com', '', true],
  ['https://api.example.com', '*', false],
  ['https://api.example.com', 'other.org, EXAMPLE.com', false],
  ['https://example.com', 'example.com', false],
  ['https://example.com', '.example.com', true],
  ['https://api.example.com', '*.example.com', false],
  ['https://badexample.com', 'example.com', true],
  ['https://example.com', 'example.com:443', false],
  ['https://example.com:6443', 'example.com:443', true],
  ['https://10.1.2.3', '10.0.0.0/8', false],
  ['https://11.1.2.3', '10.0.0.0/8', true],
  ['https://10.1.2.3', '10.0.0.0/99,2.3,,', true],
  ['https://10.1.2.3:6443', '10.1.2.3:6443', false],
  ['https://[fd00::1]', 'fd00::/8', false],
  ['https://[fd00::1]', 'fd00:0::1', false],
  ['https://[fd00::1]:6443', '[fd00::1]:6443', false],
  ['https://localhost', '', false],
  ['https://127.0.0.9', '', false],
  ['https://[::1]', '', false],
  ['http://example.com', '', false],
])('%s with no_proxy=%s is proxied: %s', (server, no_proxy, proxied) => {
  const env = { HTTPS_PROXY: 'proxy.test:3128', https_proxy: 'other.test', no_proxy }
  const proxy = findProxyInEnvironment(new URL(server), env, new Redactor())
  expect(proxy?.href).toBe(proxied ? 'http://proxy.test:3128/' : undefined)
})

// cluster.test does not resolve, so a request can succeed only through one of the proxies below.
const cluster = { server: 'https://cluster.test:6443' }
const userInfo = 'me:p%40ssword'

function forward(socket: Duplex, target = httpsPort) {
  pipeline(socket, net.connect(target, '127.0.0.1'), socket, () => socket.destroy())
}

async function startHttpProxy(server: http.Server, target = httpsPort) {
  const connectRequests: unknown[] = []
  server.on('connect', ({ url, headers }, socket) => {
    connectRequests.push([url, headers['proxy-authorization']])
    socket.write('HTTP/1.1 200 OK\r\n\r\n')
    forward(socket, target)
  })
  return { connectRequests, address: `127.0.0.1:${await listen(server)}` }
}

/** The first tunnel finds that the test server has no HTTP/2. The second carries the requests. */
const twice = (connectRequest: unknown[]) => [connectRequest, connectRequest]

test.each(['http', 'https'])('reuses one tunnel through an %s proxy-url', async (scheme) => {
  const server = scheme === 'http' ? http.createServer() : https.createServer(serverCertificate)
  const { connectRequests, address } = await startHttpProxy(server)
  const text = buildKubeconfig({
    cluster: { ...cluster, 'proxy-url': `${scheme}://${userInfo}@${address}` },
  })
  const { get, redactedSecrets } = await openConnection(text, { env: { NO_PROXY: '*' } })
  await get()
  expect((await get()).servername).toBe('cluster.test')
  expect(connectRequests).toEqual(twice(['cluster.test:6443', `Basic ${base64('me:p@ssword')}`]))
  expect(redactedSecrets).toEqual(['p%40ssword', 'p@ssword', base64('me:p@ssword')])
})

test.each([
  ['HTTPS_PROXY', 'https', httpsPort],
  ['HTTP_PROXY', 'http', httpPort],
])('uses the proxy in %s', async (name, scheme, target) => {
  const { connectRequests, address } = await startHttpProxy(http.createServer(), target)
  const text = buildKubeconfig({ cluster: { server: `${scheme}://cluster.test:6443` } })
  const { get } = await openConnection(text, { env: { [name]: address } })
  expect((await get()).headers.host).toEqual(['cluster.test:6443'])
  const connectRequest = ['cluster.test:6443', undefined]
  expect(connectRequests).toEqual(scheme === 'https' ? twice(connectRequest) : [connectRequest])
})

test('verifies the server certificate through a tunnel', async () => {
  const { address } = await startHttpProxy(http.createServer())
  const { get } = await openConnection(
    buildKubeconfig({ cluster: { server: 'https://other.test', 'proxy-url': address } }),
  )
  await expect(get()).rejects.toMatchObject({ code: 'ERR_TLS_CERT_ALTNAME_INVALID' })
})

test('uses a SOCKS proxy, and lets it resolve the host name', async () => {
  let received = ''
  const socks = net.createServer(async (socket) => {
    // The replies: use password authentication, the password is accepted, the tunnel is open.
    for (const reply of [
      [5, 2],
      [1, 0],
      [5, 0, 0, 1, 0, 0, 0, 0, 0, 0],
    ]) {
      received += String(await once(socket, 'data'))
      socket.write(Buffer.from(reply))
    }
    forward(socket)
  })
  const url = `socks5://${userInfo}@127.0.0.1:${await listen(socks)}`
  const { get } = await openConnection(
    buildKubeconfig({ cluster: { ...cluster, 'proxy-url': url } }),
  )
  expect((await get()).servername).toBe('cluster.test')
  expect(received).toMatch(/me.p@ssword.*cluster\.test/s)
})

test.each([
  ['407 Proxy Authentication Required', 'ERR_PROXY_REFUSED'],
  ['503 Service Unavailable', 'ECONNREFUSED'],
])('reports a proxy that responds with %s', async (status, code) => {
  const proxy = http.createServer()
  proxy.on('connect', (_request, socket) => socket.end(`HTTP/1.1 ${status}\r\n\r\n`))
  const address = `127.0.0.1:${await listen(proxy)}`
  const { get } = await openConnection(
    buildKubeconfig({ cluster: { ...cluster, 'proxy-url': address } }),
  )
  await expect(get()).rejects.toMatchObject({
    code,
    message: `cannot connect through the proxy ${address}: it responded with ${status}`,
  })
})

test.each(['http', 'socks5'])(
  'stops waiting for a silent %s proxy when the connection is closed',
  async (scheme) => {
    const silent = net.createServer()
    const url = `${scheme}://127.0.0.1:${await listen(silent)}`
    const { connection, get } = await openConnection(
      buildKubeconfig({ cluster: { ...cluster, 'proxy-url': url } }),
    )
    const pending = get()
    const [socket] = await once(silent, 'connection')
    await once(socket, 'data')
    connection.close()
    const socketClosed = once(socket.resume(), 'close')
    await expect(pending).rejects.toThrow(/^cannot connect through the proxy .* closed/)
    await socketClosed
  },
)

test('reports a proxy that hangs up as a transient error', async () => {
  const proxy = http.createServer().on('connect', (_request, socket) => socket.end())
  const address = `127.0.0.1:${await listen(proxy)}`
  const { get } = await openConnection(
    buildKubeconfig({ cluster: { ...cluster, 'proxy-url': address } }),
  )
  await expect(get()).rejects.toMatchObject({
    code: 'ECONNREFUSED',
    message: expect.stringContaining(address),
  })
})

test('sends an IPv6 server in brackets, and a password with a stray % unchanged', async () => {
  const { connectRequests, address } = await startHttpProxy(http.createServer())
  const ipv6Cluster = {
    server: 'https://[fd00::1]:6443',
    'tls-server-name': 'cluster.test',
    'proxy-url': `http://me:100%sure@${address}`,
  }
  const { get } = await openConnection(buildKubeconfig({ cluster: ipv6Cluster }))
  await get()
  expect(connectRequests).toEqual(twice(['[fd00::1]:6443', `Basic ${base64('me:100%sure')}`]))
})

test('resumes the TLS session in a second tunnel', async () => {
  const { address } = await startHttpProxy(http.createServer())
  const { get } = await openConnection(
    buildKubeconfig({ cluster: { ...cluster, 'proxy-url': address } }),
  )
  await get()
  const responses = await Promise.all([get(), get()])
  expect(responses.map(({ resumed }) => resumed)).toEqual([false, true])
})

test('reports a proxy that does not speak HTTP', async () => {
  const proxy = net.createServer((socket) => socket.resume().end('hello\r\n\r\n'))
  const address = `127.0.0.1:${await listen(proxy)}`
  const { get } = await openConnection(
    buildKubeconfig({ cluster: { ...cluster, 'proxy-url': address } }),
  )
  await expect(get()).rejects.toThrow('its response is not HTTP')
})
