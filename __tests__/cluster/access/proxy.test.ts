import { once } from 'node:events'
import http from 'node:http'
import https from 'node:https'
import net from 'node:net'
import { pipeline, type Duplex } from 'node:stream'
import { expect, test } from '@jest/globals'
import { proxyFromEnvironment } from '../../../src/cluster/access/proxy.js'
import { Redactor } from '../../../src/redact/redactor.js'
import { base64, identity, kubeconfig, listen, open, plainPort, port } from './stand-ins.js'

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
  const proxy = proxyFromEnvironment(new URL(server), env, new Redactor())
  expect(proxy?.href).toBe(proxied ? 'http://proxy.test:3128/' : undefined)
})

// Only these proxies know where cluster.test is.
const cluster = { server: 'https://cluster.test:6443' }
const login = 'me:p%40ssword'

function join(socket: Duplex, target = port) {
  pipeline(socket, net.connect(target, '127.0.0.1'), socket, () => socket.destroy())
}

async function httpProxy(server: http.Server, target = port) {
  const asked: unknown[] = []
  server.on('connect', ({ url, headers }, socket) => {
    asked.push([url, headers['proxy-authorization']])
    socket.write('HTTP/1.1 200 OK\r\n\r\n')
    join(socket, target)
  })
  return { asked, address: `127.0.0.1:${await listen(server)}` }
}

test.each(['http', 'https'])('keeps one tunnel through an %s proxy-url', async (scheme) => {
  const server = scheme === 'http' ? http.createServer() : https.createServer(identity)
  const { asked, address } = await httpProxy(server)
  const text = kubeconfig({
    cluster: { ...cluster, 'proxy-url': `${scheme}://${login}@${address}` },
  })
  const { get, credentials } = await open(text, { env: { NO_PROXY: '*' } })
  await get()
  expect((await get()).servername).toBe('cluster.test')
  expect(asked).toEqual([['cluster.test:6443', `Basic ${base64('me:p@ssword')}`]])
  expect(credentials).toEqual(['p%40ssword', 'p@ssword', base64('me:p@ssword')])
})

test.each([
  ['HTTPS_PROXY', 'https', port],
  ['HTTP_PROXY', 'http', plainPort],
])('goes through %s', async (name, scheme, target) => {
  const { asked, address } = await httpProxy(http.createServer(), target)
  const text = kubeconfig({ cluster: { server: `${scheme}://cluster.test:6443` } })
  const { get } = await open(text, { env: { [name]: address } })
  expect((await get()).headers.host).toEqual(['cluster.test:6443'])
  expect(asked).toEqual([['cluster.test:6443', undefined]])
})

test('checks the certificate at the end of a tunnel', async () => {
  const { address } = await httpProxy(http.createServer())
  const { get } = await open(
    kubeconfig({ cluster: { server: 'https://other.test', 'proxy-url': address } }),
  )
  await expect(get()).rejects.toMatchObject({ code: 'ERR_TLS_CERT_ALTNAME_INVALID' })
})

test('goes through a SOCKS proxy, which resolves the name', async () => {
  let heard = ''
  const socks = net.createServer(async (socket) => {
    for (const answer of [
      [5, 2],
      [1, 0],
      [5, 0, 0, 1, 0, 0, 0, 0, 0, 0],
    ]) {
      heard += String(await once(socket, 'data'))
      socket.write(Buffer.from(answer))
    }
    join(socket)
  })
  const url = `socks5://${login}@127.0.0.1:${await listen(socks)}`
  const { get } = await open(kubeconfig({ cluster: { ...cluster, 'proxy-url': url } }))
  expect((await get()).servername).toBe('cluster.test')
  expect(heard).toMatch(/me.p@ssword.*cluster\.test/s)
})

test.each([
  ['407 Proxy Authentication Required', 'ERR_PROXY_REFUSED'],
  ['503 Service Unavailable', 'ECONNREFUSED'],
])('names a proxy that answers %s', async (status, code) => {
  const proxy = http.createServer()
  proxy.on('connect', (_request, socket) => socket.end(`HTTP/1.1 ${status}\r\n\r\n`))
  const address = `127.0.0.1:${await listen(proxy)}`
  const { get } = await open(kubeconfig({ cluster: { ...cluster, 'proxy-url': address } }))
  await expect(get()).rejects.toMatchObject({
    code,
    message: `proxy ${address}: answered ${status}`,
  })
})

test.each(['http', 'socks5'])('stops waiting for a silent %s proxy when closed', async (scheme) => {
  const silent = net.createServer()
  const url = `${scheme}://127.0.0.1:${await listen(silent)}`
  const { connection, get } = await open(kubeconfig({ cluster: { ...cluster, 'proxy-url': url } }))
  const waiting = get()
  const [socket] = await once(silent, 'connection')
  await once(socket, 'data')
  connection.close()
  await expect(waiting).rejects.toThrow(/^proxy .* closed/)
})
