// The entry point of this folder, which turns a kubeconfig into an authenticated connection.
//
// client-node's KubeConfig turns a credential into request options (see request-auth.ts). Where a
// file here does work that KubeConfig also offers, a comment says what KubeConfig gets wrong.
import { setMaxListeners } from 'node:events'
import { Agent as HttpsAgent } from 'node:https'
import { setImmediate } from 'node:timers/promises'
import type { SecureContextOptions } from 'node:tls'
import memoize from 'memoize'
import type { Host } from '../../model/host.js'
import type { Access, Connection } from '../connection.js'
import { Http2Connection } from '../http2.js'
import { createAgent, openTlsSocket } from './agent.js'
import { selectContext, type KubeContext } from './context.js'
import { CredentialCache, type Expiring } from './credential-cache.js'
import type { CredentialSource, SignInDependencies } from './credential.js'
import { readEndpoint, readServerUrl, type Endpoint } from './endpoint.js'
import { readImpersonationHeaders } from './impersonation.js'
import { createJobTokenSource } from './job-token.js'
import { loadKubeconfigs } from './load-kubeconfigs.js'
import { buildRequestAuth } from './request-auth.js'
import { createUserCredentialSource } from './user-credentials.js'

/** The inputs that say which cluster to connect to, and as which user. */
export interface ConnectOptions {
  kubeconfig?: string
  context?: string
  oidcAudience?: string
}

/**
 * Reads and validates the kubeconfig. No credential plugin runs and no socket opens until the
 * first request needs one, or `preconnect` is called.
 */
// eslint-disable-next-line @typescript-eslint/require-await -- invalid input must reject, not throw
export async function connect(
  options: ConnectOptions,
  dependencies: SignInDependencies,
): Promise<Connection> {
  const { host, reporter } = dependencies
  const context = selectContext(
    loadKubeconfigs(options.kubeconfig, host),
    options.context,
    (cluster) => !options.oidcAudience && readServerUrl(cluster).protocol === 'https:',
  )
  const endpoint = readEndpoint(context.cluster, host.env, reporter.redactor)
  const fetchCredential = selectCredentialSource(options, context, endpoint, dependencies)
  const impersonationHeaders = readImpersonationHeaders(context.user)

  const lifetime = new AbortController()
  setMaxListeners(0, lifetime.signal)
  // An open TLS connection cannot change its client certificate, so each certificate gets its own.
  const getTransports = memoize(
    (tls: SecureContextOptions) => createTransports(endpoint, tls, host.env, lifetime.signal),
    { cacheKey: ([{ cert }]) => String(cert) },
  )

  async function signIn(): Promise<Expiring<Access>> {
    const credential = await fetchCredential(lifetime.signal)
    const { authorization, tls } = await buildRequestAuth(credential, endpoint, reporter.redactor)
    const headers = {
      ...impersonationHeaders,
      ...(authorization && { Authorization: authorization }),
    }
    return { value: { ...getTransports(tls), headers }, expiresAt: credential.expiresAt }
  }

  const cache = new CredentialCache(signIn, dependencies, lifetime.signal)
  return {
    server: endpoint.server,
    context: context.name,
    namespace: context.namespace,
    preconnect: async () => {
      const { user } = context
      if (options.oidcAudience || user.raw('exec') || user.raw('auth-provider')) return
      // The first request signs in again, and reports the error.
      cache.get(lifetime.signal).catch(() => undefined)
      // Nothing is sent until the event loop has polled for I/O, which it does between two immediates.
      await setImmediate()
      await setImmediate()
    },
    getAccess: (signal) => cache.get(signal),
    invalidate: (access) => cache.invalidate(access),
    close: () => lifetime.abort(),
  }
}

function createTransports(
  endpoint: Endpoint,
  tls: SecureContextOptions,
  env: Host['env'],
  closed: AbortSignal,
): Pick<Access, 'agent' | 'http2'> {
  const { server } = endpoint
  const agent = createAgent(endpoint, tls, env, closed)
  if (!(agent instanceof HttpsAgent)) return { agent }
  const http2 = new Http2Connection(server, (protocols) => openTlsSocket(agent, server, protocols))
  return { agent, http2 }
}

function selectCredentialSource(
  { oidcAudience }: ConnectOptions,
  context: KubeContext,
  endpoint: Endpoint,
  dependencies: SignInDependencies,
): CredentialSource {
  if (endpoint.server.protocol === 'https:') {
    return oidcAudience
      ? createJobTokenSource(oidcAudience, dependencies)
      : createUserCredentialSource(context, endpoint, dependencies)
  }
  if (oidcAudience) {
    throw context.cluster.invalidInput(
      'the server uses http, so the OIDC token would be sent unencrypted',
      'use an https server, or remove oidc-audience.',
    )
  }
  // kubectl sends no credentials over plain HTTP. client-node would send the token.
  return () => Promise.resolve({})
}
