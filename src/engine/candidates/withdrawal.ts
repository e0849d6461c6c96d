// However a canary or blue-green deploy fails, its candidates are taken out of traffic.
import { withPreviousVersionChecked } from '../../checks/step-inputs.js'
import { toObjectRef } from '../../cluster/api.js'
import { toProblems } from '../../cluster/problems.js'
import { hasSucceeded } from '../../events/result.js'
import { leaveCandidatesServing, removeCandidates } from '../../executor/candidates/remove.js'
import type { ExecutorContext } from '../../executor/steps/context.js'
import { digNumber } from '../../model/json.js'
import { messageWithDetail, type Problem } from '../../model/problem.js'
import { type CandidateSet, idOfRef } from '../../plan/candidate.js'
import { idsOf } from '../../plan/plan.js'
import { isRestorable } from '../../rollback/decision.js'
import type { Step } from '../../strategy/step.js'
import type { RolloutStatus } from '../../watch/core/rollout-status.js'
import type { RolloutWatcher } from '../../watch/rollout-watcher.js'

interface WithdrawalOutcome {
  existed?: boolean
  failure?: Problem
  seconds: number
}

/**
 * Runs `work`, and withdraws the candidates of `steps` if the run fails, times out, is cancelled or
 * throws. `work` calls `beforeRollback` before it rolls back, so that this does not wait for that.
 */
export async function withCandidatesWithdrawnOnFailure(
  context: ExecutorContext,
  steps: readonly Step[],
  work: (beforeRollback: () => Promise<void>) => Promise<void>,
): Promise<void> {
  const set = steps.find((step) => 'set' in step)?.set
  if (!set) return work(() => Promise.resolve())

  let withdrawal: Promise<WithdrawalOutcome> | undefined
  const withdrawOnce = (): Promise<WithdrawalOutcome> => (withdrawal ??= withdraw(context, set))
  const beforeRollback = async (): Promise<void> => {
    if (!hasSucceeded(context.result) && canStableServe(context, set)) await withdrawOnce()
  }
  let hasThrown = true
  try {
    await work(beforeRollback)
    hasThrown = false
  } finally {
    if (hasThrown || !hasSucceeded(context.result)) {
      if (!withdrawal && isStableDown(context, set)) {
        reportStillServing(context, set)
        await leaveCandidatesServing(context, set)
      } else {
        const { failure, existed, seconds } = await withdrawOnce()
        if (failure) reportFailure(context, failure, seconds, hasThrown)
        else if (existed) await reportSuccess(context, set, steps, seconds)
      }
    }
  }
}

/** After a promotion that broke the stable Deployment, the candidate serves until that is rolled back. */
function canStableServe({ watcher }: ExecutorContext, set: CandidateSet): boolean {
  return promotedStatuses(watcher, set).every(({ state }) => state === 'Ready')
}

/** Promotion has left a stable Deployment with no available pod, and no rollback has fixed that. */
function isStableDown({ result, watcher }: ExecutorContext, set: CandidateSet): boolean {
  return (
    result.rollback?.result !== 'Succeeded' &&
    promotedStatuses(watcher, set).some(
      ({ live }) => !digNumber(live, 'status', 'availableReplicas'),
    )
  )
}

/** A stable Deployment is watched only once promotion has applied it. */
function promotedStatuses(watcher: RolloutWatcher, { candidates }: CandidateSet): RolloutStatus[] {
  const stableIds = candidates.map(({ stable }) => idOfRef(stable))
  return watcher.statuses.filter(({ applied }) => stableIds.includes(applied.id))
}

function reportStillServing({ reporter }: ExecutorContext, { candidates }: CandidateSet): void {
  const remark = 'still serving, because the stable version has no available pod'
  for (const { ref } of candidates) {
    reporter.emit({ type: 'left-in-place', object: toObjectRef(ref), remark })
  }
}

async function withdraw(context: ExecutorContext, set: CandidateSet): Promise<WithdrawalOutcome> {
  const { clock, reporter, settings } = context
  const startedAt = clock.now()
  reporter.section('Withdrawing the candidates')
  const result = await removeCandidates(
    context,
    set,
    settings.rollback === 'never' ? 'Kept' : 'Withdrawn',
  ).then(
    (existed) => ({ existed }),
    (error: unknown) => ({ failure: toProblems(error)[0] }),
  )
  return { ...result, seconds: Math.round(clock.now() - startedAt) / 1000 }
}

async function reportSuccess(
  context: ExecutorContext,
  set: CandidateSet,
  steps: readonly Step[],
  seconds: number,
): Promise<void> {
  const { journal, reporter, result, settings } = context
  if (settings.rollback === 'never') {
    const remark = 'out of traffic, until `mode: abort` or the next deploy removes it'
    for (const { ref } of set.candidates) {
      reporter.emit({ type: 'left-in-place', object: toObjectRef(ref), remark })
    }
    return
  }
  const start = steps.findIndex(({ type }) => type === 'start-promotion')
  const promotion = start < 0 ? [] : steps.slice(start)
  const promotedIds = promotion.flatMap((step) =>
    step.type === 'apply' ? idsOf(step.changes) : [],
  )
  // Once promotion has written something, only a rollback brings the stable version back.
  if (result.rollback || promotedIds.some((id) => journal.netWriteOf(id))) return
  const removed = 'The candidate was removed, and the stable version serves alone.'
  const note = { message: await withPreviousVersionChecked(context, removed) }
  // After a timeout nothing restores the earlier stages, so the cluster then matches no revision.
  const leavesChanges = journal.netWrites.some(isRestorable)
  reporter.emit({ type: 'rollback-succeeded', note, restored: [], seconds, leavesChanges })
}

function reportFailure(
  { reporter, result }: ExecutorContext,
  cause: Problem,
  seconds: number,
  hasThrown: boolean,
): void {
  const progress = { restored: result.rollback?.restored ?? [], seconds }
  const note = {
    reason: cause.reason,
    message: 'the candidate could not be withdrawn, and may still get traffic',
    detail: messageWithDetail(cause),
    next: 'remove it with `mode: abort`.',
  }
  if (!hasThrown) {
    reporter.emit({ type: 'rollback-failed', note, ...progress })
    return
  }
  // The exception has not been reported yet, and an error here would take its place as the cause.
  reporter.warning(note)
  reporter.emit({ type: 'rollback-progress', ...progress })
}
