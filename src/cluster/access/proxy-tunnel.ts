// Libraries perform the handshake with the proxy, and agent.ts uses the resulting socket. No
// library's agent is used to send the requests, because each one gets a case wrong:
// - https-proxy-agent passes on a proxy's 403 as if the API server had sent it, waits forever for a
//   proxy that does not respond, and does not apply the agent's TLS options to the API server.
// - socks-proxy-agent cannot cancel a handshake, so its socket stays open after a run is cancelled.
//   Its time limit also applies after the handshake, where it would end an idle watch.
// - hpagent leaves the brackets off an IPv6 address in CONNECT, and sends the IP address of an
//   https proxy as SNI, which TLS forbids.
//
// The libraries are loaded on first use, because they are slow to load and most runs have no proxy.
import { EventEmitter, once } from 'node:events'
import type { ClientRequest } from 'node:http'
import { connect, type Socket } from 'node:net'
import { unescape } from 'node:querystring'
import type { ConnectionOptions } from 'node:tls'
import { createAbortScope } from '../../model/abort.js'
import { encodeBasicAuth, unbracketedHost } from './proxy-settings.js'

const HANDSHAKE_TIMEOUT_MS = 15_000
const DEFAULT_SOCKS_PORT = 1080

interface Destination {
  host: string
  port: number
}

/**
 * Opens a socket to `destination` through `proxy`, and destroys it when `closed` aborts. As in
 * kubectl, an https proxy is verified with the cluster's own `tls` options.
 */
export async function openTunnel(
  proxy: URL,
  destination: Destination,
  tls: ConnectionOptions,
  closed: AbortSignal,
): Promise<Socket> {
  const scope = createAbortScope(closed)
  const timer = setTimeout(() => scope.abort(), HANDSHAKE_TIMEOUT_MS)
  try {
    const socket = proxy.protocol.startsWith('socks')
      ? await openSocksTunnel(proxy, destination, scope.signal)
      : await openHttpTunnel(proxy, destination, tls, scope.signal)
    return socket.once('close', () => scope.abort())
  } catch (error) {
    const cause = scope.signal.aborted ? explainAbort(closed) : error
    scope.abort()
    const { message, code = 'ECONNREFUSED' } = cause as NodeJS.ErrnoException
    throw errorWithCode(`cannot connect through the proxy ${proxy.host}: ${message || code}`, code)
  } finally {
    clearTimeout(timer)
  }
}

async function openHttpTunnel(
  proxy: URL,
  destination: Destination,
  tls: ConnectionOptions,
  signal: AbortSignal,
): Promise<Socket> {
  const { HttpsProxyAgent } = await import(/* webpackMode: "eager" */ 'https-proxy-agent')
  // The credentials go in a header, because the library prints its URL when DEBUG is set.
  const hasCredentials = proxy.username || proxy.password
  const headers = hasCredentials ? { 'Proxy-Authorization': `Basic ${encodeBasicAuth(proxy)}` } : {}
  const agent = new HttpsProxyAgent(proxy.origin, { ...tls, headers, signal, keepAlive: true })

  // Node gives no request to createConnection, and the library uses one only as an event emitter.
  const events = new EventEmitter()
  let response = { statusCode: 0, statusText: '' }
  events.once('proxyConnect', (received: typeof response) => (response = received))
  const options = { ...destination, secureEndpoint: false } as const
  // eslint-disable-next-line @typescript-eslint/no-unsafe-class-instance-assignment -- see `events`
  const socket = await agent.connect(events as ClientRequest, options)

  const { statusCode, statusText } = response
  if (statusCode === 200) return socket
  if (!statusCode) throw new Error('its response is not HTTP')
  // A proxy that refuses the request will refuse it again, but a 5xx error may be transient.
  const code = statusCode < 500 ? 'ERR_PROXY_REFUSED' : 'ECONNREFUSED'
  throw errorWithCode(`it responded with ${statusCode} ${statusText}`, code)
}

async function openSocksTunnel(
  proxy: URL,
  destination: Destination,
  signal: AbortSignal,
): Promise<Socket> {
  const { SocksClient } = await import(/* webpackMode: "eager" */ '#socks')
  const address = { host: unbracketedHost(proxy), port: Number(proxy.port || DEFAULT_SOCKS_PORT) }
  // A socket that the library opens itself cannot be destroyed during the handshake.
  const socket = connect({ ...address, signal })
  await once(socket, 'connect')
  await SocksClient.createConnection({
    command: 'connect',
    destination,
    existing_socket: socket,
    proxy: {
      ...address,
      type: 5,
      userId: unescape(proxy.username),
      password: unescape(proxy.password),
    },
  })
  return socket
}

/** Node reports a closed connection and a timeout with the same AbortError. */
function explainAbort(closed: AbortSignal): Error {
  return closed.aborted
    ? new Error('the connection was closed')
    : errorWithCode(`it did not respond within ${HANDSHAKE_TIMEOUT_MS / 1000} s`, 'ETIMEDOUT')
}

/** The code decides whether the request is retried. See ../classify.ts. */
function errorWithCode(message: string, code: string): Error {
  return Object.assign(new Error(message), { code })
}
