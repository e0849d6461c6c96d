import { explainRejection } from '../../apply/rejection.js'
import { readAfterFailure, stillExists, wasRejected } from '../../apply/write-confirmation.js'
import { reportErrors } from '../../events/report-errors.js'
import type { RunError } from '../../events/result.js'
import { type ExistingObject, locationOf } from '../../plan/plan.js'
import type { PruneStep } from '../../strategy/step.js'
import type { ExecutorContext } from './context.js'

type PruneStepContext = Pick<ExecutorContext, 'api' | 'clock' | 'reporter' | 'signal' | 'namespace'>

/** Fails if any object remains, because it may still need the objects that later steps would delete. */
export async function runPruneStep(
  context: PruneStepContext,
  { objects }: PruneStep,
): Promise<boolean> {
  const { reporter, signal, namespace } = context
  const errors: RunError[] = []
  await Promise.all(
    objects.map(async (object) => {
      try {
        await deleteAndConfirm(context, object)
        reporter.emit({ type: 'pruned', ...locationOf(object) })
      } catch (error) {
        errors.push({ problem: explainRejection(error, object, namespace) })
      }
    }),
  )
  signal.throwIfAborted()
  reportErrors(reporter, errors)
  return errors.length === 0
}

/** A delete that got no response may still have taken effect. */
async function deleteAndConfirm(
  context: PruneStepContext,
  { ref, live }: ExistingObject,
): Promise<void> {
  const { uid } = live.metadata
  try {
    await context.api.delete(ref, uid)
  } catch (error) {
    const read = wasRejected(error) ? undefined : await readAfterFailure(context, ref)
    if (!read || stillExists(uid, read.live)) throw error
  }
}
