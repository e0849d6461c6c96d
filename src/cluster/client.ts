import { schedule, createAbortScope, withTimeLimit } from '../model/abort.js'
import type { Clock } from '../model/clock.js'
import { formatDuration } from '../model/duration.js'
import { isMap } from '../model/json.js'
import type { ObjectRef } from '../model/object.js'
import { CleanUpTimeoutError, ProblemError } from '../model/problem.js'
import type { Random } from '../model/random.js'
import type { Reporter } from '../events/reporter.js'
import {
  ApiError,
  parseErrorResponse,
  parseNetworkError,
  type RequestFailure,
} from './api-error.js'
import type { RequestContext } from './classify.js'
import type { Connection } from './connection.js'
import type { HttpResponse } from './http.js'
import { type RetryPolicy, withRetries } from './retry.js'
import { ServerState } from './server-state.js'
import { Throttle } from './throttle.js'
import { type HttpRequest, parseWarnings, readBody, sendRequest } from './transport.js'

/** An HTTP request to the API server, with what is needed to retry, cancel and report it. */
export interface ApiRequest
  extends HttpRequest, Omit<RequestContext, 'contacted' | 'mayBeStarting'> {
  /** A phrase that can follow "could not" in a message, such as "apply Deployment shop/web". */
  operation: string
  object?: ObjectRef
  signal: AbortSignal
  /** Returns true for an error that the caller handles itself, which is then not retried. */
  expects?: (error: ApiError) => boolean
  /** Called with the text of each `Warning` header in the response. */
  onWarning?: (text: string) => void
}

export interface ClientOptions {
  policy: RetryPolicy
  clock: Clock
  random: Random
  reporter: Reporter
  /** Awaited before each attempt at a write. It can delay the write, or prevent it by rejecting. */
  beforeWrite?: (signal: AbortSignal) => Promise<void>
}

const ATTEMPT_TIMEOUT_MS = 35_000
// Used until the server first responds, so that a firewall that drops packets is detected quickly.
const FIRST_CONTACT_TIMEOUT_MS = 10_000
// Cancelling a write in flight leaves its outcome unknown, so it gets this long to finish first.
const WRITE_GRACE_PERIOD_MS = 1000

/** Sends requests to one cluster, with a concurrency limit, timeouts, retries and retry logging. */
export class Client {
  readonly connection: Connection
  readonly #options: ClientOptions
  readonly #server: ServerState
  readonly #throttle = new Throttle()
  /** Unfinished requests, oldest first, each with the error from its latest attempt. */
  readonly #pendingRequests = new Map<ApiRequest, ApiError | undefined>()
  readonly #requestsSigningIn = new Set<ApiRequest>()
  /** The first operation that was retried because of an unreachable cluster or a 401. */
  #firstBlockedOperation?: string

  constructor(
    connection: Connection,
    options: ClientOptions,
    server = new ServerState(options.clock),
  ) {
    this.connection = connection
    this.#options = options
    this.#server = server
  }

  /** Returns a client for the same connection that has `beforeWrite`, and its own concurrency limit. */
  withWriteGuard(beforeWrite: ClientOptions['beforeWrite']): Client {
    return new Client(this.connection, { ...this.#options, beforeWrite }, this.#server)
  }

  toLocalTime(timestamp: string): number {
    return this.#server.toLocalTime(timestamp)
  }

  /** Describes the oldest unfinished request and its latest error, to explain a timeout. */
  get oldestPendingRequest(): string | undefined {
    if (this.#requestsSigningIn.size > 0) return 'still waiting for the credentials to sign in with'
    for (const [{ operation }, error] of this.#pendingRequests) {
      return `still trying to ${operation}: ${error?.message ?? 'no response yet'}`
    }
    return undefined
  }

  /** A body that `isExpected` rejects is a transient error, like one that is not JSON at all. */
  requestJson<T>(request: ApiRequest, isExpected: (body: unknown) => boolean = isMap): Promise<T> {
    return this.#fetch(request, (text) => {
      const body = this.#parseJson(request, text)
      if (isExpected(body)) return body as T
      const message = 'the response is JSON, but not what the Kubernetes API returns'
      throw this.createError(request, { code: 'EBADBODY', message })
    })
  }

  requestText(request: ApiRequest): Promise<string> {
    return this.#fetch(request, (text) => text)
  }

  /**
   * Opens a long-lived response, such as a watch. The timeout covers only the wait for the headers.
   * The caller reads the body, and closes it by aborting the request's signal.
   */
  async openStream(request: ApiRequest): Promise<HttpResponse> {
    return this.#withRetries(request, async () => {
      await this.#signIn(request)
      const streamScope = createAbortScope(request.signal)
      const timerScope = createAbortScope(streamScope.signal)
      schedule(this.#options.clock, ATTEMPT_TIMEOUT_MS, timerScope.signal, () => {
        streamScope.abort(this.#createTimeoutError(request, ATTEMPT_TIMEOUT_MS))
      })
      try {
        const response = await this.#send({ ...request, isLongLived: true }, streamScope.signal)
        return response.on('close', () => streamScope.abort())
      } catch (error) {
        const normalized = this.#normalizeError(request, error, streamScope.signal)
        streamScope.abort()
        throw normalized
      } finally {
        timerScope.abort()
      }
    })
  }

  /**
   * Logs a retry, which also adds it to the run's retry count. The first retry for each object (or
   * for each operation, if the request is not about one object) also logs a warning.
   */
  reportRetry(
    { object, operation }: Pick<ApiRequest, 'object' | 'operation'>,
    error: ApiError,
    delayMs: number,
  ): void {
    const { reporter } = this.#options
    const summary = `Attempt ${error.attempts} to ${operation} failed`
    const line = `${summary}, retrying in ${formatDuration(delayMs)}: ${error.message}`
    // These errors hit every request alike, so all but one operation are logged at debug level.
    const blocksAllRequests =
      error.reason === 'ClusterUnreachable' || error.reason === 'Unauthorized'
    if (blocksAllRequests && (this.#firstBlockedOperation ??= operation) !== operation) {
      reporter.emit({ type: 'retry', note: { message: line }, repeated: true })
      return
    }
    const message = object ? 'a request needed retries' : `a request to ${operation} needed retries`
    reporter.warnOnce({ object, message, detail: error.message })
    reporter.emit({ type: 'retry', note: { message: line } })
  }

  /** Creates an ApiError, whose classification depends on how earlier requests have ended. */
  createError(
    request: Pick<ApiRequest, 'operation' | 'method' | 'hasPrecondition' | 'definedInDeploy'>,
    failure: RequestFailure,
  ): ApiError {
    if (typeof failure.code === 'string') this.#server.recordNetworkError()
    return new ApiError(request.operation, failure, { ...request, ...this.#server.contact })
  }

  async #fetch<T>(request: ApiRequest, parse: (text: string) => T): Promise<T> {
    // A large Secret is mostly random, so compressing it costs both sides more time than it saves.
    const encoding = request.object?.kind === 'Secret' ? 'identity' : 'gzip'
    const headers = { 'accept-encoding': encoding, ...request.headers }
    const attempt = async (signal: AbortSignal): Promise<T> => {
      try {
        const response = await this.#send({ ...request, headers }, signal)
        return parse(await readBody(response))
      } catch (error) {
        throw this.#normalizeError(request, error, signal)
      }
    }
    this.#pendingRequests.set(request, undefined)
    try {
      return await this.#withRetries(request, () =>
        this.#throttle.run(request.signal, () => this.#withTimeout(request, attempt)),
      )
    } finally {
      this.#pendingRequests.delete(request)
    }
  }

  #parseJson(request: ApiRequest, text: string): unknown {
    try {
      return JSON.parse(text)
    } catch {
      // The parser's own message would quote the body, which may contain a Secret.
      const message = 'the response is incomplete or is not JSON'
      throw this.createError(request, { code: 'EBADBODY', message })
    }
  }

  /**
   * Runs one attempt with a timeout. Aborting the request's signal cancels a read immediately, and
   * cancels a write after the grace period.
   */
  async #withTimeout<T>(
    request: ApiRequest,
    attempt: (signal: AbortSignal) => Promise<T>,
  ): Promise<T> {
    const { clock } = this.#options
    await this.#signIn(request)
    const { contacted } = this.#server.contact
    const milliseconds = contacted ? ATTEMPT_TIMEOUT_MS : FIRST_CONTACT_TIMEOUT_MS
    const isWrite = request.method !== 'GET' && !request.query?.dryRun
    if (isWrite && this.#options.beforeWrite) await this.#options.beforeWrite(request.signal)
    request.signal.throwIfAborted()
    const scope = createAbortScope(isWrite ? undefined : request.signal)
    const abortAfterGracePeriod = (): void => {
      const reason: unknown = request.signal.reason
      if (reason instanceof CleanUpTimeoutError) scope.abort(reason)
      else schedule(clock, WRITE_GRACE_PERIOD_MS, scope.signal, () => scope.abort(reason))
    }
    request.signal.addEventListener('abort', abortAfterGracePeriod)
    try {
      const expired = (): Error => this.#createTimeoutError(request, milliseconds)
      return await withTimeLimit({ clock, milliseconds, parent: scope.signal, expired }, attempt)
    } finally {
      request.signal.removeEventListener('abort', abortAfterGracePeriod)
      scope.abort()
    }
  }

  /** Waits for the credentials before an attempt's timeout starts, because a plugin can be slow. */
  async #signIn(request: ApiRequest): Promise<void> {
    this.#requestsSigningIn.add(request)
    try {
      await this.connection.getAccess(request.signal)
    } catch (error) {
      throw this.#normalizeError(request, error, request.signal)
    } finally {
      this.#requestsSigningIn.delete(request)
    }
  }

  #withRetries<T>(request: ApiRequest, attempt: () => Promise<T>): Promise<T> {
    return withRetries(attempt, {
      ...this.#options,
      signal: request.signal,
      expects: request.expects,
      onRetry: (error, delayMs) => {
        request.signal.throwIfAborted()
        if (this.#pendingRequests.has(request)) this.#pendingRequests.set(request, error)
        this.reportRetry(request, error, delayMs)
      },
    })
  }

  /** Sends the request once. Returns a successful response with its body unread, or throws. */
  async #send(request: ApiRequest, signal: AbortSignal): Promise<HttpResponse> {
    const access = await this.connection.getAccess(signal)
    const response = await sendRequest(this.connection.server, access, request, signal)
    const { statusCode: code = 0 } = response
    this.#server.recordResponse(response)
    for (const text of parseWarnings(response)) request.onWarning?.(text)

    if (code === 401) this.connection.invalidate(access)
    if (code === 429) this.#throttle.slowDown()
    if (code < 300) {
      this.#throttle.speedUp()
      return response
    }
    throw await this.#readError(request, response)
  }

  async #readError(request: ApiRequest, response: HttpResponse): Promise<ApiError> {
    const { statusCode: code = 0, headers } = response
    const failure = parseErrorResponse({
      code,
      body: await readBody(response),
      retryAfterHeader: headers['retry-after'],
      mayBeFromApiServer: this.#server.mayBeFromApiServer(response),
    })
    this.#server.recordErrorBody(failure)
    return this.createError(request, failure)
  }

  /** Returns the abort reason if the attempt was aborted, and wraps raw errors in an ApiError. */
  #normalizeError(request: ApiRequest, error: unknown, signal: AbortSignal): unknown {
    if (signal.aborted) return signal.reason
    if (error instanceof ApiError || error instanceof ProblemError) return error
    return this.createError(request, parseNetworkError(error))
  }

  #createTimeoutError(request: ApiRequest, timeoutMs: number): ApiError {
    const message = `no response within ${formatDuration(timeoutMs)}`
    return this.createError(request, { code: 'ETIMEDOUT', message })
  }
}
