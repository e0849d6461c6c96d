// Like `helm upgrade --atomic`, an automatic rollback runs the rollback hooks of the live revision.
import type { HookEvent } from '../model/hook.js'
import type { Problem } from '../model/problem.js'
import { isHook } from '../plan/plan.js'
import { restoredChangesOf } from '../rollback/plan.js'
import { runStoredHooks } from './hooks/stored.js'
import { reportException } from './report-exception.js'
import type { RollbackContext } from './rollback/context.js'
import { type PlannedRollback, planRollback } from './rollback/plan.js'

/**
 * Runs `rollBack` between the hooks. Unlike under Helm, a pre-rollback hook that fails does not stop
 * it, because that would leave the failed version serving. The rollback then counts as failed.
 */
export async function withRollbackHooks<Outcome extends { type: string }>(
  context: RollbackContext,
  plan: PlannedRollback,
  rollBack: (context: RollbackContext, plan: PlannedRollback) => Promise<Outcome>,
): Promise<Outcome | { type: 'rollback-failed'; note: Problem }> {
  const changesMembers = [...restoredChangesOf(plan), ...plan.toDelete].some(
    (each) => !isHook(each),
  )
  if (plan.externalChange || !changesMembers) return rollBack(context, plan)

  const before = await runHooks(context, 'pre-rollback')
  if (before.hasRun) context.reporter.section('Rolling back')
  // The cluster may have changed while the hooks ran.
  const outcome = await rollBack(context, before.hasRun ? await planRollback(context) : plan)
  if (outcome.type !== 'rollback-succeeded') return outcome
  const failure = before.failure ?? (await runHooks(context, 'post-rollback')).failure
  return failure ? { type: 'rollback-failed', note: failure } : outcome
}

async function runHooks(
  context: RollbackContext,
  event: HookEvent,
): Promise<{ hasRun: boolean; failure?: Problem }> {
  const { journal, release, reporter, result, signal } = context
  if (!release) return { hasRun: false }
  const earlierErrors = result.errors.length
  const hooks = await runStoredHooks(context, release, event).catch((error: unknown) => {
    signal.throwIfAborted()
    reportException(reporter, error)
    return []
  })
  for (const { id } of hooks) journal.forget(id)

  const cause = result.errors[earlierErrors]?.problem
  const failure = cause && {
    reason: cause.reason,
    message: `The previous version is back, but its ${event} hooks did not succeed.`,
    next: 'check what they left undone. `mode: rollback` runs them again.',
  }
  return { hasRun: hooks.length > 0, failure }
}
