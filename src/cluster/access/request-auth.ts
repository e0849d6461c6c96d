import { createPrivateKey, X509Certificate } from 'node:crypto'
import type { RequestOptions } from 'node:https'
// The package's index would load the whole generated API client. See scripts/unused-imports.js.
import { KubeConfig } from '@kubernetes/client-node/dist/config.js'
import type { Redactor } from '../../redact/redactor.js'
import { SignInError, type Credential } from './credential.js'
import type { Endpoint } from './endpoint.js'

/** How a request carries a credential: in the Authorization header, the TLS handshake, or both. */
export interface RequestAuth {
  authorization?: string
  tls: Pick<RequestOptions, 'ca' | 'cert' | 'key'>
}

/**
 * Validates a credential, has its secrets redacted, and lets client-node turn it into request
 * options. The agent that client-node adds is not used: agent.ts says why.
 */
export async function buildRequestAuth(
  credential: Credential,
  { server, ca }: Endpoint,
  redactor: Redactor,
): Promise<RequestAuth> {
  const { username, password = '', cert, key } = credential
  const token = credential.token?.trim()
  for (const secret of [token, password, key, toBase64(key)]) {
    if (secret) redactor.addCredential(secret)
  }
  if (token && /[^ -~]/.test(token)) {
    throw new SignInError({
      message: 'the token contains a line break or another character that is not printable ASCII',
      next: 'copy the token again, on one line. A token from a Secret must be decoded from base64 exactly once.',
    })
  }
  if (cert && !isMatchingKeyPair(cert, key ?? '')) {
    throw new SignInError({
      message: 'the client certificate and key are not a matching, unencrypted pair in PEM',
      next: 'export the kubeconfig with `kubectl config view --minify --flatten`.',
    })
  }

  const config = new KubeConfig()
  config.loadFromClusterAndUser(
    // KubeConfig rejects an http:// server unless skipTLSVerify is set.
    {
      name: 'cluster',
      server: server.href,
      caData: toBase64(ca),
      skipTLSVerify: server.protocol === 'http:',
    },
    {
      name: 'user',
      token,
      username,
      password,
      certData: toBase64(cert),
      keyData: cert && toBase64(key),
    },
  )
  const headers: { Authorization?: string } = {}
  const options: RequestOptions = { headers }
  await config.applyToHTTPSOptions(options)

  const basicAuth = toBase64(options.auth ?? undefined)
  if (basicAuth) redactor.addCredential(basicAuth)
  return {
    authorization: headers.Authorization ?? (basicAuth && `Basic ${basicAuth}`),
    tls: { ca: options.ca, cert: options.cert, key: options.key },
  }
}

function isMatchingKeyPair(cert: string, key: string): boolean {
  try {
    // The empty passphrase keeps OpenSSL from prompting on the terminal if the key is encrypted.
    return new X509Certificate(cert).checkPrivateKey(createPrivateKey({ key, passphrase: '' }))
  } catch {
    return false
  }
}

function toBase64(text: string | undefined): string | undefined {
  return text && Buffer.from(text).toString('base64')
}
