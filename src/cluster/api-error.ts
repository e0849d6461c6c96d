import { digList, digNumber, digString, parseJson } from '../model/json.js'
import type { FailureReason } from '../model/problem.js'
import { type AttemptError, classify, type RequestContext, type RetryBudget } from './classify.js'
import { isStatus } from './response-shape.js'
import type { StatusCause } from './status-cause.js'

/** A parsed error response or network error, before it is classified. */
export interface RequestFailure extends AttemptError {
  /** How long the server asked the client to wait before retrying. */
  retryAfterMs?: number
}

/** An HTTP response whose status is 300 or higher. */
export interface ErrorResponse {
  code: number
  body: string
  retryAfterHeader?: string
  /** The headers do not show that something other than the API server wrote the response. */
  mayBeFromApiServer?: boolean
}

/** The code of a 404 that is not the API server's, and so does not mean that anything is absent. */
export const FOREIGN_NOT_FOUND = 'EFOREIGN404'

// The API server's whole response for an API group that it does not serve. This is Go's default
// text, so Traefik and other proxies send it too.
const UNKNOWN_GROUP_BODY = '404 page not found'

/** A failed request, with the information needed to decide whether to retry it. */
export class ApiError extends Error {
  /** What the request was for, such as "apply Deployment shop/web". */
  readonly operation: string
  /** The request was a GET, so it cannot have changed the cluster. */
  readonly isRead: boolean
  readonly code: number | string
  readonly reason: FailureReason
  readonly budget?: RetryBudget
  readonly causes: StatusCause[]
  readonly retryAfterMs: number
  /** How many times the request was sent, including the first attempt. */
  attempts = 1

  constructor(
    operation: string,
    failure: RequestFailure,
    context: RequestContext & { method?: string },
  ) {
    super(failure.message)
    const { reason, budget } = classify(failure, context)
    this.operation = operation
    this.isRead = context.method === 'GET'
    this.code = failure.code
    this.reason = reason
    this.budget = budget
    this.causes = failure.causes ?? []
    this.retryAfterMs = failure.retryAfterMs ?? 0
  }

  get isTransient(): boolean {
    return this.budget !== undefined
  }
}

/** Whether a request failed only because the cluster or the path to it is temporarily unavailable. */
export function isOutage(error: unknown): error is ApiError {
  return error instanceof ApiError && error.reason === 'RetriesExhausted'
}

/** Whether `error` is an ApiError with one of these HTTP status codes. */
export function hasCode(error: unknown, ...codes: number[]): error is ApiError {
  return error instanceof ApiError && codes.includes(error.code as number)
}

/**
 * Returns a `catch` handler that yields undefined for these HTTP statuses and rethrows the rest.
 */
export function ignoreCodes(...codes: number[]): (error: unknown) => undefined {
  return (error) => {
    if (!hasCode(error, ...codes)) throw error
    return undefined
  }
}

/** Parses a Kubernetes Status object, from an error response or from a watch's ERROR event. */
export function parseStatus(status: unknown, code: number): RequestFailure {
  return {
    code,
    message:
      digString(status, 'message') ?? `HTTP ${code} ${digString(status, 'reason') ?? ''}`.trim(),
    causes: digList(status, 'details', 'causes').map((cause) => ({
      reason: digString(cause, 'reason'),
      field: digString(cause, 'field') ?? '',
      message: digString(cause, 'message') ?? '',
    })),
    retryAfterMs: (digNumber(status, 'details', 'retryAfterSeconds') ?? 0) * 1000,
  }
}

/** Parses an error response. Its body is usually a Status, but a load balancer may send HTML. */
export function parseErrorResponse(response: ErrorResponse): RequestFailure {
  const { code, body, retryAfterHeader, mayBeFromApiServer } = response
  const json = parseJson(body)
  const failure = json ? parseStatus(json, code) : { code, message: summarizePage(code, body) }
  const isUnknownGroup = mayBeFromApiServer && body.trim() === UNKNOWN_GROUP_BODY
  if (code === 404 && !isStatus(json) && !isUnknownGroup) {
    const message = `something other than the API server responded: ${failure.message}`
    return { code: FOREIGN_NOT_FOUND, message }
  }
  const retryAfterMs = Number(retryAfterHeader) * 1000
  return retryAfterMs > 0 ? { ...failure, retryAfterMs } : failure
}

function summarizePage(code: number, page: string): string {
  const text = firstWords(page, 2000)
    .replace(/<[^>]*>/g, ' ')
    .replace(/\s+/g, ' ')
    .trim()
  return `HTTP ${code} ${firstWords(text, 200)}`.trim()
}

/** Cuts only between words. A proxy may quote the request, and half a secret cannot be redacted. */
function firstWords(text: string, maxLength: number): string {
  if (text.length <= maxLength) return text
  const start = text.slice(0, maxLength + 1)
  return start.slice(0, Math.max(0, start.lastIndexOf(' '), start.lastIndexOf('>') + 1))
}

/** Parses a Node network error, whose code may be nested in `cause` or in an AggregateError. */
export function parseNetworkError(error: unknown): RequestFailure {
  if (typeof error !== 'object' || !error) return { code: 'UNKNOWN', message: String(error) }
  const { code, message, cause, errors } = error as NodeJS.ErrnoException & { errors?: unknown[] }
  const nested = errors?.[0] ?? cause
  if (nested && !(code && message)) return parseNetworkError(nested)
  if (!code) return { code: 'UNKNOWN', message }
  return { code, message: message.includes(code) ? message : `${message} (${code})` }
}
