// Types and helpers for the lab's proxies, which sit between a run and the API server.

/** A failure that the fault proxy can inject. lab/fault-proxy.mjs describes each one. */
export type Fault =
  | 'reset'
  | 'hang'
  | 'lose-reply'
  | 'cut-body'
  | 'silent-watch'
  | 'expired-watch'
  | {
      code: number
      reason?: string
      message?: string
      details?: object
      body?: string
      headers?: Record<string, string>
    }

export const FORBIDDEN: Fault = { code: 403, reason: 'Forbidden', message: 'not today' }
export const UNAVAILABLE: Fault = { code: 503, message: 'try later' }

/** A request that the fault proxy has received. */
export interface ProxiedRequest {
  method: string
  url: string
  path: string
  query: Record<string, string>
  headers: Record<string, string>
  body: string
  isWatch: boolean
  isDryRun: boolean
  /** True if the request is neither a read nor a dry run. */
  isWrite: boolean
  /** When the request arrived, as `performance.now()`. */
  time: number
  fault?: Fault
  /** The API server's status code, if the request was forwarded. */
  status?: number
}

/** Returns the fault to inject for a request, or `undefined` to forward the request. */
export type FaultSelector = (
  request: ProxiedRequest,
) => Fault | undefined | Promise<Fault | undefined>

export interface Proxy {
  /** The path of an administrator's kubeconfig that connects through this proxy. */
  kubeconfig: string
  port: number
  /** Drops every open connection. */
  cut: () => void
  close: () => void
}

export interface FaultProxy extends Proxy {
  requests: ProxiedRequest[]
}

/** Injects `fault` into the first `count` requests that match. */
export function failFirst(
  count: number,
  matches: (request: ProxiedRequest) => boolean,
  fault: Fault,
): FaultSelector {
  let seen = 0
  return (request) => (matches(request) && seen++ < count ? fault : undefined)
}

/** Returns a test for whether a request is a write whose path ends with `suffix`. */
export function isWriteTo(suffix: string): (request: ProxiedRequest) => boolean {
  return ({ isWrite, path }) => isWrite && path.endsWith(suffix)
}

/** The targets of the writes, such as `configmaps/settings`, in the order in which they arrived. */
export function writesOf(requests: ProxiedRequest[]): string[] {
  const writes = requests.filter(({ isWrite }) => isWrite)
  return writes.map(({ path }) => path.split('/').slice(-2).join('/'))
}
