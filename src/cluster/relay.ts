// Lets a child process read the cluster without our credentials. It gets a URL on the loopback
// interface, and its requests go through our client, so every way of signing in, proxies and retries
// work for it too. It can write nothing.
import { once } from 'node:events'
import { createServer, type IncomingMessage } from 'node:http'
import type { AddressInfo } from 'node:net'
import memoize from 'memoize'
import { digString } from '../model/json.js'
import { type Random, randomHex } from '../model/random.js'
import type { Api } from './api.js'
import { ApiError } from './api-error.js'
import { isPathOfAny, withPendingResources } from './pending-resources.js'
import type { ApiResource } from './resource.js'

export interface RelayOptions {
  random: Random
  /** Kinds to list in discovery although the cluster does not serve them yet. It may grow. */
  pending: readonly ApiResource[]
  /** The paths of objects to report as missing. It may change. */
  hiddenPaths: ReadonlySet<string>
  /** Called with each response of the cluster, before the child process sees it. */
  onRead: (body: unknown) => void
}

export interface Relay {
  /** Its random path keeps other local users out, so pass it in the environment, not as an argument. */
  url: string
  /** The errors of the requests that failed, except for a 404. */
  errors: unknown[]
  /** Waits for the reads whose replies a process did not wait for. Returns whether there were any. */
  finishAbandonedReads(): Promise<boolean>
  close(): void
}

interface Reply {
  code: number
  body: unknown
}

const discoveryTypeOf = (version: string): string =>
  `application/json;g=apidiscovery.k8s.io;v=${version};as=APIGroupDiscoveryList`

// One response then lists every kind. Otherwise each group is read, and a broken one would be retried.
const ACCEPT_DISCOVERY = `${discoveryTypeOf('v2')},${discoveryTypeOf('v2beta1')},application/json`

const NOT_FOUND = failure(404, 'NotFound', 'the server could not find the requested resource')

/** Each path is read only once, so every process that uses the relay sees the same cluster. */
export async function startRelay(api: Api, options: RelayOptions): Promise<Relay> {
  const { random, pending, hiddenPaths, onRead } = options
  const prefix = `/${randomHex(random, 32)}`
  const errors: unknown[] = []

  const read = memoize(async (target: string): Promise<Reply> => {
    const { pathname: path, searchParams } = new URL(target, 'http://relay')
    try {
      const body = await api.client.requestJson({
        operation: `read ${path}`,
        method: 'GET',
        path,
        query: Object.fromEntries(searchParams),
        headers: /^\/apis?$/.test(path) ? { accept: ACCEPT_DISCOVERY } : {},
        signal: api.signal,
      })
      onRead(body)
      return { code: 200, body }
    } catch (error) {
      if (error instanceof ApiError && error.code === 404) return NOT_FOUND
      errors.push(error)
      // The client has retried already, and would be asked again after a 5xx.
      return failure(403, 'Forbidden', (error as Error).message)
    }
  })

  async function answer({ method, url = '' }: IncomingMessage): Promise<Reply> {
    if (method !== 'GET' || !url.startsWith(`${prefix}/`)) {
      return failure(403, 'Forbidden', 'this request is not relayed')
    }
    const target = url.slice(prefix.length).replace(/^\/+/, '/')
    const [path = ''] = target.split('?')
    if (hiddenPaths.has(path) || isPathOfAny(path, pending)) return NOT_FOUND
    const reply = await read(target)
    if (reply.code === 403) return reply
    const body = withPendingResources(path, reply.code === 200 ? reply.body : undefined, pending)
    return body ? { code: 200, body } : reply
  }

  const undelivered = new Set<Promise<Reply>>()
  const server = createServer((request, response) => {
    const reply = answer(request)
    undelivered.add(reply)
    void reply.then(({ code, body }) => {
      if (response.destroyed) return
      undelivered.delete(reply)
      response.writeHead(code, { 'content-type': contentTypeOf(body) }).end(JSON.stringify(body))
    })
  })
  await once(server.listen(0, '127.0.0.1'), 'listening')
  return {
    url: `http://127.0.0.1:${(server.address() as AddressInfo).port}${prefix}`,
    errors,
    async finishAbandonedReads() {
      const replies = [...undelivered]
      undelivered.clear()
      return (await Promise.all(replies)).length > 0
    },
    close: () => server.close().closeAllConnections(),
  }
}

function contentTypeOf(body: unknown): string {
  const [group, version = ''] = digString(body, 'apiVersion')?.split('/') ?? []
  return group === 'apidiscovery.k8s.io' ? discoveryTypeOf(version) : 'application/json'
}

function failure(code: number, reason: string, message: string): Reply {
  const body = { apiVersion: 'v1', kind: 'Status', status: 'Failure', code, reason, message }
  return { code, body }
}
