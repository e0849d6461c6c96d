import type { Clock } from '../../model/clock.js'
import type { Access } from '../connection.js'
import type { Context } from './context.js'
import type { Credential, CredentialSource, SignInContext } from './credential.js'
import type { Endpoint } from './endpoint.js'
import type { Fields } from './fields.js'
import { oidcProvider } from './oidc-provider.js'
import { pluginCredentials } from './plugin.js'

const TOKEN_FILE_LIFE = 60_000

/** The credentials of the context's user, in kubectl's order of precedence. */
export function userCredentials(
  { user, cluster }: Context,
  endpoint: Endpoint,
  surroundings: SignInContext,
): CredentialSource {
  const fixed: Credential = {
    token: user.text('token'),
    username: user.text('username'),
    password: user.text('password'),
    cert: user.pem('client-certificate'),
    key: user.pem('client-key'),
  }
  if (fixed.token && fixed.username) {
    throw user.invalid('both a token and a username are set', 'keep one of them.')
  }
  let source: CredentialSource = () => Promise.resolve({})
  if (user.raw('tokenFile')) {
    source = tokenFile(user, surroundings.clock)
  } else if (user.raw('auth-provider') && !fixed.token) {
    source = authProvider(user.map('auth-provider'), surroundings)
  } else if (user.raw('exec') && !fixed.token && !fixed.username && !fixed.cert) {
    source = pluginCredentials(user.map('exec'), { fields: cluster, endpoint }, surroundings)
  }
  return async (signal) => ({ ...fixed, ...(await source(signal)) })
}

/** The kubelet replaces a pod's token from time to time. The last one read serves in between. */
function tokenFile(user: Fields, clock: Clock): CredentialSource {
  let token = user.text('token')
  const read = (): Credential => {
    try {
      token = user.file('tokenFile').toString().trim() || token
    } catch (error) {
      if (!token) throw error
    }
    if (!token) throw user.invalid('its tokenFile is empty', 'write the token to that file first.')
    return { token, expires: clock.date().getTime() + TOKEN_FILE_LIFE }
  }
  read()
  return () => Promise.resolve(read())
}

function authProvider(provider: Fields, surroundings: SignInContext): CredentialSource {
  if (provider.required('name') === 'oidc') {
    return oidcProvider(provider.map('config'), surroundings)
  }
  throw provider.invalid(
    'only oidc is supported, as in kubectl since 1.26',
    'write the kubeconfig anew, to use gke-gcloud-auth-plugin for GKE or kubelogin for AKS.',
  )
}

export function impersonation(user: Fields): Access['headers'] {
  const extra = user.map('as-user-extra')
  const wanted: [string, (string | undefined)[]][] = [
    ['User', [user.text('as')]],
    ['Uid', [user.text('as-uid')]],
    ['Group', user.texts('as-groups')],
    ...extra.keys().map((key): [string, string[]] => [`Extra-${escapeKey(key)}`, extra.texts(key)]),
  ]
  const headers: Access['headers'] = {}
  for (const [name, given] of wanted) {
    const values = given.filter((value) => value !== undefined)
    if (values.some((value) => /\p{Cc}/u.test(value))) {
      throw user.invalid('a name to impersonate holds a line break or a control character')
    }
    // Node sends each character of a header as one byte, and the server reads UTF-8.
    const encoded = values.map((value) => Buffer.from(value).toString('latin1'))
    if (encoded.length > 0) headers[`Impersonate-${name}`] = encoded
  }
  if (Object.keys(headers).length > 0 && !user.text('as')) {
    throw user.invalid('as-uid, as-groups and as-user-extra need a user', 'set `as` too.')
  }
  return headers
}

function escapeKey(key: string): string {
  return encodeURIComponent(key).replaceAll('(', '%28').replaceAll(')', '%29')
}
