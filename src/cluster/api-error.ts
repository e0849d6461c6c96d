import { digList, digNumber, digString } from '../model/json.js'
import type { FailureReason } from '../model/problem.js'
import { type Budget, type Circumstances, classify, type Symptom } from './classify.js'

export interface StatusCause {
  field: string
  message: string
}

export interface Failure extends Symptom {
  causes?: StatusCause[]
  /** In milliseconds. */
  retryAfter?: number
}

/** A request that failed, and all that is needed to decide whether to try it again. */
export class ApiError extends Error {
  /** What was being done: "apply Deployment shop/web". */
  readonly operation: string
  /** It was only to look at the cluster. */
  readonly isRead: boolean
  readonly code: number | string
  readonly reason: FailureReason
  readonly budget?: Budget
  readonly causes: StatusCause[]
  readonly retryAfter: number
  /** How often the request was sent in all. */
  attempts = 1

  constructor(
    operation: string,
    failure: Failure,
    circumstances: Circumstances & { method?: string },
  ) {
    super(failure.message)
    const { reason, budget } = classify(failure, circumstances)
    this.operation = operation
    this.isRead = circumstances.method === 'GET'
    this.code = failure.code
    this.reason = reason
    this.budget = budget
    this.causes = failure.causes ?? []
    this.retryAfter = failure.retryAfter ?? 0
  }

  get transient(): boolean {
    return this.budget !== undefined
  }
}

export function hasCode(error: unknown, ...codes: number[]): error is ApiError {
  return error instanceof ApiError && codes.includes(error.code as number)
}

/** For `catch`: turns the errors with these codes into undefined. */
export function ignoring(...codes: number[]): (error: unknown) => undefined {
  return (error) => {
    if (!hasCode(error, ...codes)) throw error
    return undefined
  }
}

/** Reads a `Status` object, as in an error's body or a watch's ERROR event. */
export function statusFailure(status: unknown, code: number): Failure {
  return {
    code,
    message:
      digString(status, 'message') ?? `HTTP ${code} ${digString(status, 'reason') ?? ''}`.trim(),
    causes: digList(status, 'details', 'causes').map((cause) => ({
      field: digString(cause, 'field') ?? '',
      message: digString(cause, 'message') ?? '',
    })),
    retryAfter: (digNumber(status, 'details', 'retryAfterSeconds') ?? 0) * 1000,
  }
}

/** Reads an error's body, which a load balancer may have written as HTML. */
export function responseFailure(code: number, body: string, retryAfter?: string): Failure {
  let failure: Failure
  try {
    failure = statusFailure(JSON.parse(body), code)
  } catch {
    const text = body
      .slice(0, 2000)
      .replace(/<[^>]*>/g, ' ')
      .replace(/\s+/g, ' ')
      .trim()
    failure = { code, message: `HTTP ${code} ${text.slice(0, 200)}`.trim() }
  }
  return Number(retryAfter) > 0 ? { ...failure, retryAfter: Number(retryAfter) * 1000 } : failure
}

/** Reads one of Node's errors, whose code may sit under `cause` or in an AggregateError. */
export function networkFailure(error: unknown): Failure {
  if (typeof error !== 'object' || !error) return { code: 'UNKNOWN', message: String(error) }
  const { code, message, cause, errors } = error as NodeJS.ErrnoException & { errors?: unknown[] }
  const inner = errors?.[0] ?? cause
  if (inner && !(code && message)) return networkFailure(inner)
  if (!code) return { code: 'UNKNOWN', message }
  return { code, message: message.includes(code) ? message : `${message} (${code})` }
}
