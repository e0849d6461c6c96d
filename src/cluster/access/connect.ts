import { setMaxListeners } from 'node:events'
import type { Agent } from 'node:http'
import type { Access, Connection } from '../connection.js'
import { createAgent } from './agent.js'
import { chooseContext, type Context } from './context.js'
import type { CredentialSource, SignInContext } from './credential.js'
import { readEndpoint, readServer, type Endpoint } from './endpoint.js'
import { jobToken } from './job-token.js'
import { locateKubeconfigs } from './locate.js'
import { present } from './present.js'
import { Renewal } from './renewal.js'
import { impersonation, userCredentials } from './user.js'

export interface ConnectRequest {
  kubeconfig?: string
  context?: string
  oidcAudience?: string
}

/** Reads the kubeconfig. No plugin runs and no socket opens until the first `access`. */
// eslint-disable-next-line @typescript-eslint/require-await -- so that bad input rejects
export async function connect(
  request: ConnectRequest,
  surroundings: SignInContext,
): Promise<Connection> {
  const { host, reporter } = surroundings
  const context = chooseContext(
    locateKubeconfigs(request.kubeconfig, host),
    request.context,
    (cluster) => !request.oidcAudience && readServer(cluster).protocol === 'https:',
  )
  const endpoint = readEndpoint(context.cluster, host.env, reporter.redactor)
  const source = chooseSource(request, context, endpoint, surroundings)
  const actingAs = impersonation(context.user)

  const closing = new AbortController()
  setMaxListeners(0, closing.signal)
  // A connection keeps the identity that it began with, so each client certificate has its agent.
  const agents = new Map<string | undefined, Agent>()

  async function signIn(): Promise<{ value: Access; expires?: number }> {
    const credential = await source(closing.signal)
    const { authorization, tls } = await present(credential, endpoint, reporter.redactor)
    const agent = agents.get(credential.cert) ?? createAgent(endpoint, tls, closing.signal)
    agents.set(credential.cert, agent)
    const headers = { ...actingAs, ...(authorization && { Authorization: authorization }) }
    return { value: { agent, headers }, expires: credential.expires }
  }

  const renewal = new Renewal(signIn, surroundings, closing.signal)
  return {
    server: endpoint.server,
    context: context.name,
    namespace: context.namespace,
    access: (signal) => renewal.get(signal),
    refused: (access) => renewal.discard(access),
    close: () => closing.abort(),
  }
}

function chooseSource(
  { oidcAudience }: ConnectRequest,
  context: Context,
  endpoint: Endpoint,
  surroundings: SignInContext,
): CredentialSource {
  if (endpoint.server.protocol === 'https:') {
    return oidcAudience
      ? jobToken(oidcAudience, surroundings)
      : userCredentials(context, endpoint, surroundings)
  }
  if (oidcAudience) {
    throw context.cluster.invalid(
      'the OIDC token would be sent unencrypted',
      'use an https server, or remove oidc-audience.',
    )
  }
  // As in kubectl, no credential travels in the clear.
  return () => Promise.resolve({})
}
