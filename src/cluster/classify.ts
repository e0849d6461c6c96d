import type { FailureReason } from '../model/problem.js'

/** What went wrong with one try: an HTTP status, or Node's code where no answer came. */
export interface Symptom {
  code: number | string
  message: string
}

/** What the message alone cannot tell. */
export interface Circumstances {
  /** The server has answered this run before. */
  contacted: boolean
  /** The request names a UID or version, so a conflict is an answer rather than a hiccup. */
  guarded?: boolean
  /** The kind comes from a CRD of this deploy, which another API server may not have seen yet. */
  definedInDeploy?: boolean
}

/** Limits on retrying one class of error, within those of the inputs. */
export interface Budget {
  retries?: number
  milliseconds?: number
}

export interface ErrorClass {
  /** What is reported: at once, or when the budget is used up. */
  reason: FailureReason
  /** Only a transient error has one. */
  budget?: Budget
}

const TRANSIENT: ErrorClass = { reason: 'RetriesExhausted', budget: {} }
const UNEXPLAINED: ErrorClass = { reason: 'RetriesExhausted', budget: { retries: 5 } }
const NOT_YET_THERE: ErrorClass = { reason: 'InvalidManifest', budget: { milliseconds: 15_000 } }
const NO_CONTACT: ErrorClass = { reason: 'ClusterUnreachable', budget: { milliseconds: 15_000 } }
const STALE_CREDENTIALS: ErrorClass = { reason: 'Unauthorized', budget: { retries: 1 } }

// The first match wins. A denial comes first, as its author may have put any words in it.
const BY_MESSAGE: [RegExp, ErrorClass][] = [
  [/admission webhook ".*" denied the request/, { reason: 'AdmissionDenied' }],
  [
    /ValidatingAdmissionPolicy '.*' .*denied request|violates PodSecurity/,
    { reason: 'AdmissionDenied' },
  ],
  [/^failed to (create typed \w+ object|convert new object)/, { reason: 'InvalidManifest' }],
  [/^Apply failed with \d+ conflict/, { reason: 'FieldConflict' }],
  [/request is too large|larger than max/, { reason: 'InvalidManifest' }],
  [/database space exceeded/, { reason: 'ClusterUnreachable' }],
  [/failed calling webhook|conversion webhook for .* failed/, TRANSIENT],
  [/etcdserver: (leader changed|request timed out|no leader|too many requests)/, TRANSIENT],
  [/database is locked|Operation cannot be fulfilled on resourcequotas/, TRANSIENT],
  [/error looking up service account|status unknown for quota/, NOT_YET_THERE],
]

const IMMUTABLE =
  /immutable|may not (be )?change|updates to .* are forbidden|cannot (change roleRef|be updated)|updates to \S+ are forbidden/

// Waiting mends no certificate, no server that does not speak TLS, and no proxy's refusal.
const HOPELESS = /CERT|SELF_SIGNED|UNABLE_TO_|^ERR_(SSL|OSSL)_|^EPROTO$|^ERR_PROXY_REFUSED$/

/** The one place that decides what an error means. The message is read first, then the status. */
export function classify({ code, message }: Symptom, circumstances: Circumstances): ErrorClass {
  if (typeof code === 'string') {
    if (HOPELESS.test(code)) return { reason: 'ClusterUnreachable' }
    return circumstances.contacted ? TRANSIENT : NO_CONTACT
  }
  const known = BY_MESSAGE.find(([pattern]) => pattern.test(message))
  if (known) return known[1]

  if ([408, 429, 502, 503, 504].includes(code)) return TRANSIENT
  if (code >= 500) return UNEXPLAINED
  if (code === 401) return STALE_CREDENTIALS
  if (code === 403) return { reason: 'Forbidden' }
  if (code === 404 && circumstances.definedInDeploy) return NOT_YET_THERE
  if (code === 409) return circumstances.guarded ? { reason: 'Superseded' } : UNEXPLAINED
  if (code === 422 && IMMUTABLE.test(message)) return { reason: 'ImmutableField' }
  // Not an API server's way to answer: a login page, or a proxy that wants credentials.
  if (code < 400 || code === 407) return { reason: 'ClusterUnreachable' }
  return { reason: 'InvalidManifest' }
}
