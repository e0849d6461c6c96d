// Node's http module is used because `fetch` cannot send a request over a given stream, set the Host
// header, or use the proxy rules and certificate authorities of the project's other requests.
import { once } from 'node:events'
import http, { type IncomingMessage } from 'node:http'
import https from 'node:https'
import { isIP } from 'node:net'
import { type Duplex, pipeline, type Readable, type Transform } from 'node:stream'
import { connect as connectTls } from 'node:tls'
import { constants, createBrotliDecompress, createUnzip } from 'node:zlib'
import { createAgent } from '../../cluster/access/agent.js'
import { findProxyInEnvironment, unbracketedHost } from '../../cluster/access/proxy-settings.js'
import { parseNetworkError } from '../../cluster/api-error.js'
import { PortClosedError, TunnelError } from '../../cluster/port-forward.js'
import { USER_AGENT } from '../../cluster/transport.js'
import { createAbortScope, unlessAborted, withTimeLimit } from '../../model/abort.js'
import type { Clock } from '../../model/clock.js'
import { formatDuration } from '../../model/duration.js'
import type { Host } from '../../model/host.js'
import type { Redactor } from '../../redact/redactor.js'

export interface CheckRequest {
  url: URL
  method: string
  headers: Record<string, string>
  body?: string
}

export interface CheckRequestOptions {
  /** Opens a tunnel for one request. Without it, the request is sent from this machine. */
  connect?: (signal: AbortSignal) => Promise<Duplex>
  env: Host['env']
  /** Learns the password of a proxy in `env`. */
  redactor: Redactor
  clock: Clock
  signal: AbortSignal
  /** Limits opening each tunnel, and separately the request together with its redirects. */
  timeoutMs: number
  /** Applies to the decompressed body. */
  maxBodyBytes: number
}

export interface CheckResponse {
  status: number
  /** The names are in lower case. The values of a repeated header are joined with commas. */
  headers: Record<string, string>
  body: string
  isTruncated: boolean
  /** The time until the last byte of the response, without the time for opening tunnels. */
  seconds: number
}

/** The app or its host gave no complete HTTP response. */
export class NoResponseError extends Error {
  /** The system's error code, if there is one. */
  readonly code?: string

  constructor(message: string, code?: string) {
    super(message)
    this.code = code
  }
}

/** The code for a pod that refused or reset a port-forward's connection. */
export const PORT_CLOSED = 'EPORTCLOSED'

const MAX_REDIRECTS = 5
const REDIRECT_STATUSES = [301, 302, 303, 307, 308]

// `finishFlush` accepts an empty body, which the response to a HEAD request has.
const unzip = (): Transform => createUnzip({ finishFlush: constants.Z_SYNC_FLUSH })
const DECOMPRESSORS = new Map<string | undefined, () => Transform>([
  ['gzip', unzip],
  ['deflate', unzip],
  ['br', () => createBrotliDecompress({ finishFlush: constants.BROTLI_OPERATION_FLUSH })],
])

const CAUSES_BY_CODE: [RegExp, (host: string) => string][] = [
  [/^ECONNREFUSED$/, (host) => `${host} refused the connection`],
  [/^(ECONNRESET|EPIPE)$/, (host) => `${host} closed the connection before it had responded`],
  [/^(ENOTFOUND|EAI_AGAIN)$/, (host) => `the host name of ${host} cannot be resolved`],
  [/CERT|SELF_SIGNED|UNABLE_TO_/, (host) => `the certificate of ${host} is not trusted`],
  [/^(EPROTO$|ERR_SSL_)/, (host) => `the TLS handshake with ${host} failed`],
  [/^HPE_/, (host) => `the response of ${host} is not valid HTTP/1.1`],
  [/^(Z_|ERR__)/, (host) => `the response of ${host} cannot be decompressed`],
]

/**
 * Sends a request and follows redirects within its origin. Any other redirect is returned, so that
 * the headers reach no other host. Rejects with a `NoResponseError`, or with a `TunnelError` if the
 * port-forward or the proxy failed.
 */
export async function sendCheckRequest(
  request: CheckRequest,
  options: CheckRequestOptions,
): Promise<CheckResponse> {
  let seconds = 0
  for (let redirects = 0; ; redirects++) {
    const response = await sendOnce(request, options, options.timeoutMs - seconds * 1000)
    seconds += response.seconds
    const next = redirects < MAX_REDIRECTS ? followRedirect(request, response) : undefined
    if (!next) return { ...response, seconds }
    request = next
  }
}

function followRedirect(
  request: CheckRequest,
  { status, headers: { location } }: CheckResponse,
): CheckRequest | undefined {
  if (!REDIRECT_STATUSES.includes(status) || !location) return undefined
  // With a Host header, the app knows itself by that name, and redirects to it.
  const publicUrl = new URL(request.url)
  const [, host] = Object.entries(request.headers).find(([name]) => /^host$/i.test(name)) ?? []
  if (host) Object.assign(publicUrl, { port: '', host })
  if (!URL.canParse(location, publicUrl.href)) return undefined
  const { origin, pathname, search } = new URL(location, publicUrl)
  if (origin !== publicUrl.origin && origin !== request.url.origin) return undefined

  const url = Object.assign(new URL(request.url), { pathname, search })
  // The rule that browsers follow.
  const becomesGet =
    status === 303 ? request.method !== 'HEAD' : status < 303 && request.method === 'POST'
  if (!becomesGet) return { ...request, url }
  const headers = Object.entries(request.headers).filter(([name]) => !/^content-/i.test(name))
  return { url, method: 'GET', headers: Object.fromEntries(headers) }
}

/** Sends one request on a connection of its own. */
async function sendOnce(
  request: CheckRequest,
  options: CheckRequestOptions,
  remainingMs: number,
): Promise<CheckResponse> {
  const { clock, timeoutMs, maxBodyBytes } = options
  const { host } = request.url
  const within = `within ${formatDuration(timeoutMs)}`
  const connectionScope = createAbortScope(options.signal)
  const limit = <T>(milliseconds: number, error: Error, work: Promise<T>): Promise<T> =>
    withTimeLimit({ clock, milliseconds, parent: options.signal, expired: () => error }, (signal) =>
      unlessAborted(signal, work),
    )
  try {
    const outgoing = await limit(
      timeoutMs,
      new TunnelError(`the tunnel to ${host} did not open ${within}`),
      openRequest(request, options, connectionScope.signal),
    )
    return await limit(
      remainingMs,
      new NoResponseError(`${host} did not respond ${within}`),
      readResponse(outgoing, clock, maxBodyBytes).catch((error: unknown) => {
        throw toRequestError(error, host)
      }),
    )
  } finally {
    connectionScope.abort()
  }
}

/** Resolves once any tunnel is open. The request is sent as soon as it has a connection. */
async function openRequest(
  { url, method, headers, body }: CheckRequest,
  { connect, env, redactor }: CheckRequestOptions,
  signal: AbortSignal,
): Promise<http.ClientRequest> {
  const tunnel = await connect?.(signal)
  const proxy = tunnel ? undefined : findProxyInEnvironment(url, env, redactor)
  const outgoing = (url.protocol === 'https:' ? https : http).request(url, {
    method,
    signal,
    headers: {
      host: url.host,
      accept: '*/*',
      'user-agent': USER_AGENT,
      ...(body !== undefined && { 'content-length': Buffer.byteLength(body) }),
      ...headers,
    },
    ...(tunnel
      ? { createConnection: () => secureIfHttps(tunnel, url) }
      : { agent: createAgent({ server: url, proxy }, {}, env, signal) }),
  })
  // The request is destroyed after its last reader has gone, which must not crash the process.
  outgoing.on('error', () => undefined).end(body)
  if (!proxy) return outgoing
  // A failure up to here may be the proxy's own, so it does not count against the app.
  await once(outgoing, 'socket').catch((error: unknown) => {
    throw new TunnelError((error as Error).message)
  })
  return outgoing
}

/** No public authority signs a pod's certificate, and the tunnel already identifies the pod. */
function secureIfHttps(tunnel: Duplex, url: URL): Duplex {
  if (url.protocol !== 'https:') return tunnel
  const servername = isIP(unbracketedHost(url)) ? undefined : url.hostname
  return connectTls({ socket: tunnel, servername, rejectUnauthorized: false })
}

async function readResponse(
  outgoing: http.ClientRequest,
  clock: Clock,
  maxBodyBytes: number,
): Promise<CheckResponse> {
  const startedAt = clock.now()
  const response = await new Promise<IncomingMessage>((resolve, reject) => {
    outgoing.once('error', reject).once('response', (received) => {
      // Only the request learns why a connection broke, and a body without a length would just end.
      outgoing.once('error', (error) => received.complete || received.destroy(error))
      resolve(received)
    })
  })
  // Not the end of the stream, because containerd closes a tunnel a second later than the app does.
  let lastByteAt = clock.now()
  const chunks: Buffer[] = []
  let size = 0
  for await (const chunk of decompress(response) as AsyncIterable<Buffer>) {
    lastByteAt = clock.now()
    chunks.push(chunk)
    size += chunk.length
    if (size > maxBodyBytes) break
  }
  const headers = Object.entries(response.headersDistinct).map(
    ([name, values = []]) => [name, values.join(', ')] as const,
  )
  return {
    status: response.statusCode ?? 0,
    headers: Object.fromEntries(headers),
    // Unlike Buffer's `toString`, TextDecoder removes a byte order mark, which JSON.parse rejects.
    body: new TextDecoder().decode(Buffer.concat(chunks, Math.min(size, maxBodyBytes))),
    isTruncated: size > maxBodyBytes,
    seconds: (lastByteAt - startedAt) / 1000,
  }
}

function decompress(response: IncomingMessage): Readable {
  const createDecompressor = DECOMPRESSORS.get(response.headers['content-encoding']?.toLowerCase())
  // The reader gets the pipeline's error from its last stream.
  return createDecompressor ? pipeline(response, createDecompressor(), () => undefined) : response
}

function toRequestError(error: unknown, host: string): Error {
  if (error instanceof TunnelError) return error
  if (error instanceof PortClosedError) return new NoResponseError(error.message, PORT_CLOSED)
  const { code, message } = parseNetworkError(error)
  const [, describeCause] = CAUSES_BY_CODE.find(([pattern]) => pattern.test(String(code))) ?? []
  const cause = describeCause?.(host)
  return new NoResponseError(
    cause ? `${cause} (${code})` : `${host} gave no response: ${message}`,
    String(code),
  )
}
