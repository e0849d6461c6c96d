import { unlessAborted, withTimeLimit } from '../../model/abort.js'
import { expiryOf, SignInError, type CredentialSource, type SignInContext } from './credential.js'

const PATIENCE = 10_000
const PERMIT = 'give the job `permissions: id-token: write`. Pull requests from forks never get it.'

/** The CI job's own OIDC token, which lasts for minutes only. */
export function jobToken(audience: string, { host, clock }: SignInContext): CredentialSource {
  const { idToken } = host
  if (!idToken) {
    throw new SignInError({
      message: 'oidc-audience is set, but this job has no OIDC token',
      next: `on GitHub Actions, ${PERMIT} Elsewhere, point the kubeconfig's tokenFile at a token.`,
    })
  }
  return async (signal) => {
    try {
      const expired = (): Error => new Error('No answer in time')
      const limit = { clock, milliseconds: PATIENCE, parent: signal, expired }
      const token = await withTimeLimit(limit, (over) => unlessAborted(over, idToken(audience)))
      return { token, expires: expiryOf(token) }
    } catch (error) {
      signal.throwIfAborted()
      const detail = error instanceof Error ? error.message : String(error)
      const message = "cannot get the job's OIDC token"
      throw new SignInError({ message, detail, next: PERMIT }, { passing: true })
    }
  }
}
