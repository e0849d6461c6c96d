// A deploy starts with a burst of short requests. Over HTTP/1.1, each concurrent request needs a TLS
// handshake of its own, which costs more than the request does. HTTP/2 sends them all on one connection.
//
// The connection only saves time, so it is used until its first problem and is never opened again.
// The rest of the run then uses HTTP/1.1, where one dead connection costs one attempt at one request.
import {
  type ClientHttp2Session,
  type ClientHttp2Stream,
  connect,
  constants,
  type OutgoingHttpHeaders,
} from 'node:http2'
import type { TLSSocket } from 'node:tls'
import { unlessAborted } from '../model/abort.js'
import type { HttpResponse, OutgoingRequest } from './http.js'

// With the default of 64 kB, a large response would wait for a round trip after every 64 kB.
const RECEIVE_WINDOW_BYTES = 16 * 1024 * 1024

const SESSION_OPTIONS = {
  settings: { enablePush: false, initialWindowSize: RECEIVE_WINDOW_BYTES },
  // Node resets streams above these limits. Its defaults are 10 MB, which a few large Secrets exceed,
  // and 128 headers, which the warnings about one object can exceed.
  maxSessionMemory: 1000,
  maxHeaderListPairs: 2000,
}

/** One HTTP/2 connection to the API server, if the server offers the protocol. */
export class Http2Connection {
  /** Resolves to undefined if the handshake fails, or if the server chooses HTTP/1.1. */
  #session?: Promise<ClientHttp2Session | undefined>

  /** `openSocket` resolves after the TLS handshake, in which it offers `protocols`. */
  constructor(server: URL, openSocket: (protocols: string[]) => Promise<TLSSocket>) {
    this.#session = openSocket(['h2', 'http/1.1']).then(
      (socket) => startSession(server, socket),
      // The first request over HTTP/1.1 reports why the server cannot be reached.
      () => undefined,
    )
  }

  /**
   * Resolves when the response headers arrive. Resolves to undefined if the server has certainly not
   * processed the request, which must then be sent over HTTP/1.1.
   */
  async send(request: OutgoingRequest, signal: AbortSignal): Promise<HttpResponse | undefined> {
    const session = this.#session && (await this.#waitForHandshake(this.#session, signal))
    signal.throwIfAborted()
    if (!session || session.closed || session.destroyed) return undefined

    const stream = session.request(toHeaders(request), { endStream: !request.body })
    return new Promise((resolve, reject) => {
      const abort = (): void => {
        reject(signal.reason as Error)
        stream.destroy(signal.reason as Error)
      }
      const fail = (error: Error): void => {
        // Requests in flight may still finish. A request that timed out may mean a dead connection.
        session.close()
        // A server that is shutting down or rebalancing its clients refuses the newest requests.
        if (stream.rstCode === constants.NGHTTP2_REFUSED_STREAM) resolve(undefined)
        else reject(error)
      }
      signal.addEventListener('abort', abort)
      const stopListening = (): void => signal.removeEventListener('abort', abort)
      stream.once('end', stopListening).once('close', stopListening)
      stream.on('error', fail).on('response', (headers) => {
        resolve(Object.assign(stream, { statusCode: headers[':status'], headers }))
      })
      reportResetAsError(stream)
      if (request.body) stream.end(request.body)
    })
  }

  async #waitForHandshake(
    session: Promise<ClientHttp2Session | undefined>,
    signal: AbortSignal,
  ): Promise<ClientHttp2Session | undefined> {
    try {
      return await unlessAborted(signal, session)
    } catch (error) {
      // The handshake may never finish, so the next attempt must not wait for it.
      this.#session = undefined
      throw error
    }
  }
}

function startSession(server: URL, socket: TLSSocket): ClientHttp2Session | undefined {
  if (socket.alpnProtocol !== 'h2') {
    socket.destroy()
    return undefined
  }
  const session = connect(server.origin, { ...SESSION_OPTIONS, createConnection: () => socket })
  session.once('connect', () => session.setLocalWindowSize(RECEIVE_WINDOW_BYTES))
  // Each request in flight gets the error too.
  return session.on('error', () => undefined)
}

function toHeaders({ method, url, headers }: OutgoingRequest): OutgoingHttpHeaders {
  // Node's own `:authority` would name port 443, and lack the brackets of an IPv6 address.
  return {
    ...headers,
    ':method': method,
    ':authority': url.host,
    ':path': url.pathname + url.search,
  }
}

/** When the connection closes, Node ends its streams as if their responses were complete. */
function reportResetAsError(stream: ClientHttp2Stream): void {
  let hasResponse = false
  const check = (): void => {
    if (hasResponse && !stream.rstCode) return
    const error = new Error('the connection closed before the response was complete')
    stream.emit('error', Object.assign(error, { code: 'ECONNRESET' }))
  }
  stream.once('response', () => (hasResponse = true))
  stream.once('end', check).once('close', check)
}
