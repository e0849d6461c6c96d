import { X509Certificate } from 'node:crypto'
import type { Host } from '../../model/host.js'
import type { Redactor } from '../../redact/redactor.js'
import type { KubeconfigMap } from './kubeconfig-map.js'
import { findProxyInEnvironment, parseProxyUrl } from './proxy-settings.js'

/** A server's URL, the proxy to reach it through, and how to verify its TLS certificate. */
export interface Endpoint {
  server: URL
  proxy?: URL
  /** The CA certificates, in PEM. If unset, the system's CAs are trusted. */
  ca?: string
  skipTlsVerify?: boolean
  tlsServerName?: string
}

/** Reads a kubeconfig's cluster entry. Its proxy-url takes precedence over the proxy variables. */
export function readEndpoint(
  cluster: KubeconfigMap,
  env: Host['env'],
  redactor: Redactor,
): Endpoint {
  const server = readServerUrl(cluster)
  const ca = readCaCertificate(cluster, 'certificate-authority')
  const skipTlsVerify = cluster.boolean('insecure-skip-tls-verify')
  if (ca && skipTlsVerify) {
    throw cluster.invalidInput(
      'both a certificate authority and insecure-skip-tls-verify are set',
      'remove insecure-skip-tls-verify.',
    )
  }
  const proxyUrl = cluster.string('proxy-url')
  const proxy = proxyUrl
    ? parseProxyUrl(proxyUrl, "the kubeconfig's proxy-url", redactor)
    : findProxyInEnvironment(server, env, redactor)
  return { server, proxy, ca, skipTlsVerify, tlsServerName: cluster.string('tls-server-name') }
}

export function readServerUrl(cluster: KubeconfigMap): URL {
  const text = cluster.requiredString('server')
  const server = URL.canParse(text) ? new URL(text) : undefined
  if (!server || !/^https?:$/.test(server.protocol)) {
    throw cluster.invalidInput('server is not a URL', 'write it as https://HOST:PORT.')
  }
  if (server.username || server.password) {
    throw cluster.invalidInput(
      'the server URL contains a user name or password',
      "move the credentials to the context's user.",
    )
  }
  return server
}

/**
 * Reads a CA certificate and checks that it parses. Node would silently ignore an invalid one, and
 * then report the server's certificate as the problem.
 */
export function readCaCertificate(map: KubeconfigMap, key: string): string | undefined {
  const pem = map.readPem(key)
  try {
    if (pem !== undefined) new X509Certificate(pem)
    return pem
  } catch {
    throw map.invalidInput(
      `${key} is not a PEM certificate`,
      'export the kubeconfig with `kubectl config view --minify --flatten`. Without --flatten, kubectl leaves out the certificates.',
    )
  }
}
