import type { Clock } from '../../model/clock.js'
import type { Host } from '../../model/host.js'
import { digNumber } from '../../model/json.js'
import { ProblemError, type Note } from '../../model/problem.js'
import type { Reporter } from '../../events/reporter.js'

export interface Credential {
  token?: string
  username?: string
  password?: string
  /** A client certificate and its key, in PEM. */
  cert?: string
  key?: string
  /** Milliseconds since 1970. Without it, the credential serves until the server refuses it. */
  expires?: number
}

/** Gets a credential, anew on each call. */
export type CredentialSource = (signal: AbortSignal) => Promise<Credential>

export interface SignInContext {
  host: Host
  clock: Clock
  reporter: Reporter
}

/** A failure to get a credential. One that is `passing` is worth another try. */
export class SignInError extends ProblemError {
  readonly passing: boolean

  constructor(note: Note, { passing = false } = {}) {
    super({ ...note, reason: 'Unauthorized' })
    this.passing = passing
  }
}

/** When a JWT says that it expires. */
export function expiryOf(token: string): number | undefined {
  const claims = parseJson(Buffer.from(token.split('.')[1] ?? '', 'base64url').toString())
  const seconds = digNumber(claims, 'exp')
  return seconds && seconds * 1000
}

/** Undefined for what is not JSON, since the parser's message would quote the credential. */
export function parseJson(text: string): unknown {
  try {
    return JSON.parse(text)
  } catch {
    return undefined
  }
}
