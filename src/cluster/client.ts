import type { IncomingMessage } from 'node:http'
import { schedule, createAbortScope, withTimeLimit } from '../model/abort.js'
import type { Clock } from '../model/clock.js'
import { formatDuration } from '../model/duration.js'
import { describeObject, type ObjectRef } from '../model/object.js'
import { ProblemError } from '../model/problem.js'
import type { Reporter } from '../events/reporter.js'
import { ApiError, type Failure, networkFailure, responseFailure } from './api-error.js'
import type { Circumstances } from './classify.js'
import type { Connection } from './connection.js'
import { type RetryPolicy, withRetries } from './retry.js'
import { Throttle } from './throttle.js'
import { type Exchange, readText, send, warningsOf } from './transport.js'

export interface Request extends Exchange, Omit<Circumstances, 'contacted'> {
  /** Completes "could not …": "apply Deployment shop/web". */
  operation: string
  object?: ObjectRef
  signal: AbortSignal
  /** An error that the caller has an answer to, so that it is not retried. */
  expects?: (error: ApiError) => boolean
  onWarning?: (text: string) => void
}

export interface ClientOptions {
  policy: RetryPolicy
  clock: Clock
  random: () => number
  reporter: Reporter
}

const TRY_LIMIT = 35_000
// A firewall that drops packets should not cost several whole tries to find.
const FIRST_TRY_LIMIT = 10_000
// A write cut off in flight may or may not have landed, so it gets a moment to be answered.
const WRITE_GRACE = 1000

/** Sends requests to one cluster: bounded in number and time, retried, and logged. */
export class Client {
  readonly #connection: Connection
  readonly #options: ClientOptions
  readonly #throttle = new Throttle()
  readonly #warnedOf = new Set<string>()
  readonly #underWay = new Map<Request, ApiError | undefined>()
  #spokesman?: string
  #contacted = false
  #clockOffset?: number

  constructor(connection: Connection, options: ClientOptions) {
    this.#connection = connection
    this.#options = options
  }

  /** Where one of the cluster's timestamps falls on our monotonic clock, to about a second. */
  localTime(timestamp: string): number {
    const { clock } = this.#options
    return Date.parse(timestamp) + (this.#clockOffset ?? clock.now() - clock.date().getTime())
  }

  /** The request that has been under way longest, and its last error: what a timeout waited for. */
  get oldestPendingRequest(): string | undefined {
    for (const [{ operation }, error] of this.#underWay) {
      return `still trying to ${operation}: ${error?.message ?? 'no answer yet'}`
    }
    return undefined
  }

  json<T>(request: Request): Promise<T> {
    return this.#fetch(request, (text) => JSON.parse(text) as T)
  }

  text(request: Request): Promise<string> {
    return this.#fetch(request, (text) => text)
  }

  /** Opens a response that has no end. The caller reads it, and ends it through the signal. */
  async stream(request: Request): Promise<IncomingMessage> {
    return this.#retry(request, async () => {
      const scope = createAbortScope(request.signal)
      const opening = createAbortScope(scope.signal)
      schedule(this.#options.clock, TRY_LIMIT, opening.signal, () => {
        scope.abort(this.#unanswered(request, TRY_LIMIT))
      })
      try {
        const response = await this.#open(request, scope.signal)
        return response.on('close', () => scope.abort())
      } catch (error) {
        const failure = this.#explain(request, error, scope.signal)
        scope.abort()
        throw failure
      } finally {
        opening.abort()
      }
    })
  }

  /** Logs and counts a retry. An object, or else an operation, gets one warning for all of them. */
  noteRetry(
    { object, operation }: Pick<Request, 'object' | 'operation'>,
    error: ApiError,
    delay: number,
  ): void {
    const { reporter } = this.#options
    const attempt = `Attempt ${error.attempts} to ${operation} failed`
    const line = `${attempt}, retrying in ${formatDuration(delay)}: ${error.message}`
    // When nothing gets through, one request can speak for all the others.
    const hopeless = error.reason === 'ClusterUnreachable' || error.reason === 'Unauthorized'
    if (hopeless && (this.#spokesman ??= operation) !== operation) {
      reporter.emit({ type: 'retry', note: { message: line }, repeated: true })
      return
    }
    const subject = object ? describeObject(object) : operation
    if (!this.#warnedOf.has(subject)) {
      this.#warnedOf.add(subject)
      const message = object ? 'a request needed retries' : `needed retries to ${operation}`
      reporter.warning({ object, message, detail: error.message })
    }
    reporter.emit({ type: 'retry', note: { message: line } })
  }

  error(
    request: Pick<Request, 'operation' | 'method' | 'guarded' | 'definedInDeploy'>,
    failure: Failure,
  ): ApiError {
    return new ApiError(request.operation, failure, { ...request, contacted: this.#contacted })
  }

  async #fetch<T>(request: Request, parse: (text: string) => T): Promise<T> {
    const headers = { 'accept-encoding': 'gzip', ...request.headers }
    const attempt = async (signal: AbortSignal): Promise<T> => {
      try {
        const response = await this.#open({ ...request, headers }, signal)
        return this.#parse(request, await readText(response), parse)
      } catch (error) {
        throw this.#explain(request, error, signal)
      }
    }
    this.#underWay.set(request, undefined)
    try {
      return await this.#retry(request, () =>
        this.#throttle.run(request.signal, () => this.#limited(request, attempt)),
      )
    } finally {
      this.#underWay.delete(request)
    }
  }

  #parse<T>(request: Request, text: string, parse: (text: string) => T): T {
    try {
      return parse(text)
    } catch {
      // The parser's own message would quote the body, which may be a Secret.
      throw this.error(request, { code: 'EBADBODY', message: 'the answer is not whole JSON' })
    }
  }

  async #limited<T>(request: Request, attempt: (signal: AbortSignal) => Promise<T>): Promise<T> {
    const { clock } = this.#options
    request.signal.throwIfAborted()
    const milliseconds = this.#contacted ? TRY_LIMIT : FIRST_TRY_LIMIT
    const writes = request.method !== 'GET' && !request.query?.dryRun
    const flight = createAbortScope(writes ? undefined : request.signal)
    const cutOff = (): void =>
      schedule(clock, WRITE_GRACE, flight.signal, () => flight.abort(request.signal.reason))
    request.signal.addEventListener('abort', cutOff)
    try {
      const expired = (): Error => this.#unanswered(request, milliseconds)
      return await withTimeLimit({ clock, milliseconds, parent: flight.signal, expired }, attempt)
    } finally {
      request.signal.removeEventListener('abort', cutOff)
      flight.abort()
    }
  }

  #retry<T>(request: Request, attempt: () => Promise<T>): Promise<T> {
    return withRetries(attempt, {
      ...this.#options,
      signal: request.signal,
      expects: request.expects,
      onRetry: (error, delay) => {
        request.signal.throwIfAborted()
        if (this.#underWay.has(request)) this.#underWay.set(request, error)
        this.noteRetry(request, error, delay)
      },
    })
  }

  async #open(request: Request, signal: AbortSignal): Promise<IncomingMessage> {
    const access = await this.#connection.access(signal)
    const response = await send(this.#connection.server, access, request, signal)
    const { statusCode: code = 0, headers } = response
    this.#contacted = true
    // The header is cut to whole seconds, so the middle of that second is the best guess.
    const serverTime = Date.parse(headers.date ?? '') + 500
    if (serverTime) this.#clockOffset ??= this.#options.clock.now() - serverTime
    for (const text of warningsOf(response)) request.onWarning?.(text)

    if (code === 401) this.#connection.refused(access)
    if (code === 429) this.#throttle.slowDown()
    if (code < 300) {
      this.#throttle.speedUp()
      return response
    }
    throw this.error(
      request,
      responseFailure(code, await readText(response), headers['retry-after']),
    )
  }

  #explain(request: Request, error: unknown, signal: AbortSignal): unknown {
    if (signal.aborted) return signal.reason
    if (error instanceof ApiError || error instanceof ProblemError) return error
    return this.error(request, networkFailure(error))
  }

  #unanswered(request: Request, limit: number): ApiError {
    const message = `no answer within ${formatDuration(limit)}`
    return this.error(request, { code: 'ETIMEDOUT', message })
  }
}
