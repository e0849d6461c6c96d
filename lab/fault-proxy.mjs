// A proxy between a client and the lab's API server that injects network failures and API errors.
import { createSecureServer } from 'node:http2'
import { createServer, request as sendRequest } from 'node:https'
import { pipeline } from 'node:stream'
import { buffer } from 'node:stream/consumers'
import { connect } from 'node:tls'
import { serve } from './serve.mjs'

const CONNECTION_HEADERS = /^(:.*|host|connection|keep-alive|transfer-encoding)$/
const WATCH_EXPIRED_STATUS = {
  code: 410,
  reason: 'Expired',
  message: 'too old resource version: 1 (2)',
}

/**
 * Starts the proxy, which records every request in `requests`. It calls `chooseFault(request)`,
 * which may be async and returns `undefined` to forward the request, or one of these faults:
 *
 *   { code, reason, message, details, headers }   respond with this Kubernetes Status
 *   { code, body, headers }                       respond with this body, as a load balancer would
 *   'reset'           drop the connection
 *   'hang'            never respond
 *   'lose-reply'      forward the request, then drop the connection when the server responds
 *   'cut-body'        drop the connection partway through the response body
 *   'silent-watch'    respond with 200, then send nothing
 *   'expired-watch'   respond with 200, then send an ERROR event with code 410
 *
 * The proxy supports only HTTP/1.1 unless `http2` is set. `clockSkewSeconds` is added to the `Date`
 * header of every response. A WebSocket, such as a port-forward, is recorded, and its only fault is 'reset'.
 */
export async function startFaultProxy(
  lab,
  chooseFault,
  { http2 = false, clockSkewSeconds = 0 } = {},
) {
  const requests = []
  const connections = new Map()

  async function handleRequest(incoming, response) {
    const connection = connections.get(incoming.socket.remotePort)
    const body = await buffer(incoming).catch(() => undefined)
    if (!body) return // The client disconnected before it had sent the whole request.
    const request = describeRequest(incoming, body)
    requests.push(request)
    request.fault = await chooseFault(request)
    if (connection.destroyed || incoming.stream?.destroyed) return
    response.setHeader('date', new Date(Date.now() + clockSkewSeconds * 1000).toUTCString())
    respondTo({ lab, request, body, response, dropConnection: () => connection.destroy() })
  }

  const tls = { cert: lab.cert, key: lab.key }
  const server = http2 ? createSecureServer({ ...tls, allowHTTP1: true }) : createServer(tls)
  server.on('secureConnection', (socket) => connections.set(socket.remotePort, socket))
  server.on('request', handleRequest)
  server.on('upgrade', async (incoming, socket) => {
    const request = describeRequest(incoming, '')
    requests.push(request)
    request.fault = await chooseFault(request)
    if (request.fault === 'reset') socket.destroy()
    else forwardUpgrade(lab, incoming, socket)
  })
  return { ...(await serve(server)), requests }
}

function describeRequest({ method, url, headers }, body) {
  const { pathname, searchParams } = new URL(url, 'https://127.0.0.1')
  const isDryRun = searchParams.has('dryRun') || (method === 'DELETE' && body.includes('"dryRun"'))
  return {
    method,
    url,
    path: pathname,
    query: Object.fromEntries(searchParams),
    headers,
    body: body.toString(),
    isWatch: ['1', 'true'].includes(searchParams.get('watch')),
    isDryRun,
    isWrite: method !== 'GET' && !isDryRun,
    time: performance.now(),
  }
}

/** Injects the request's fault, if any. `forward` injects 'lose-reply' and 'cut-body'. */
function respondTo(exchange) {
  const { request, response, dropConnection } = exchange
  const { fault } = request
  const writeHead = (code, headers) =>
    response.writeHead(code, { 'content-type': 'application/json', ...headers })

  if (fault === 'reset') {
    dropConnection()
  } else if (fault === 'silent-watch') {
    writeHead(200).flushHeaders()
  } else if (fault === 'expired-watch') {
    const event = { type: 'ERROR', object: failureStatus(WATCH_EXPIRED_STATUS) }
    writeHead(200).end(`${JSON.stringify(event)}\n`)
  } else if (fault?.code) {
    const { headers, body, ...status } = fault
    writeHead(status.code, headers).end(body ?? JSON.stringify(failureStatus(status)))
  } else if (fault !== 'hang') {
    forward(exchange)
  }
}

function forward({ lab, request, body, response, dropConnection }) {
  const { method, url: path, fault } = request
  const headers = { ...forwardableHeaders(request.headers), 'content-length': body.length }
  const target = { host: '127.0.0.1', port: lab.port, ca: lab.cert, method, path, headers }
  const upstream = sendRequest(target, (reply) => {
    request.status = reply.statusCode
    reply.on('error', () => response.destroy())
    if (fault === 'lose-reply') return dropConnection()
    delete reply.headers.date
    response.writeHead(reply.statusCode, forwardableHeaders(reply.headers)).flushHeaders()
    if (fault !== 'cut-body') return reply.pipe(response)
    reply.once('data', (bytes) =>
      response.write(bytes.subarray(0, bytes.length >> 1), dropConnection),
    )
  })
  upstream.on('error', () => response.destroy()).end(body)
  response.on('close', () => upstream.destroy())
}

function forwardUpgrade(lab, { method, url, headers }, socket) {
  const upstream = connect({ host: '127.0.0.1', port: lab.port, ca: lab.cert })
  const headerLines = Object.entries(headers).map(([name, value]) => `${name}: ${value}\r\n`)
  upstream.write(`${method} ${url} HTTP/1.1\r\n${headerLines.join('')}\r\n`)
  pipeline(socket, upstream, socket, () => {})
}

/** Removes HTTP/2 pseudo-headers, and the headers that apply only to a single connection. */
function forwardableHeaders(headers) {
  const kept = Object.entries(headers).filter(([name]) => !CONNECTION_HEADERS.test(name))
  return Object.fromEntries(kept)
}

function failureStatus(status) {
  return { kind: 'Status', apiVersion: 'v1', status: 'Failure', ...status }
}
