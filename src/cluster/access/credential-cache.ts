import pRetry from 'p-retry'
import { unlessAborted } from '../../model/abort.js'
import type { Clock } from '../../model/clock.js'
import type { Reporter } from '../../events/reporter.js'
import { SignInError } from './credential.js'

const RETRY_DELAYS_MS = [500, 2000]
/** Renewal starts this long before expiry, or halfway through the lifetime if that is later. */
const MAX_EARLY_RENEWAL_MS = 120_000
/** A credential counts as expired this much early, so that a request has time to arrive. */
const EXPIRY_MARGIN_MS = 5000
/** Keeps a source that fails, or returns expiring credentials, from running on every request. */
const MIN_RENEWAL_INTERVAL_MS = 5000

/** A value that is valid for a limited time. */
export interface Expiring<T> {
  value: T
  /** Unix time in milliseconds. If unset, the value does not expire. */
  expiresAt?: number
}

/** Both times are on the monotonic clock. */
interface CacheEntry<T> {
  value: T
  renewAt: number
  usableUntil: number
}

/** Caches one credential and renews it before it expires. Concurrent callers share one renewal. */
export class CredentialCache<T> {
  readonly #fetch: () => Promise<Expiring<T>>
  readonly #clock: Clock
  readonly #reporter: Reporter
  readonly #closed: AbortSignal
  #entry?: CacheEntry<T>
  #pendingRenewal?: Promise<T>

  constructor(
    fetch: () => Promise<Expiring<T>>,
    { clock, reporter }: { clock: Clock; reporter: Reporter },
    closed: AbortSignal,
  ) {
    this.#fetch = fetch
    this.#clock = clock
    this.#reporter = reporter
    this.#closed = closed
  }

  /** Aborting `signal` ends only this caller's wait. The renewal continues for other callers. */
  async get(signal: AbortSignal): Promise<T> {
    signal.throwIfAborted()
    this.#closed.throwIfAborted()
    const entry = this.#entry
    const now = this.#clock.now()
    if (!entry || now >= entry.usableUntil) return unlessAborted(signal, this.#renew())
    // An early renewal runs in the background, so a slow or failing one delays no request.
    if (now >= entry.renewAt && !this.#pendingRenewal) {
      this.#renew().catch((error: unknown) => {
        entry.renewAt = this.#clock.now() + MIN_RENEWAL_INTERVAL_MS
        if (error instanceof SignInError) {
          this.#reporter.debug(`Could not renew the credential before its expiry: ${error.message}`)
        }
      })
    }
    return entry.value
  }

  /** Drops `value` if it is still cached. A late 401 for an older value keeps the newer one. */
  invalidate(value: T): void {
    if (this.#entry?.value === value) this.#entry = undefined
  }

  #renew(): Promise<T> {
    return (this.#pendingRenewal ??= this.#fetchWithRetries()
      .then(({ value, expiresAt = Infinity }) => {
        const remainingMs = expiresAt - this.#clock.date().getTime() - EXPIRY_MARGIN_MS
        const lifetimeMs = Math.max(remainingMs, MIN_RENEWAL_INTERVAL_MS)
        const usableUntil = this.#clock.now() + lifetimeMs
        const renewAt = usableUntil - Math.min(MAX_EARLY_RENEWAL_MS, lifetimeMs / 2)
        this.#entry = { value, usableUntil, renewAt }
        return value
      })
      .finally(() => (this.#pendingRenewal = undefined)))
  }

  #fetchWithRetries(): Promise<Expiring<T>> {
    return pRetry(this.#fetch, {
      retries: RETRY_DELAYS_MS.length,
      // p-retry's own delay cannot use the injected clock, so shouldRetry waits instead.
      minTimeout: 0,
      shouldRetry: async ({ error, attemptNumber }) => {
        if (!(error instanceof SignInError && error.transient)) return false
        this.#reporter.debug(`Retrying the sign-in: ${error.message}`)
        await this.#clock.sleep(RETRY_DELAYS_MS[attemptNumber - 1] ?? 0, this.#closed)
        return true
      },
    }).catch((error: unknown) => {
      // p-retry replaces an abort reason that is not an `instanceof Error` with a TypeError.
      this.#closed.throwIfAborted()
      throw error
    })
  }
}
