import { isDeepStrictEqual } from 'node:util'
import { hasSameContent } from '../../apply/content.js'
import { serverWarningHandler } from '../../apply/server-warnings.js'
import { writeChange } from '../../apply/write.js'
import { hasTakenEffect } from '../../apply/write-confirmation.js'
import { ApiError, hasCode } from '../../cluster/api-error.js'
import { retryOnConflict } from '../../cluster/conflict-retry.js'
import type { LiveObject } from '../../model/object.js'
import { ProblemError } from '../../model/problem.js'
import { managedFieldsOf } from '../../ownership/field-managers.js'
import type { Change } from '../../plan/plan.js'
import { dryRun } from '../../planner/dry-run/dry-run.js'
import { registerSecret } from '../../redact/register-secret.js'
import type { ExecutorContext } from './context.js'

const MAX_ATTEMPTS = 12

// A controller can update an object's status faster than a round trip, which fails every attempt.
// After this many such failures, the write is made over any version of the object.
const MAX_STATUS_UPDATES = 5

/**
 * Writes a change only over the version of the object that it was planned for. If the object has
 * changed since, the change is planned again, so that a rollback restores what the write really replaced.
 */
export class GuardedWrite {
  /** The change as it was last planned. */
  change: Change
  readonly #context: ExecutorContext
  #live?: LiveObject
  /** An attempt whose response was lost has taken effect, so `change.before` must no longer be updated. */
  #hasWritten = false
  #statusUpdates = 0

  constructor(context: ExecutorContext, change: Change) {
    this.#context = context
    this.change = change
    this.#live = change.before
  }

  /** Returns the object as the server stored it, or as it was read if it needs no write. */
  send(): Promise<LiveObject> {
    return retryOnConflict(
      () =>
        this.#live && !this.change.needsWrite
          ? this.#live
          : writeChange(this.#context, this.change, this.#live),
      {
        maxAttempts: MAX_ATTEMPTS,
        shouldRetry: (error) => this.#refresh(error),
      },
    )
  }

  /** Returns false if the write would fail in the same way again. */
  async #refresh(error: Error): Promise<boolean> {
    // The server looks for field conflicts before it checks the resourceVersion.
    const isFieldConflict =
      error instanceof ProblemError && error.problems[0]?.reason === 'FieldConflict'
    if (!isFieldConflict && !hasCode(error, 404, 409)) return false
    const { api, reporter } = this.#context
    const [previous, live] = [this.#live, await api.get(this.change.ref)]
    if (live?.metadata.resourceVersion === previous?.metadata.resourceVersion) return false

    registerSecret(reporter.redactor, live)
    this.#live = live
    const wasResent = error instanceof ApiError && error.attempts > 1
    this.#hasWritten ||= wasResent && hasTakenEffect(this.change, live)
    if (this.#hasWritten) return true

    this.change = { ...this.change, before: live }
    if (live && previous && hasOnlyNewStatus(previous, live)) {
      if (++this.#statusUpdates >= MAX_STATUS_UPDATES) {
        this.#live = { ...live, metadata: { ...live.metadata, resourceVersion: '' } }
      }
      return true
    }
    if (this.change.action === 'Restarted') return live !== undefined
    const onWarning = serverWarningHandler(reporter, this.change)
    const replanned = await dryRun(this.#context, this.change, { onWarning })
    // An adoption may already have been written, so the new plan does not repeat what it removes.
    this.change = { ...replanned, warnings: [...this.change.warnings, ...replanned.warnings] }
    this.#live = replanned.before
    return true
  }
}

function hasOnlyNewStatus(previous: LiveObject, live: LiveObject): boolean {
  const [oldOwnership, newOwnership] = [previous, live].map((object) =>
    managedFieldsOf(object).filter(({ subresource }) => subresource !== 'status'),
  )
  return (
    previous.metadata.uid === live.metadata.uid &&
    hasSameContent(previous, live) &&
    isDeepStrictEqual(oldOwnership, newOwnership)
  )
}
