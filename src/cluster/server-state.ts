import type { Clock } from '../model/clock.js'
import { FOREIGN_NOT_FOUND, type RequestFailure } from './api-error.js'
import type { RequestContext } from './classify.js'
import type { HttpResponse } from './http.js'
import { RestartDetector } from './restart-detector.js'

type ResponseHead = Pick<HttpResponse, 'statusCode' | 'headers'>

/** What earlier requests have shown about the API server, which changes how later ones are handled. */
export class ServerState {
  readonly #clock: Clock
  readonly #restarts: RestartDetector
  #contacted = false
  /**
   * Whether the API server's `Audit-Id` header, which it adds to every response, reaches this client.
   * A gateway may remove it. Undefined until a response has shown which is the case.
   */
  #receivesAuditId?: boolean
  /** The local monotonic time minus the server's wall-clock time. */
  #clockOffsetMs?: number

  constructor(clock: Clock) {
    this.#clock = clock
    this.#restarts = new RestartDetector(clock)
  }

  get contact(): Pick<RequestContext, 'contacted' | 'mayBeStarting'> {
    return { contacted: this.#contacted, mayBeStarting: this.#restarts.mayBeStarting }
  }

  /** Converts a timestamp from the cluster to local monotonic time, accurate to about a second. */
  toLocalTime(timestamp: string): number {
    const offsetMs = this.#clockOffsetMs ?? this.#clock.now() - this.#clock.date().getTime()
    return Date.parse(timestamp) + offsetMs
  }

  mayBeFromApiServer({ headers }: ResponseHead): boolean {
    return 'audit-id' in headers || this.#receivesAuditId === false
  }

  recordResponse({ statusCode: code = 0, headers }: ResponseHead): void {
    // A 404 counts only if it is the API server's, so that a wrong address is not retried for long.
    this.#contacted ||= code !== 404
    this.#restarts.recordResponse()
    if ('audit-id' in headers) this.#receivesAuditId = true
    else if (code < 300) this.#receivesAuditId ??= false
    // The Date header is truncated to whole seconds, so the best estimate is half a second later.
    const serverTime = Date.parse(headers.date ?? '') + 500
    if (serverTime) this.#clockOffsetMs ??= this.#clock.now() - serverTime
  }

  /** Only the body of an error response shows whether a 404 is the API server's. */
  recordErrorBody({ code }: RequestFailure): void {
    this.#contacted ||= code !== FOREIGN_NOT_FOUND
    if (code === 404) this.#receivesAuditId ??= false
  }

  recordNetworkError(): void {
    this.#restarts.recordNetworkError()
  }
}
