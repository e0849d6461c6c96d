import { unlessAborted } from '../../model/abort.js'
import type { Clock } from '../../model/clock.js'
import type { Reporter } from '../../events/reporter.js'
import { SignInError } from './credential.js'

const RETRY_DELAYS = [500, 2000]
/** How long before its expiry a credential is renewed, at most. */
const HEAD_START = 120_000
/** Time for a request to arrive before its credential expires. */
const MARGIN = 5000
/** Keeps a source that fails, or gives what has all but expired, from running for each request. */
const PAUSE = 5000

interface Lease<T> {
  value: T
  renewAt: number
  endsAt: number
}

type Obtain<T> = () => Promise<{ value: T; expires?: number }>

/** Keeps one expiring value fresh for any number of concurrent callers. */
export class Renewal<T> {
  readonly #obtain: Obtain<T>
  readonly #clock: Clock
  readonly #reporter: Reporter
  readonly #closed: AbortSignal
  #lease?: Lease<T>
  #pending?: Promise<T>

  constructor(
    obtain: Obtain<T>,
    { clock, reporter }: { clock: Clock; reporter: Reporter },
    closed: AbortSignal,
  ) {
    this.#obtain = obtain
    this.#clock = clock
    this.#reporter = reporter
    this.#closed = closed
  }

  async get(signal: AbortSignal): Promise<T> {
    signal.throwIfAborted()
    this.#closed.throwIfAborted()
    const lease = this.#lease
    const now = this.#clock.now()
    if (!lease || now >= lease.endsAt) return unlessAborted(signal, this.#renew())
    // Nobody waits for an early renewal, so a slow or failing one costs nothing.
    if (now >= lease.renewAt && !this.#pending) {
      this.#renew().catch((error: unknown) => {
        lease.renewAt = this.#clock.now() + PAUSE
        if (error instanceof SignInError) this.#reporter.debug(`Not renewed yet: ${error.message}`)
      })
    }
    return lease.value
  }

  /** A late refusal of an older value says nothing about the present one. */
  discard(value: T): void {
    if (this.#lease?.value === value) this.#lease = undefined
  }

  #renew(): Promise<T> {
    return (this.#pending ??= this.#obtainPatiently()
      .then(({ value, expires = Infinity }) => {
        const now = this.#clock.now()
        const life = Math.max(expires - this.#clock.date().getTime() - MARGIN, PAUSE)
        const endsAt = now + life
        this.#lease = { value, endsAt, renewAt: endsAt - Math.min(HEAD_START, life / 2) }
        return value
      })
      .finally(() => (this.#pending = undefined)))
  }

  async #obtainPatiently(): ReturnType<Obtain<T>> {
    for (const delay of RETRY_DELAYS) {
      try {
        return await this.#obtain()
      } catch (error) {
        if (!(error instanceof SignInError && error.passing)) throw error
        this.#reporter.debug(`Trying again: ${error.message}`)
        await this.#clock.sleep(delay, this.#closed)
      }
    }
    return this.#obtain()
  }
}
