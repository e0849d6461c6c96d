import { apiErrorToProblem } from '../cluster/problems.js'
import { hasChangedObjects } from '../events/result.js'
import { createCleanUpScope } from '../executor/steps/clean-up-scope.js'
import { createAbortScope } from '../model/abort.js'
import { type Problem, ProblemError } from '../model/problem.js'
import { randomHex } from '../model/random.js'
import { ReleaseLock } from '../release/lock.js'
import { SecretLockStore } from '../release/lock-store.js'
import { type ModeRunner, type RunContext, withDeadline } from './context.js'
import { CANCELLED } from './report-exception.js'

// A lock that is not released holds the next run up for 20 s, so this allows for several retries.
const RELEASE_TIME_LIMIT_MS = 10_000
const TIMED_OUT_RELEASE_TIME_LIMIT_MS = 3000
// The action waits 3.5 s for a cancelled run.
const RELEASE_DEADLINE_AFTER_CANCEL_MS = 3300
// This applies even if other clean-up has run past that deadline.
const MIN_RELEASE_TIME_AFTER_CANCEL_MS = 700

/**
 * Makes a mode hold its release's lock from before its first read until after its last write.
 * Without the `release` input, there is no lock.
 */
export function withReleaseLock(runMode: ModeRunner): ModeRunner {
  return (context, manifests) => {
    const { release } = context.settings
    const work = (locked: RunContext): Promise<void> => runMode(locked, manifests)
    return release ? runLocked(context, release, work) : work(context)
  }
}

async function runLocked(
  context: RunContext,
  release: string,
  work: (context: RunContext) => Promise<void>,
): Promise<void> {
  const { api, clock, reporter, settings, provenance, result } = context
  const { commit, actor, runUrl } = provenance
  const scope = createAbortScope(context.signal)
  let loss: Problem | undefined
  const lock = new ReleaseLock({
    store: new SecretLockStore(api, context.namespace, release),
    release,
    run: { id: randomHex(context.random, 12), mode: settings.mode, commit, actor, runUrl },
    clock,
    reporter,
    retryTimeout: settings.retryTimeout,
    // The mode stops as it does for a cancel, and the real cause is reported below.
    onLost: (problem) => {
      loss = problem
      scope.abort(new ProblemError(CANCELLED))
    },
  })

  let cancelledAt: number | undefined
  context.signal.addEventListener('abort', () => (cancelledAt = clock.now()), { once: true })

  try {
    await lock.acquire(api.signal)
    // The lock keeps the original client, so that a renewal never queues behind the mode's requests.
    const client = context.client.withWriteGuard((signal) => lock.beforeWrite(signal))
    await withDeadline({ ...context, client, lock, signal: scope.signal }, context.endsAt, work)
    scope.signal.throwIfAborted()
  } catch (error) {
    throw loss ? new ProblemError(loss) : error
  } finally {
    await releaseInTime(context, lock, cancelledAt)
    scope.abort()
    if (lock.refusal && lock.refusal.code !== 404 && hasChangedObjects(result)) {
      const { detail, next } = apiErrorToProblem(lock.refusal)
      const message = `release ${release} could not be locked, so other runs did not wait for this one`
      reporter.notice({ message, detail, next })
    }
  }
}

async function releaseInTime(
  { api, clock, signal }: RunContext,
  lock: ReleaseLock,
  cancelledAt = clock.now(),
): Promise<void> {
  const remainingMs = cancelledAt + RELEASE_DEADLINE_AFTER_CANCEL_MS - clock.now()
  const scope = createCleanUpScope(clock, signal, {
    normal: api.signal.aborted ? TIMED_OUT_RELEASE_TIME_LIMIT_MS : RELEASE_TIME_LIMIT_MS,
    afterCancel: Math.max(remainingMs, MIN_RELEASE_TIME_AFTER_CANCEL_MS),
  })
  await lock.release(scope.signal)
  scope.abort()
}
