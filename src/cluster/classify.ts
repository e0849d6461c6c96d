import type { FailureReason } from '../model/problem.js'
import { STARTUP_MS } from './restart-detector.js'
import { isImmutableCause, type StatusCause } from './status-cause.js'

/** The error from one attempt at a request. */
export interface AttemptError {
  /** An HTTP status, or a Node-style code such as `ECONNRESET` if there was no usable response. */
  code: number | string
  message: string
  causes?: StatusCause[]
}

/** Facts about a request that change what its error means. */
export interface RequestContext {
  /** The server has responded at least once in this run. */
  contacted: boolean
  /** The server may have restarted moments ago. */
  mayBeStarting?: boolean
  /** The request requires a UID or resourceVersion, so retrying cannot resolve a conflict. */
  hasPrecondition?: boolean
  /** The kind comes from a CRD in this deploy, which some API servers may not have loaded yet. */
  definedInDeploy?: boolean
}

/** Limits on retrying one class of error. `max-retries` and `retry-timeout` also apply. */
export interface RetryBudget {
  retries?: number
  milliseconds?: number
  /** It starts again after any other error. */
  isConsecutive?: boolean
}

/** How to handle an error: whether to retry the request, and what to report if it fails. */
export interface ErrorClass {
  /** Reported immediately for a permanent error, or when a transient error's budget runs out. */
  reason: FailureReason
  /** Present only for transient errors. */
  budget?: RetryBudget
}

// retry.ts counts retries per budget object, so each of these classes is counted separately.
const TRANSIENT: ErrorClass = { reason: 'RetriesExhausted', budget: {} }
const UNKNOWN_CAUSE: ErrorClass = { reason: 'RetriesExhausted', budget: { milliseconds: 20_000 } }
const WRITE_CONFLICT: ErrorClass = { reason: 'RetriesExhausted', budget: { retries: 5 } }
const DEPENDENCY_NOT_READY: ErrorClass = {
  reason: 'InvalidManifest',
  budget: { milliseconds: 15_000 },
}
const NEVER_CONTACTED: ErrorClass = {
  reason: 'ClusterUnreachable',
  budget: { milliseconds: 15_000 },
}
const ROLES_NOT_LOADED: ErrorClass = { reason: 'Forbidden', budget: { milliseconds: STARTUP_MS } }
// A renewed token can expire too, while the request is retried for another reason.
const STALE_CREDENTIALS: ErrorClass = {
  reason: 'Unauthorized',
  budget: { retries: 1, isConsecutive: true },
}

// For errors that have no causes. The first match wins. Errors that quote a manifest's values or a
// policy's text come first, because those could match any of the later patterns.
const CLASSES_BY_MESSAGE: [RegExp, ErrorClass][] = [
  [/^failed to (create typed \w+ object|convert new object)/, { reason: 'InvalidManifest' }],
  [/admission webhook ".*" denied the request/, { reason: 'AdmissionDenied' }],
  [
    /ValidatingAdmissionPolicy '.*' .*denied request|violates PodSecurity/,
    { reason: 'AdmissionDenied' },
  ],
  [/^Apply failed with \d+ conflict/, { reason: 'FieldConflict' }],
  [/request is too large|larger than max/, { reason: 'InvalidManifest' }],
  [/database space exceeded/, { reason: 'ClusterUnreachable' }],
  [/failed calling webhook|conversion webhook for .* failed/, TRANSIENT],
  [/etcdserver: (leader changed|request timed out|no leader|too many requests)/, TRANSIENT],
  [/database is locked|Operation cannot be fulfilled on resourcequotas/, TRANSIENT],
  [/error looking up service account|status unknown for quota/, DEPENDENCY_NOT_READY],
  // Server-side apply could not merge or convert the object. The same request fails the same way.
  [
    /^failed to (prune fields|merge config|convert|get field set|compare objects|create manager)/,
    { reason: 'InvalidManifest' },
  ],
  [/^(errors:\s+)?\.\S.*: (field not declared in schema|expected )/, { reason: 'InvalidManifest' }],
  [/request to convert CR (to|from) an invalid group\/version/, { reason: 'InvalidManifest' }],
]

const RBAC_DENIAL = /forbidden: User ".*" cannot /
// Kubernetes' default roles let every user who has signed in read these paths.
const DISCOVERY_DENIAL =
  /forbidden: User "(?!system:anonymous").*" cannot get path "\/(version|apis?|openapi)\b/

// Retrying cannot fix a bad certificate, a server without TLS, or a proxy that denies the request.
const PERMANENT_NETWORK_CODE =
  /CERT|SELF_SIGNED|UNABLE_TO_|^ERR_(SSL|OSSL)_|^EPROTO$|^ERR_PROXY_REFUSED$/

/**
 * Decides what an error means, for every request. Structured causes count first, then the message,
 * and then the HTTP status, because the API server uses 500 for both transient and permanent errors.
 */
export function classify(error: AttemptError, context: RequestContext): ErrorClass {
  const { code, message } = error
  if (typeof code === 'string') {
    if (PERMANENT_NETWORK_CODE.test(code)) return { reason: 'ClusterUnreachable' }
    return context.contacted ? TRANSIENT : NEVER_CONTACTED
  }
  const known =
    classifyByCauses(error) ?? CLASSES_BY_MESSAGE.find(([pattern]) => pattern.test(message))?.[1]
  if (known) return known

  if ([408, 429, 502, 503, 504].includes(code)) return TRANSIENT
  if (code >= 500) return UNKNOWN_CAUSE
  if (code === 401) return STALE_CREDENTIALS
  if (code === 403 && context.mayBeStarting && RBAC_DENIAL.test(message)) return ROLES_NOT_LOADED
  if (code === 403 && DISCOVERY_DENIAL.test(message)) return ROLES_NOT_LOADED
  if (code === 403) return { reason: 'Forbidden' }
  if (code === 404 && context.definedInDeploy) return DEPENDENCY_NOT_READY
  if (code === 409) return context.hasPrecondition ? { reason: 'Superseded' } : WRITE_CONFLICT
  // These do not come from an API server, but from a login page or a proxy that needs credentials.
  if (code < 400 || code === 407) return { reason: 'ClusterUnreachable' }
  return { reason: 'InvalidManifest' }
}

/** The message of these errors repeats the object's name and values, so it must not be searched. */
function classifyByCauses({ code, message, causes = [] }: AttemptError): ErrorClass | undefined {
  // A webhook can return causes too.
  if (message.startsWith('admission webhook "')) return undefined
  if (causes.some(({ reason }) => reason === 'FieldManagerConflict')) {
    return { reason: 'FieldConflict' }
  }
  if (code !== 422 || !causes.some(({ field }) => field)) return undefined
  return { reason: causes.some(isImmutableCause) ? 'ImmutableField' : 'InvalidManifest' }
}
