import { createPrivateKey, X509Certificate } from 'node:crypto'
import type { RequestOptions } from 'node:https'
// Not the package's index, which loads the whole generated client. See scripts/bundle.mjs.
import { KubeConfig } from '@kubernetes/client-node/dist/config.js'
import type { Redactor } from '../../redact/redactor.js'
import { SignInError, type Credential } from './credential.js'
import type { Endpoint } from './endpoint.js'

/** How a credential is shown to the server: in a header, in the TLS handshake, or both. */
export interface Presentation {
  authorization?: string
  tls: Pick<RequestOptions, 'ca' | 'cert' | 'key'>
}

export async function present(
  credential: Credential,
  { server, ca }: Endpoint,
  redactor: Redactor,
): Promise<Presentation> {
  const { username, password = '', cert, key } = credential
  const token = credential.token?.trim()
  for (const secret of [token, password, key, base64(key)]) {
    if (secret) redactor.addCredential(secret)
  }
  if (token && /[^ -~]/.test(token)) {
    throw new SignInError({
      message: 'the token holds a line break or another character that no token has',
      next: 'copy it again, on one line. One taken from a Secret must be decoded from base64 once.',
    })
  }
  if (cert && !isPair(cert, key ?? '')) {
    throw new SignInError({
      message: 'the client certificate and key are not a matching, unencrypted pair in PEM',
      next: 'export the kubeconfig with `kubectl config view --minify --flatten`.',
    })
  }

  const config = new KubeConfig()
  config.loadFromClusterAndUser(
    // KubeConfig refuses plain HTTP unless it is told to skip TLS.
    {
      name: 'cluster',
      server: server.href,
      caData: base64(ca),
      skipTLSVerify: server.protocol === 'http:',
    },
    {
      name: 'user',
      token,
      username,
      password,
      certData: base64(cert),
      keyData: cert && base64(key),
    },
  )
  const headers: { Authorization?: string } = {}
  const options: RequestOptions = { headers }
  await config.applyToHTTPSOptions(options)

  const login = base64(options.auth ?? undefined)
  if (login) redactor.addCredential(login)
  return {
    authorization: headers.Authorization ?? (login && `Basic ${login}`),
    tls: { ca: options.ca, cert: options.cert, key: options.key },
  }
}

function isPair(cert: string, key: string): boolean {
  try {
    // Without a passphrase, OpenSSL would ask for one at the terminal.
    return new X509Certificate(cert).checkPrivateKey(createPrivateKey({ key, passphrase: '' }))
  } catch {
    return false
  }
}

function base64(text: string | undefined): string | undefined {
  return text && Buffer.from(text).toString('base64')
}
