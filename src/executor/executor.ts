import type { ObjectId } from '../model/object.js'
import { type Change, locationOf } from '../plan/plan.js'
import type { Step } from '../strategy/step.js'
import { type PendingChanges, runApplyStep } from './apply.js'
import type { ExecutorContext } from './context.js'
import { runDeleteStep } from './delete.js'
import { runRestoreStep } from './restore.js'
import { runWaitStep } from './wait.js'

/**
 * Runs a strategy's steps in order. What happens is emitted as events, and every write is recorded
 * in the journal. Returns the ids of the objects that were not applied because a step failed.
 */
export async function execute(
  context: ExecutorContext,
  steps: readonly Step[],
): Promise<ObjectId[]> {
  const changes = steps.flatMap((step) => (step.type === 'apply' ? step.changes : []))
  const pending: PendingChanges = new Map(changes.map((change) => [change.id, change]))

  let hasFailed = false
  for (const step of steps) {
    if (hasFailed && !step.always) continue
    const succeeded = await runStep(context, step, pending)
    context.signal.throwIfAborted()
    if (!succeeded && !hasFailed) reportSkipped(context, [...pending.values()])
    hasFailed ||= !succeeded
  }
  return [...pending.keys()]
}

/** Returns false if the step failed. */
async function runStep(
  context: ExecutorContext,
  step: Step,
  pending: PendingChanges,
): Promise<boolean> {
  switch (step.type) {
    case 'section':
      context.reporter.section(step.title)
      return true
    case 'begin-revision':
      await context.release?.begin(context.api, step.changes)
      return true
    case 'apply':
      return runApplyStep(context, step, pending)
    case 'wait':
      return runWaitStep(context, step)
    case 'restore':
      return runRestoreStep(context, step)
    case 'delete':
      return runDeleteStep(context, step)
  }
}

function reportSkipped({ reporter, result }: ExecutorContext, changes: readonly Change[]): void {
  for (const change of changes) {
    // An object whose deferred dry run failed keeps its error.
    if (result.objects.get(change.id)?.state !== 'Skipped') continue
    const note = {
      ...locationOf(change),
      message: 'not applied, because an earlier step did not succeed',
    }
    reporter.emit({ type: 'state', note, state: 'Skipped' })
  }
}
