import { type Agent, request as httpRequest } from 'node:http'
import { request as httpsRequest } from 'node:https'
import { finished } from 'node:stream/promises'
import { promisify } from 'node:util'
import { gunzip } from 'node:zlib'
import { makeRoomFor } from '../model/garbage.js'
import { toYamlSafe } from '../model/json.js'
import type { Access } from './connection.js'
import type { HttpResponse, OutgoingRequest } from './http.js'

/** One HTTP request, without the server's address or the credentials. */
export interface HttpRequest {
  method: 'GET' | 'POST' | 'PUT' | 'PATCH' | 'DELETE'
  path: string
  /** Parameters whose value is undefined are omitted. */
  query?: Record<string, string | number | boolean | undefined>
  headers?: Record<string, string>
  /** Sent as raw JSON, because client-node's models drop the fields that they do not know. */
  body?: unknown
  /** The response stays open, as that of a watch does. */
  isLongLived?: boolean
}

export const USER_AGENT = 'kube-rollout'

/** If the server's URL has a path, it is prefixed to the request's path. */
export function buildUrl(server: URL, { path, query }: Pick<HttpRequest, 'path' | 'query'>): URL {
  const url = new URL(server)
  url.pathname = server.pathname.replace(/\/$/, '') + path
  for (const [name, value] of Object.entries(query ?? {})) {
    if (value !== undefined) url.searchParams.set(name, String(value))
  }
  return url
}

/** Resolves when the response headers arrive. Aborting `signal` later also closes the body. */
export async function sendRequest(
  server: URL,
  { agent, http2, headers }: Access,
  request: HttpRequest,
  signal: AbortSignal,
): Promise<HttpResponse> {
  const body = request.body === undefined ? undefined : encodeBody(request.body)
  const outgoing: OutgoingRequest = {
    method: request.method,
    url: buildUrl(server, request),
    headers: {
      accept: 'application/json',
      'user-agent': USER_AGENT,
      ...(body && { 'content-type': 'application/json', 'content-length': body.length }),
      ...request.headers,
      ...headers,
    },
    body,
  }
  // A watch gets a connection of its own. Servers limit the streams on one HTTP/2 connection, and a
  // request above the limit would wait for a watch to end.
  const response = request.isLongLived ? undefined : await http2?.send(outgoing, signal)
  return response ?? sendOverHttp1(agent, outgoing, signal)
}

function sendOverHttp1(
  agent: Agent,
  { method, url, headers, body }: OutgoingRequest,
  signal: AbortSignal,
): Promise<HttpResponse> {
  return new Promise((resolve, reject) => {
    signal.throwIfAborted()
    const send = url.protocol === 'http:' ? httpRequest : httpsRequest
    const outgoing = send(url, { method, agent, headers })
    const abort = (): void => {
      // Reject now, because Node emits no error for a destroyed request until it has a socket.
      reject(signal.reason as Error)
      outgoing.destroy()
    }
    signal.addEventListener('abort', abort)
    outgoing.on('close', () => signal.removeEventListener('abort', abort))
    outgoing.on('response', resolve).on('error', reject).end(body)
  })
}

/** The server parses an apply's body as YAML. */
function encodeBody(body: unknown): Buffer {
  const json = JSON.stringify(body)
  makeRoomFor(json.length)
  return Buffer.from(toYamlSafe(json))
}

/** Reads a whole response body as text, and decompresses it if it is gzipped. */
export async function readBody(response: HttpResponse): Promise<string> {
  const chunks: Buffer[] = []
  response.on('data', (chunk: Buffer) => chunks.push(chunk))
  // An HTTP/2 stream also carries the request, which a server that refuses it does not read to its end.
  await finished(response, { writable: false })
  const bytes = Buffer.concat(chunks)
  const isGzipped = response.headers['content-encoding'] === 'gzip'
  makeRoomFor(bytes.length)
  return (isGzipped ? await promisify(gunzip)(bytes) : bytes).toString()
}

/** Returns the text of each `Warning` header. The headers have the form `299 - "text"`. */
export function parseWarnings({ headers }: HttpResponse): string[] {
  // Node decodes headers as Latin-1, but the server writes UTF-8.
  const header = Buffer.from(headers.warning ?? '', 'latin1').toString()
  return [...header.matchAll(/\d{3} \S+ "((?:[^"\\]|\\.)*)"/g)].map(([, text = '']) =>
    text.replace(/\\(.)/g, '$1'),
  )
}

/**
 * Yields each complete, non-blank line of a stream, wherever the chunk boundaries fall. A last line
 * with no newline is a truncated watch event, and is dropped.
 *
 * node:readline and split2 both yield that truncated line. On Node 24, readline also splits at
 * U+2028, which JSON allows in a string. split2 discards its buffered lines when the stream fails.
 */
export async function* readLines(chunks: AsyncIterable<Buffer>): AsyncGenerator<string> {
  let partialLine: Buffer[] = []
  for await (const chunk of chunks) {
    let start = 0
    for (let end; (end = chunk.indexOf('\n', start)) >= 0; start = end + 1) {
      const line = Buffer.concat([...partialLine, chunk.subarray(start, end)]).toString()
      partialLine = []
      if (line.trim()) yield line
    }
    partialLine.push(chunk.subarray(start))
  }
}
