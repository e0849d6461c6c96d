import { ApiError } from '../cluster/api-error.js'
import { apiErrorToProblem } from '../cluster/problems.js'
import type { Reporter } from '../events/reporter.js'
import { createAbortScope, withTimeLimit } from '../model/abort.js'
import type { Clock } from '../model/clock.js'
import { formatDuration } from '../model/duration.js'
import { isTimeout, type Problem, ProblemError } from '../model/problem.js'
import { pluralize } from '../model/text.js'
import { LOCK_EXPIRY_MS, LockExpiry } from './lock-expiry.js'
import {
  describeRun,
  isHeldBy,
  type LockingRun,
  renewedBy,
  withoutRun,
  withRun,
} from './lock-state.js'
import type { LockStore } from './lock-store.js'

export interface LockOptions {
  store: LockStore
  /** The release's name, for messages. */
  release: string
  run: LockingRun
  clock: Clock
  reporter: Reporter
  /** How long a write may wait for an overdue renewal before the run gives up. */
  retryTimeout: number
  /** Called once, when the run must permanently stop writing. */
  onLost: (problem: Problem) => void
}

const POLL_INTERVAL_MS = 1000
const RENEWAL_INTERVAL_MS = 5000
// Short enough to try a second connection before the lock expires, if the first one hangs.
const RENEWAL_TIME_LIMIT_MS = 8000
// Writes stop well before the lock expires, so that those in flight arrive in time.
const WRITE_WINDOW_MS = LOCK_EXPIRY_MS - 5000
const WRITE_POLL_INTERVAL_MS = 100

// After this, releasing the lock starts again, in case its connection hangs.
const LEAVE_TIME_LIMIT_MS = 3000

const LEFT_AS_IT_IS =
  'What this run has applied is left as it is: nothing more is rolled back, recorded or pruned.'

/** One run's part in a release's lock: it waits for its turn, renews the lock, and releases it. */
export class ReleaseLock {
  /** Why the last `acquire` ended without the lock. */
  refusal?: ApiError
  readonly #options: LockOptions
  readonly #name: string
  /** Aborts when the lock is released or lost. */
  readonly #holding = createAbortScope()
  /** When the latest successful renewal was sent. No other run can have seen it earlier. */
  #renewedAt?: number
  #renewals = 0
  #renewalError?: unknown
  /** `acquire` was aborted, perhaps during a write that took effect. */
  #wasInterrupted = false

  constructor(options: LockOptions) {
    this.#options = options
    this.#name = `the lock of release ${options.release}`
  }

  get wasAcquired(): boolean {
    return this.#renewedAt !== undefined
  }

  /**
   * Waits until the earlier runs have ended, and takes the lock. Returns false if the lock cannot be
   * written, because its namespace does not exist yet or the cluster does not allow it.
   */
  async acquire(signal: AbortSignal): Promise<boolean> {
    const { store, clock, reporter } = this.#options
    const expiry = new LockExpiry(clock)
    const start = clock.now()
    let awaited: LockingRun | undefined
    try {
      while (!(await this.#claimOrQueue(expiry, signal))) {
        const [holder] = expiry.withoutDeadHolder(store.state).runs
        if (this.refusal && (!holder || holder.id === this.#options.run.id)) return false

        const isFirstWait = !awaited
        if (holder && holder.id !== awaited?.id) this.#reportWaiting((awaited = holder))
        if (isFirstWait) {
          // A holder that died long ago need not be watched for the whole expiry time.
          expiry.observe(store.state, (await store.measureAgeMs(signal).catch(ignoreRefusal)) ?? 0)
        }
        await clock.sleep(POLL_INTERVAL_MS, signal)
        await store.read(signal)
        expiry.observe(store.state)
      }
    } catch (error) {
      this.#wasInterrupted = signal.aborted
      throw awaited ? this.#explainTimeout(error, awaited) : error
    }
    if (awaited) reporter.info(`Took ${this.#name} after ${formatDuration(clock.now() - start)}`)
    void this.#keepRenewing()
    return true
  }

  /**
   * Every write awaits this first. While a renewal is overdue, another run may have taken over, so
   * the write waits until a renewal shows that none has. It rejects once the lock is lost.
   */
  async beforeWrite(signal: AbortSignal): Promise<void> {
    const { clock, reporter, retryTimeout } = this.#options
    const start = clock.now()
    for (;;) {
      this.#holding.signal.throwIfAborted()
      if (clock.now() < (this.#renewedAt ?? Infinity) + WRITE_WINDOW_MS) return
      reporter.warnOnce({
        message: `${this.#name} was not renewed in time, so writes wait until it is`,
      })
      if (clock.now() - start >= retryTimeout) this.#lose(this.#notRenewedProblem())
      else await clock.sleep(WRITE_POLL_INTERVAL_MS, signal)
    }
  }

  /** Passes the lock on, or leaves the queue. A failure is only logged, because the lock expires. */
  async release(signal: AbortSignal): Promise<void> {
    const { reporter } = this.#options
    this.#holding.abort()
    if (this.refusal) return
    try {
      await this.#leave(signal)
    } catch (error) {
      reporter.info({
        message: `Could not release ${this.#name}. It expires in ${formatDuration(LOCK_EXPIRY_MS)}`,
        detail: messageOf(error),
      })
    }
  }

  async #leave(parent: AbortSignal): Promise<void> {
    const { store, run, clock } = this.#options
    const timedOut = noResponse()
    const limit = { clock, milliseconds: LEAVE_TIME_LIMIT_MS, parent, expired: () => timedOut }
    try {
      await withTimeLimit(limit, async (signal) => {
        if (this.#wasInterrupted) await store.read(signal)
        await store.update(signal, (state) => withoutRun(state, run))
      })
    } catch (error) {
      if (error !== timedOut || parent.aborted) throw error
      await this.#leave(parent)
    }
  }

  /** Takes the lock if it is this run's turn, and otherwise makes sure that the run is in the queue. */
  async #claimOrQueue(expiry: LockExpiry, signal: AbortSignal): Promise<boolean> {
    const { store, run, clock } = this.#options
    const sentAt = clock.now()
    const renewals = ++this.#renewals
    this.refusal = undefined
    try {
      await store.update(signal, (state) =>
        renewedBy(withRun(expiry.withoutDeadHolder(state), run), run, renewals),
      )
    } catch (error) {
      if (!isRefusal(error)) throw error
      this.refusal = error
      // A run that may only read the lock still waits for its holder.
      if (error.code !== 404) await store.read(signal).catch(ignoreRefusal)
      return false
    }
    if (isHeldBy(store.state, run)) this.#renewedAt = sentAt
    return this.wasAcquired
  }

  async #keepRenewing(): Promise<void> {
    const { clock } = this.#options
    const { signal } = this.#holding
    while (!signal.aborted) {
      const dueInMs = (this.#renewedAt ?? 0) + RENEWAL_INTERVAL_MS - clock.now()
      try {
        await clock.sleep(this.#renewalError ? POLL_INTERVAL_MS : Math.max(dueInMs, 0), signal)
        await this.#renew()
        this.#renewalError = undefined
      } catch (error) {
        this.#renewalError = error
      }
    }
  }

  async #renew(): Promise<void> {
    const { store, run, clock } = this.#options
    const sentAt = clock.now()
    const renewals = ++this.#renewals
    const parent = this.#holding.signal
    await withTimeLimit(
      { clock, milliseconds: RENEWAL_TIME_LIMIT_MS, parent, expired: noResponse },
      // `#keepRenewing` tries again by itself, which keeps renewals out of the log and `retry-count`.
      (signal) =>
        store.update(signal, (state) => renewedBy(state, run, renewals), { retry: false }),
    )
    if (isHeldBy(store.state, run)) this.#renewedAt = sentAt
    else this.#lose(this.#takenOverProblem())
  }

  #lose(problem: Problem): void {
    if (this.#holding.signal.aborted) return
    this.#options.onLost(problem)
    this.#holding.abort(new ProblemError(problem))
  }

  #reportWaiting(holder: LockingRun): void {
    const { store, run, reporter } = this.#options
    const ahead = store.state.runs.findIndex(({ id }) => id === run.id) - 1
    const queue = ahead > 0 ? `, and for ${pluralize(ahead, 'more run')} after it` : ''
    reporter.info(`Waiting for ${describeRun(holder)}, which holds ${this.#name}${queue}`)
  }

  #explainTimeout(error: unknown, holder: LockingRun): unknown {
    const problem = error instanceof ProblemError ? error.problems[0] : undefined
    if (!problem || !isTimeout(problem.reason)) return error
    return new ProblemError({
      ...problem,
      message: `${problem.message} while ${describeRun(holder)} held ${this.#name}`,
      next: 'run this again once that run has ended, or raise `timeout`.',
    })
  }

  #takenOverProblem(): Problem {
    const [holder] = this.#options.store.state.runs
    const cause = holder
      ? `It is now held by ${describeRun(holder)}.`
      : 'Another run has taken it over and ended, or someone deleted it.'
    return {
      reason: 'Superseded',
      message: `this run lost ${this.#name}, and stopped writing`,
      detail: `${cause}\n${LEFT_AS_IT_IS}`,
      next: 'check what is live with `mode: watch`, and deploy again if it is not what you want.',
    }
  }

  #notRenewedProblem(): Problem {
    const error = this.#renewalError
    const cause = error instanceof ApiError ? apiErrorToProblem(error) : undefined
    return {
      reason: cause?.reason ?? 'RetriesExhausted',
      message: `this run could not renew ${this.#name}, and stopped writing`,
      detail: `${messageOf(error ?? noResponse())}\n${LEFT_AS_IT_IS}`,
      next: cause?.next ?? 'deploy again once the cluster has recovered.',
    }
  }
}

/** A 404 means that the namespace does not exist. */
function isRefusal(error: unknown): error is ApiError {
  return (
    error instanceof ApiError &&
    (error.code === 404 || error.reason === 'Forbidden' || error.reason === 'AdmissionDenied')
  )
}

function ignoreRefusal(error: unknown): undefined {
  if (!isRefusal(error)) throw error
  return undefined
}

function noResponse(): Error {
  return new Error('The API server did not accept the write in time.')
}

function messageOf(error: unknown): string {
  return error instanceof Error ? error.message : String(error)
}
