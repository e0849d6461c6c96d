import { unlessAborted, withTimeLimit } from '../../model/abort.js'
import {
  readJwtExpiry,
  SignInError,
  type CredentialSource,
  type SignInDependencies,
} from './credential.js'

const TOKEN_REQUEST_TIMEOUT_MS = 10_000
const GRANT_PERMISSION =
  'give the job `permissions: id-token: write`. Pull requests from forks never get this permission.'

/** Signs in with the CI job's own OIDC token, which expires after a few minutes. */
export function createJobTokenSource(
  audience: string,
  { host, clock }: SignInDependencies,
): CredentialSource {
  const { idToken } = host
  if (!idToken) {
    throw new SignInError({
      message: 'oidc-audience is set, but this job has no OIDC token',
      next: `on GitHub Actions, ${GRANT_PERMISSION} In other CI systems, write a token to a file and set it as the kubeconfig's tokenFile.`,
    })
  }
  return async (signal) => {
    try {
      const expired = (): Error => new Error('The request timed out.')
      const limit = { clock, milliseconds: TOKEN_REQUEST_TIMEOUT_MS, parent: signal, expired }
      const token = await withTimeLimit(limit, (limited) =>
        unlessAborted(limited, idToken(audience)),
      )
      return { token, expiresAt: readJwtExpiry(token) }
    } catch (error) {
      signal.throwIfAborted()
      const detail = error instanceof Error ? error.message : String(error)
      const message = "cannot get the job's OIDC token"
      throw new SignInError({ message, detail, next: GRANT_PERMISSION }, { transient: true })
    }
  }
}
