import { formatList } from '../model/text.js'
import { displayName, locationOf } from '../plan/plan.js'
import type { Step } from '../strategy/step.js'
import { runCandidateStep } from './candidates/run-step.js'
import { type PendingWrite, runApplyStep } from './steps/apply.js'
import { runCheckStep } from './steps/check.js'
import { runConfirmStep } from './steps/confirm.js'
import type { ExecutorContext } from './steps/context.js'
import { runDeleteStep } from './steps/delete.js'
import { runDeleteHooksStep } from './steps/delete-hooks.js'
import { runPruneStep } from './steps/prune.js'
import { runRestoreStep } from './steps/restore.js'
import { runWaitStep } from './steps/wait.js'

/** How far the executor has got. */
interface Progress {
  stepIndex: number
  pending: Set<PendingWrite>
  /** When the first step started. */
  startedAt: number
}

/**
 * Runs a strategy's steps in order. What happens is emitted as events, and writes that a rollback
 * may have to undo are recorded in the journal. Returns false if a failed step kept others from running.
 */
export async function execute(context: ExecutorContext, steps: readonly Step[]): Promise<boolean> {
  const pending = new Set<PendingWrite>(
    steps.flatMap((step, stepIndex) =>
      step.type === 'apply' ? step.changes.map((change) => ({ stepIndex, change })) : [],
    ),
  )
  const startedAt = context.clock.now()
  let hasFailed = false
  let ranAllSteps = true
  for (const [stepIndex, step] of steps.entries()) {
    if (hasFailed && !step.always) {
      ranAllSteps = false
      continue
    }
    const succeeded = await runStep(context, step, { stepIndex, pending, startedAt })
    context.signal.throwIfAborted()
    if (!succeeded && !hasFailed) reportSkipped(context, pending)
    hasFailed ||= !succeeded
  }
  return ranAllSteps
}

/** Returns false if the step failed. */
async function runStep(
  context: ExecutorContext,
  step: Step,
  { stepIndex, pending, startedAt }: Progress,
): Promise<boolean> {
  switch (step.type) {
    case 'section':
      context.reporter.section(step.title)
      return true
    case 'begin-revision':
      await context.release?.begin(context.api, step.changes, context.members ?? step.changes)
      return true
    case 'apply':
      return runApplyStep(context, stepIndex, pending)
    case 'wait':
      return runWaitStep(context, step)
    case 'check':
      return runCheckStep(context, step)
    case 'record-candidates':
    case 'create-candidates':
    case 'start-expiry':
    case 'pin-services':
    case 'scale-candidates':
    case 'shift-traffic':
    case 'pause':
    case 'start-promotion':
    case 'restore-traffic':
    case 'remove-candidates':
      return runCandidateStep(context, step)
    case 'confirm':
      return runConfirmStep(context, step, startedAt)
    case 'restore':
      return runRestoreStep(context, step)
    case 'delete':
      return runDeleteStep(context, step)
    case 'prune':
      return runPruneStep(context, step)
    case 'delete-hooks':
      return runDeleteHooksStep(context, step)
  }
}

function reportSkipped(
  { reporter, result }: ExecutorContext,
  pending: ReadonlySet<PendingWrite>,
): void {
  // An object keeps its state if its deferred dry run failed, or if an earlier step wrote it.
  const skipped = [...new Set([...pending].map(({ change }) => change))].filter(
    ({ id }) => result.objects.get(id)?.state === 'Skipped',
  )
  const message = 'not applied, because an earlier step did not succeed'
  for (const change of skipped) {
    const note = { ...locationOf(change), message }
    reporter.emit({ type: 'state', note, state: 'Skipped', quiet: true })
  }
  if (skipped.length > 0) reporter.info(`${formatList(skipped.map(displayName), 3)}: ${message}`)
}
