import { X509Certificate } from 'node:crypto'
import type { Host } from '../../model/host.js'
import type { Redactor } from '../../redact/redactor.js'
import type { Fields } from './fields.js'
import { parseProxy, proxyFromEnvironment } from './proxy.js'

/** A server, the way to it, and how to know that it is the right one. */
export interface Endpoint {
  server: URL
  proxy?: URL
  /** PEM. Without it, Node's own authorities are trusted. */
  ca?: string
  insecure?: boolean
  serverName?: string
}

export function readEndpoint(cluster: Fields, env: Host['env'], redactor: Redactor): Endpoint {
  const server = readServer(cluster)
  const ca = readAuthority(cluster, 'certificate-authority')
  const insecure = cluster.flag('insecure-skip-tls-verify')
  if (ca && insecure) {
    throw cluster.invalid(
      'both a certificate authority and insecure-skip-tls-verify are set',
      'remove insecure-skip-tls-verify.',
    )
  }
  const proxyUrl = cluster.text('proxy-url')
  const proxy = proxyUrl
    ? parseProxy(proxyUrl, "the kubeconfig's proxy-url", redactor)
    : proxyFromEnvironment(server, env, redactor)
  return { server, proxy, ca, insecure, serverName: cluster.text('tls-server-name') }
}

export function readServer(cluster: Fields): URL {
  const text = cluster.required('server')
  const server = URL.canParse(text) ? new URL(text) : undefined
  if (!server || !/^https?:$/.test(server.protocol)) {
    throw cluster.invalid('server is not a URL', 'write it as https://HOST:PORT.')
  }
  if (server.username || server.password) {
    throw cluster.invalid('server has a login in its URL', "move it to the context's user.")
  }
  return server
}

/** Node passes over a broken authority in silence, and then blames the server's certificate. */
export function readAuthority(fields: Fields, key: string): string | undefined {
  const pem = fields.pem(key)
  try {
    if (pem !== undefined) new X509Certificate(pem)
    return pem
  } catch {
    throw fields.invalid(
      `${key} is not a PEM certificate`,
      'export the kubeconfig with `kubectl config view --minify --flatten`; without --flatten, certificates are left out.',
    )
  }
}
