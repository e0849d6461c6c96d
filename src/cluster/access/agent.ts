// client-node also creates an agent, but that one opens a new connection for every request, ignores
// HTTPS_PROXY, and sends a tls-server-name that is an IP address as SNI, which TLS forbids.
import { once } from 'node:events'
import http from 'node:http'
import https from 'node:https'
import { isIP, type Socket } from 'node:net'
import {
  checkServerIdentity,
  type ConnectionOptions,
  createSecureContext,
  type SecureContext,
  type SecureContextOptions,
  type TLSSocket,
} from 'node:tls'
import memoize from 'memoize'
import type { Host } from '../../model/host.js'
import type { Endpoint } from './endpoint.js'
import { unbracketedHost } from './proxy-settings.js'
import { openTunnel } from './proxy-tunnel.js'
import { readTrustedAuthorities } from './trust-store.js'

// Cloud load balancers drop a connection that has been idle for a minute, so stay well under that.
const TCP_KEEP_ALIVE_MS = 15_000
const HTTPS_PORT = 443

interface SocketOptions extends Omit<ConnectionOptions, 'port'> {
  host: string
  port: number | string
}

/** The method of an agent that Node documents as overridable, but leaves out of its types. */
interface SocketFactory<Created extends Socket = Socket> {
  createConnection: (
    options: SocketOptions,
    callback: (error: Error | null, socket?: Created) => void,
  ) => Created | undefined
}

function createContext(options: SecureContextOptions): SecureContext {
  // kubectl trusts any certificate that is given as the CA, even if it is not a root certificate.
  return createSecureContext({ ...options, allowPartialTrustChain: true })
}

// Parsing the trust store blocks the process, which would add to the response times of checks.
const getTrustStoreContext = memoize((env: Host['env']) =>
  createContext({ ca: readTrustedAuthorities(env) }),
)

/**
 * Creates a keep-alive agent for `endpoint`, whose connections share one TLS context and resume
 * each other's TLS sessions. All of its sockets are destroyed when `closed` aborts.
 */
export function createAgent(
  { server, proxy, skipTlsVerify, tlsServerName }: Endpoint,
  { ca, cert, key }: SecureContextOptions,
  env: Host['env'],
  closed: AbortSignal,
): http.Agent {
  const keepAlive = { keepAlive: true, keepAliveMsecs: TCP_KEEP_ALIVE_MS }
  const isHttps = server.protocol === 'https:'
  const verifiesCertificates = (isHttps || proxy?.protocol === 'https:') && !skipTlsVerify
  const usesTrustStore = verifiesCertificates && !ca
  const secureContext =
    usesTrustStore && !cert
      ? getTrustStoreContext(env)
      : createContext({ ca: usesTrustStore ? readTrustedAuthorities(env) : ca, cert, key })
  const tls = { secureContext, rejectUnauthorized: !skipTlsVerify }
  const serverNameOverride: https.AgentOptions = tlsServerName
    ? {
        servername: isIP(tlsServerName) ? '' : tlsServerName,
        checkServerIdentity: (_host, certificate) =>
          checkServerIdentity(tlsServerName, certificate),
      }
    : {}
  const agent = isHttps
    ? new https.Agent({ ...keepAlive, ...tls, ...serverNameOverride })
    : new http.Agent(keepAlive)

  const sockets = new Set<Socket>()
  const track = (socket: Socket): Socket => {
    sockets.add(socket)
    // The request that uses the socket still gets its errors. This listener keeps an error from
    // crashing the process while no request uses the socket.
    socket.on('error', () => undefined).once('close', () => sockets.delete(socket))
    return socket.setNoDelay(true).setKeepAlive(true, TCP_KEEP_ALIVE_MS)
  }
  closed.addEventListener('abort', () => {
    for (const socket of sockets) socket.destroy(new Error('the connection was closed'))
  })

  const factory = agent as unknown as SocketFactory
  const createSocket = factory.createConnection.bind(agent) as (options: SocketOptions) => Socket
  factory.createConnection = (options, callback) => {
    if (!proxy) return track(createSocket(options))
    openTunnel(proxy, { host: options.host, port: Number(options.port) }, tls, closed)
      .then(track)
      .then((socket) => (isHttps ? createSocket({ ...options, socket }) : socket))
      .then((socket) => callback(null, socket), callback)
    return undefined
  }
  return agent
}

/** Opens a TLS socket with the settings of an HTTPS `agent`, but outside the agent's pool. */
export async function openTlsSocket(
  agent: https.Agent,
  server: URL,
  protocols: string[],
): Promise<TLSSocket> {
  const host = unbracketedHost(server)
  const options: SocketOptions = {
    servername: isIP(host) ? '' : host,
    ...agent.options,
    host,
    port: server.port || HTTPS_PORT,
    ALPNProtocols: protocols,
  }
  const socket = await new Promise<TLSSocket>((resolve, reject) => {
    const direct = (agent as unknown as SocketFactory<TLSSocket>).createConnection(
      options,
      (error, tunnelled) => {
        if (error) reject(error)
        else if (tunnelled) resolve(tunnelled)
      },
    )
    if (direct) resolve(direct)
  })
  await once(socket, 'secureConnect')
  return socket
}
