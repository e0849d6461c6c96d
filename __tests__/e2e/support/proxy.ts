/** What each of these does is told in lab/fault-proxy.mjs. */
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

export interface ProxiedRequest {
  method: string
  url: string
  path: string
  query: Record<string, string>
  headers: Record<string, string>
  body: string
  isWatch: boolean
  isDryRun: boolean
  /** Neither a read nor a dry run. */
  isWrite: boolean
  /** When it arrived, as `performance.now()`. */
  time: number
  fault?: Fault
  /** The real server's answer, if it was asked. */
  status?: number
}

export type Decide = (request: ProxiedRequest) => Fault | undefined | Promise<Fault | undefined>

export interface Proxy {
  /** The path of the administrator's kubeconfig, by way of this proxy. */
  kubeconfig: string
  port: number
  /** Drops every open connection. */
  cut: () => void
  close: () => void
}

export interface FaultProxy extends Proxy {
  requests: ProxiedRequest[]
}

/** Gives `fault` to the first `count` requests that match. */
export function first(
  count: number,
  matches: (request: ProxiedRequest) => boolean,
  fault: Fault,
): Decide {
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
