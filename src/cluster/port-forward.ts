// client-node's PortForward is not used. It signs in and connects by itself, so it would bypass the
// shared credentials, their renewal and the proxy settings. It also cannot be cancelled, never ends
// its output stream, and loses the API server's reason for a refusal.
import type { IncomingMessage } from 'node:http'
import { Duplex } from 'node:stream'
import type { WebSocket } from 'ws'
import { createAbortScope, unlessAborted } from '../model/abort.js'
import { parseErrorResponse, parseNetworkError } from './api-error.js'
import type { Api } from './api.js'
import type { Connection } from './connection.js'
import { parseMissingPermission } from './problems.js'
import { pathOf, PODS } from './resource.js'
import { buildUrl, readBody, USER_AGENT } from './transport.js'

/** A TCP port of one pod. */
export interface PodPort {
  namespace: string
  pod: string
  port: number
}

/** The tunnel could not be opened, or broke. This says nothing about the app at its other end. */
export class TunnelError extends Error {
  /** The HTTP status, if the API server refused to open the tunnel. */
  readonly status?: number

  /** Such as `get pods/portforward in shop`, if that is why it refused. */
  readonly missingPermission?: string

  constructor(message: string, status?: number, missingPermission?: string) {
    super(message)
    this.missingPermission = missingPermission
    this.status = status
  }
}

/** The tunnel works, but the pod refused or reset the connection to its port. */
export class PortClosedError extends Error {}

// Each message of this protocol starts with the number of its channel. The first message on each
// channel holds only the port number.
const PROTOCOL = 'v4.channel.k8s.io'
const DATA_CHANNEL = 0
const PORT_NUMBER_BYTES = 2

const HANDSHAKE_TIMEOUT_MS = 35_000
const MAX_MESSAGE_BYTES = 1 << 20
/** The close code of a WebSocket whose connection ended without a close frame. */
const ABNORMAL_CLOSURE = 1006

/**
 * Opens one TCP connection to a pod's port through the API server. The stream fails with a
 * `PortClosedError` or a `TunnelError`. Aborting `signal` closes it, also after it has opened.
 */
export async function openPortForward(
  api: Api,
  target: PodPort,
  signal: AbortSignal,
): Promise<Duplex> {
  const { connection } = api.client
  try {
    return await openStream(connection, target, signal).catch((error: unknown) => {
      // The credentials have been invalidated, so the second attempt renews them.
      const isUnauthorized = error instanceof TunnelError && error.status === 401
      if (isUnauthorized) return openStream(connection, target, signal)
      throw error
    })
  } catch (error) {
    signal.throwIfAborted()
    if (error instanceof TunnelError) throw error
    throw new TunnelError(`cannot open ${describe(target)}: ${parseNetworkError(error).message}`)
  }
}

async function openStream(
  connection: Connection,
  target: PodPort,
  signal: AbortSignal,
): Promise<Duplex> {
  // Loaded on first use, because most runs open no tunnel.
  const { WebSocket } = await import(/* webpackMode: "eager" */ 'ws')
  const access = await connection.getAccess(signal)
  signal.throwIfAborted()
  const path = `${pathOf(PODS, target.namespace, target.pod)}/portforward`
  const url = buildUrl(connection.server, { path, query: { ports: target.port } })
  const socket = new WebSocket(url, PROTOCOL, {
    agent: access.agent,
    // ws passes the headers on to Node, which also takes lists. The types of ws do not say so.
    headers: { 'user-agent': USER_AGENT, ...(access.headers as Record<string, string>) },
    handshakeTimeout: HANDSHAKE_TIMEOUT_MS,
    maxPayload: MAX_MESSAGE_BYTES,
    perMessageDeflate: false,
  })
  const stream = new PortStream(socket, target, signal)
  const opened = new Promise((resolve, reject) => {
    socket.once('open', resolve).once('error', reject)
    socket.once('unexpected-response', (request, response) => {
      // ws destroys this connection, so no other request may take it from the agent's pool.
      request.shouldKeepAlive = false
      if (response.statusCode === 401) connection.invalidate(access)
      readRefusal(target, response).then(reject, reject)
    })
  })
  try {
    await unlessAborted(signal, opened)
    return stream
  } catch (error) {
    stream.destroy()
    throw error
  }
}

async function readRefusal(target: PodPort, response: IncomingMessage): Promise<TunnelError> {
  const { statusCode: code = 0 } = response
  const { message } = parseErrorResponse({ code, body: await readBody(response) })
  const permission = parseMissingPermission(new Error(message))
  const cause = permission ? ` without permission to ${permission}` : `: ${message}`
  return new TunnelError(`cannot open ${describe(target)}${cause}`, code, permission)
}

function describe({ namespace, pod, port }: PodPort): string {
  return `the port-forward to port ${port} of pod ${namespace}/${pod}`
}

/** Interprets a message on the error channel, which the container runtime words. */
function parseForwardingError(target: PodPort, message: string): Error {
  const { pod, port } = target
  if (/connection refused/i.test(message)) {
    return new PortClosedError(`pod ${pod} refused the connection to localhost:${port}`)
  }
  if (/connection reset by peer|broken pipe/i.test(message)) {
    return new PortClosedError(`pod ${pod} reset the connection to port ${port}`)
  }
  return new TunnelError(`${describe(target)} failed: ${message}`)
}

/** The bytes of the data channel. The protocol has no half-close, so ending the stream closes it. */
class PortStream extends Duplex {
  readonly #socket: WebSocket
  readonly #scope: AbortController
  readonly #openedChannels = new Set<number>()
  #isReaderWaiting = false
  /** How the connection ended: with an error, or cleanly (null). */
  #ending?: Error | null

  constructor(socket: WebSocket, target: PodPort, signal: AbortSignal) {
    // With this limit, `_read` is called only once everything that was pushed has been read.
    super({ readableHighWaterMark: 0 })
    this.#socket = socket
    this.#scope = createAbortScope(signal)
    this.#scope.signal.addEventListener('abort', () => this.destroy())
    const fail = (cause: string): void =>
      this.#endAfterData(new TunnelError(`${describe(target)} failed: ${cause}`))
    socket.on('message', (message: Buffer) => this.#receive(message, target))
    socket.on('error', (error) => fail(error.message))
    socket.on('close', (code) => {
      if (code === ABNORMAL_CLOSURE) fail('the connection to the API server was lost')
      else this.#endAfterData(null)
    })
  }

  override _read(): void {
    this.#isReaderWaiting = true
    if (this.#ending === undefined) this.#socket.resume()
    else this.#endAfterData(this.#ending)
  }

  override _write(data: Buffer, _encoding: string, done: () => void): void {
    // A write fails only on a closed socket, and the reading side reports why it closed.
    this.#socket.send(Buffer.concat([Buffer.of(DATA_CHANNEL), data]), () => done())
  }

  override _final(done: () => void): void {
    this.#socket.close()
    done()
  }

  override _destroy(error: Error | null, done: (error: Error | null) => void): void {
    this.#scope.abort()
    this.#socket.terminate()
    done(error)
  }

  #receive(message: Buffer, target: PodPort): void {
    const [channel = DATA_CHANNEL] = message
    const data = message.subarray(this.#openedChannels.has(channel) ? 1 : 1 + PORT_NUMBER_BYTES)
    this.#openedChannels.add(channel)
    if (data.length === 0) return
    if (channel === DATA_CHANNEL) {
      this.#isReaderWaiting = false
      if (!this.push(data)) this.#socket.pause()
    } else {
      this.#endAfterData(parseForwardingError(target, data.toString()))
    }
  }

  /** Destroying a stream discards its unread data, and an app may respond and then reset. */
  #endAfterData(ending: Error | null): void {
    this.#ending ??= ending
    if (!this.#isReaderWaiting) return
    if (this.#ending) this.destroy(this.#ending)
    else this.push(null)
  }
}
