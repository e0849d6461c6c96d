// Chooses where the kubeconfig user's credentials come from.
//
// client-node ignores a user's tokenFile field. Its token file reader, meant for pods, sends a
// trailing line break as part of the token, fails if the file disappears, and does not read the
// file again after a 401. client-node also runs the exec plugin of a user who has a token, which
// kubectl does not do.
import type { Clock } from '../../model/clock.js'
import type { KubeContext } from './context.js'
import type { Credential, CredentialSource, SignInDependencies } from './credential.js'
import type { Endpoint } from './endpoint.js'
import { createExecPluginSource } from './exec-plugin.js'
import type { KubeconfigMap } from './kubeconfig-map.js'
import { createOidcProviderSource } from './oidc-provider.js'

const TOKEN_FILE_CACHE_MS = 60_000

/** Gets the credentials of the context's user, in kubectl's order of precedence. */
export function createUserCredentialSource(
  { user, cluster }: KubeContext,
  endpoint: Endpoint,
  dependencies: SignInDependencies,
): CredentialSource {
  const staticCredential: Credential = {
    token: user.string('token'),
    username: user.string('username'),
    password: user.string('password'),
    cert: user.readPem('client-certificate'),
    key: user.readPem('client-key'),
  }
  const { token, username, cert } = staticCredential
  if (token && username) {
    throw user.invalidInput('both a token and a username are set', 'remove one of them.')
  }
  let renewableSource: CredentialSource = () => Promise.resolve({})
  if (user.raw('tokenFile')) {
    renewableSource = createTokenFileSource(user, dependencies.clock)
  } else if (user.raw('auth-provider') && !token) {
    renewableSource = createAuthProviderSource(user.map('auth-provider'), dependencies)
  } else if (user.raw('exec') && !token && !username && !cert) {
    renewableSource = createExecPluginSource(user.map('exec'), cluster, endpoint, dependencies)
  }
  return async (signal) => ({ ...staticCredential, ...(await renewableSource(signal)) })
}

/**
 * Reads the token file on every call, because the kubelet rotates a pod's token. While the file is
 * missing or empty, the last known token is used.
 */
function createTokenFileSource(user: KubeconfigMap, clock: Clock): CredentialSource {
  let token = user.string('token')
  const readToken = (): Credential => {
    try {
      token = user.readFile('tokenFile').toString().trim() || token
    } catch (error) {
      if (!token) throw error
    }
    if (!token) {
      throw user.invalidInput('the tokenFile is empty', 'write the token to that file first.')
    }
    return { token, expiresAt: clock.date().getTime() + TOKEN_FILE_CACHE_MS }
  }
  // Report a missing or empty file now, before the first request.
  readToken()
  return () => Promise.resolve(readToken())
}

function createAuthProviderSource(
  provider: KubeconfigMap,
  dependencies: SignInDependencies,
): CredentialSource {
  if (provider.requiredString('name') === 'oidc') {
    return createOidcProviderSource(provider.map('config'), dependencies)
  }
  throw provider.invalidInput(
    'only oidc is supported, as in kubectl since 1.26',
    'regenerate the kubeconfig so that it uses gke-gcloud-auth-plugin for GKE or kubelogin for AKS.',
  )
}
