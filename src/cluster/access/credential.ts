import type { Clock } from '../../model/clock.js'
import type { Host } from '../../model/host.js'
import { digNumber, parseJson } from '../../model/json.js'
import { ProblemError, type Note } from '../../model/problem.js'
import type { Reporter } from '../../events/reporter.js'

/** What a user authenticates with. A credential with no fields is anonymous. */
export interface Credential {
  token?: string
  username?: string
  password?: string
  /** A client certificate, in PEM. */
  cert?: string
  /** The client certificate's private key, in PEM. */
  key?: string
  /** Unix time in milliseconds. If unset, the credential is used until the server rejects it. */
  expiresAt?: number
}

/** Fetches a credential. A source does not cache: each call reads or requests it again. */
export type CredentialSource = (signal: AbortSignal) => Promise<Credential>

/** The parts of the runtime that signing in uses. */
export interface SignInDependencies {
  host: Host
  clock: Clock
  reporter: Reporter
}

/** A failure to get a credential. It is retried if it is `transient`. */
export class SignInError extends ProblemError {
  readonly transient: boolean

  constructor(note: Note, { transient = false } = {}) {
    super({ ...note, reason: 'Unauthorized' })
    this.transient = transient
  }
}

/**
 * Returns a JWT's expiry as Unix time in milliseconds, or undefined if the token states none.
 * client-node's `expirationFromToken` throws on a token that has two dots but is not a JWT.
 */
export function readJwtExpiry(token: string): number | undefined {
  const claims = parseJson(Buffer.from(token.split('.')[1] ?? '', 'base64url').toString())
  const seconds = digNumber(claims, 'exp')
  return seconds && seconds * 1000
}
