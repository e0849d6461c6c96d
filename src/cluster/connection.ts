import type { Agent } from 'node:http'
import type { Http2Connection } from './http2.js'

/** What a request needs to reach the API server and authenticate. */
export interface Access {
  /** Keeps connections alive, and holds the TLS and proxy settings. */
  agent: Agent
  /** Has the same settings as the agent. Unset if the server does not use TLS. */
  http2?: Http2Connection
  /** The authorization and impersonation headers. */
  headers: Record<string, string | string[]>
}

/** A connection to one cluster, authenticated as one user. */
export interface Connection {
  /** The API server's URL. If it has a path, that path is prefixed to every API path. */
  server: URL
  /** The name of the kubeconfig context. */
  context: string
  /** The context's namespace, if it has one. */
  namespace?: string
  /** Starts to connect in the background, unless signing in would run a plugin or use the network. */
  preconnect(): Promise<void>
  /** Returns cached credentials while they are valid. Concurrent callers share one renewal. */
  getAccess(signal: AbortSignal): Promise<Access>
  /** Call this after a 401, so that the next request renews the credentials if that is possible. */
  invalidate(access: Access): void
  /** Closes every open socket and stops any running credential plugin. */
  close(): void
}
