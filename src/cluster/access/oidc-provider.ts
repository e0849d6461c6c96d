// client-node's OIDC authenticator cannot refresh a token: it passes the issuer to openid-client as
// a string where a URL is required, which throws. It also sends the request unauthenticated if the
// kubeconfig has only a refresh-token, or only an expired id-token.
import { once } from 'node:events'
import http, { type IncomingMessage } from 'node:http'
import https from 'node:https'
import { text } from 'node:stream/consumers'
import { unlessAborted, withTimeLimit } from '../../model/abort.js'
import { digString, parseJson } from '../../model/json.js'
import { ProblemError } from '../../model/problem.js'
import { createAgent } from './agent.js'
import {
  readJwtExpiry,
  SignInError,
  type CredentialSource,
  type SignInDependencies,
} from './credential.js'
import { readCaCertificate } from './endpoint.js'
import type { KubeconfigMap } from './kubeconfig-map.js'
import { findProxyInEnvironment } from './proxy-settings.js'

const REFRESH_TIMEOUT_MS = 10_000
const SIGN_IN_AGAIN = 'sign in to the identity provider again, and save the new kubeconfig.'

/**
 * Implements kubectl's `oidc` auth-provider. The first call returns the kubeconfig's ID token if it
 * is still valid. Every other call uses the refresh token to get a new ID token.
 */
export function createOidcProviderSource(
  config: KubeconfigMap,
  { host, clock, reporter }: SignInDependencies,
): CredentialSource {
  const ca = readCaCertificate(config, 'idp-certificate-authority')
  const clientSecret = config.string('client-secret')
  let storedIdToken = config.string('id-token')
  let refreshToken = config.string('refresh-token')
  for (const secret of [clientSecret, storedIdToken, refreshToken]) {
    if (secret) reporter.redactor.addCredential(secret)
  }

  /** Sends a GET request to the identity provider, or a POST request if there is a `form`. */
  async function requestJson(
    url: string,
    signal: AbortSignal,
    form?: URLSearchParams,
  ): Promise<unknown> {
    const server = new URL(url)
    const proxy = findProxyInEnvironment(server, host.env, reporter.redactor)
    const basicAuth = [config.requiredString('client-id'), clientSecret ?? '']
      .map(encodeURIComponent)
      .join(':')
    const request = (server.protocol === 'http:' ? http : https).request(server, {
      agent: createAgent({ server, proxy }, { ca }, host.env, signal),
      ...(form && {
        method: 'POST',
        auth: clientSecret && basicAuth,
        headers: { 'content-type': 'application/x-www-form-urlencoded' },
      }),
    })
    const [response] = (await once(request.end(form?.toString()), 'response')) as [IncomingMessage]
    const body = parseJson(await text(response))
    const { statusCode = 0 } = response
    if (statusCode === 200) return body
    const note = {
      message: `the identity provider ${server.host} responded with ${statusCode}`,
      detail: digString(body, 'error'),
      next: SIGN_IN_AGAIN,
    }
    throw new SignInError(note, { transient: statusCode >= 500 || statusCode === 429 })
  }

  async function refreshIdToken(signal: AbortSignal): Promise<string> {
    if (!refreshToken) {
      const message = 'the kubeconfig has no valid id-token, and no refresh-token to get a new one'
      throw new SignInError({ message, next: SIGN_IN_AGAIN })
    }
    const issuer = config.requiredString('idp-issuer-url').replace(/\/$/, '')
    const metadata = await requestJson(`${issuer}/.well-known/openid-configuration`, signal)
    const form = new URLSearchParams({ grant_type: 'refresh_token', refresh_token: refreshToken })
    if (!clientSecret) form.set('client_id', config.requiredString('client-id'))
    const tokens = await requestJson(digString(metadata, 'token_endpoint') ?? '', signal, form)
    refreshToken = digString(tokens, 'refresh_token') ?? refreshToken
    reporter.redactor.addCredential(refreshToken)
    const idToken = digString(tokens, 'id_token')
    if (idToken) return idToken
    const message = "the identity provider's response has no id_token"
    throw new SignInError({ message, next: SIGN_IN_AGAIN })
  }

  /** Returns the stored token at most once: a later call means it is expiring or was rejected. */
  function takeStoredIdToken(): string | undefined {
    const token = storedIdToken
    storedIdToken = undefined
    return token && (readJwtExpiry(token) ?? 0) > clock.date().getTime() ? token : undefined
  }

  return async (signal) => {
    try {
      const expired = (): Error => new Error('The request timed out.')
      const limit = { clock, milliseconds: REFRESH_TIMEOUT_MS, parent: signal, expired }
      const token =
        takeStoredIdToken() ??
        (await withTimeLimit(limit, (limited) => unlessAborted(limited, refreshIdToken(limited))))
      return { token, expiresAt: readJwtExpiry(token) }
    } catch (error) {
      signal.throwIfAborted()
      if (error instanceof ProblemError) throw error
      const note = {
        message: 'cannot reach the identity provider',
        detail: (error as Error).message,
        next: "check the kubeconfig's idp-issuer-url and idp-certificate-authority.",
      }
      throw new SignInError(note, { transient: true })
    }
  }
}
