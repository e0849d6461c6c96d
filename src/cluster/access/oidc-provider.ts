import { once } from 'node:events'
import http, { type IncomingMessage } from 'node:http'
import https from 'node:https'
import { text } from 'node:stream/consumers'
import { unlessAborted, withTimeLimit } from '../../model/abort.js'
import { digString } from '../../model/json.js'
import { ProblemError } from '../../model/problem.js'
import { createAgent } from './agent.js'
import {
  expiryOf,
  parseJson,
  SignInError,
  type CredentialSource,
  type SignInContext,
} from './credential.js'
import { readAuthority } from './endpoint.js'
import type { Fields } from './fields.js'
import { proxyFromEnvironment } from './proxy.js'

const PATIENCE = 10_000
const NEXT = 'sign in to the identity provider again, and save the new kubeconfig.'

/** kubectl's `oidc` auth-provider: a stored ID token, and a refresh token to get the next one. */
export function oidcProvider(
  config: Fields,
  { host, clock, reporter }: SignInContext,
): CredentialSource {
  const ca = readAuthority(config, 'idp-certificate-authority')
  const secret = config.text('client-secret')
  let stored = config.text('id-token')
  let refreshToken = config.text('refresh-token')
  for (const value of [secret, stored, refreshToken]) {
    if (value) reporter.redactor.addCredential(value)
  }

  async function ask(url: string, signal: AbortSignal, form?: URLSearchParams): Promise<unknown> {
    const server = new URL(url)
    const proxy = proxyFromEnvironment(server, host.env, reporter.redactor)
    const client = [config.required('client-id'), secret ?? ''].map(encodeURIComponent)
    const request = (server.protocol === 'http:' ? http : https).request(server, {
      agent: createAgent({ server, proxy }, { ca }, signal),
      ...(form && {
        method: 'POST',
        auth: secret && client.join(':'),
        headers: { 'content-type': 'application/x-www-form-urlencoded' },
      }),
    })
    const [response] = (await once(request.end(form?.toString()), 'response')) as [IncomingMessage]
    const answer = parseJson(await text(response))
    const { statusCode = 0 } = response
    if (statusCode === 200) return answer
    const message = `the identity provider ${server.host} answered ${statusCode}`
    const passing = statusCode >= 500 || statusCode === 429
    throw new SignInError({ message, detail: digString(answer, 'error'), next: NEXT }, { passing })
  }

  async function refresh(signal: AbortSignal): Promise<string> {
    if (!refreshToken) {
      const message = "the kubeconfig's id-token is no longer valid, and it has no refresh-token"
      throw new SignInError({ message, next: NEXT })
    }
    const issuer = config.required('idp-issuer-url').replace(/\/$/, '')
    const metadata = await ask(`${issuer}/.well-known/openid-configuration`, signal)
    const form = new URLSearchParams({ grant_type: 'refresh_token', refresh_token: refreshToken })
    if (!secret) form.set('client_id', config.required('client-id'))
    const answer = await ask(digString(metadata, 'token_endpoint') ?? '', signal, form)
    refreshToken = digString(answer, 'refresh_token') ?? refreshToken
    reporter.redactor.addCredential(refreshToken)
    const token = digString(answer, 'id_token')
    if (token) return token
    throw new SignInError({ message: 'the identity provider gave no id_token', next: NEXT })
  }

  return async (signal) => {
    const usable = stored && (expiryOf(stored) ?? 0) > clock.date().getTime() ? stored : undefined
    stored = undefined
    try {
      const expired = (): Error => new Error('No answer in time')
      const limit = { clock, milliseconds: PATIENCE, parent: signal, expired }
      const token =
        usable ?? (await withTimeLimit(limit, (over) => unlessAborted(over, refresh(over))))
      return { token, expires: expiryOf(token) }
    } catch (error) {
      signal.throwIfAborted()
      if (error instanceof ProblemError) throw error
      const note = {
        message: 'cannot reach the identity provider',
        detail: (error as Error).message,
        next: "check the kubeconfig's idp-issuer-url and idp-certificate-authority.",
      }
      throw new SignInError(note, { passing: true })
    }
  }
}
