// Deals with the candidates that an earlier run left: paused, kept for inspection, or abandoned by a
// run that was killed. Every mode that writes withdraws them before it plans.
import type { ResourceRef } from '../../cluster/api.js'
import type { Reporter } from '../../events/reporter.js'
import { hasSucceeded, type RunResult } from '../../events/result.js'
import { stopExpiry } from '../../executor/candidates/expiry.js'
import { forgetCandidates, markWithdrawn } from '../../executor/candidates/record.js'
import { restoreTraffic } from '../../executor/candidates/traffic.js'
import { withdrawCandidates, type WithdrawContext } from '../../executor/candidates/withdraw.js'
import { conditionOf } from '../../health/core/status.js'
import type { Deployment } from '../../model/kinds.js'
import { ProblemError } from '../../model/problem.js'
import { formatList } from '../../model/text.js'
import type { CandidateSet } from '../../plan/candidate.js'
import { displayName } from '../../plan/plan.js'
import {
  describeCandidates,
  describeWithState,
  isPromotable,
  type RecordedCandidates,
} from '../../release/candidate-record.js'
import type { Release } from '../../release/release.js'
import type { ReleaseStore } from '../../release/store.js'
import type { Settings } from '../../settings/settings.js'

interface CleanUpContext extends WithdrawContext {
  result: RunResult
  settings: Pick<Settings, 'mode' | 'strategy' | 'failureGrace'>
}

const POLL_INTERVAL_MS = 1000

/** For the modes that write nothing. */
export function mentionCandidates(reporter: Reporter, release?: Release): void {
  const candidates = release?.initialRecord.candidates
  if (!candidates) return
  reporter.warning({
    message: `the release has ${describeWithState(candidates)}`,
    detail: `It dates from ${candidates.time}. The next deploy, restart or rollback removes it first.`,
    next: isPromotable(candidates) ? 'use `mode: promote` or `mode: abort`.' : undefined,
  })
}

/**
 * Returns whether there were any candidates, in which case what was read from the cluster is outdated.
 * If only a candidate has available pods, it serves until `removeRemainingCandidates` is called.
 */
export async function clearEarlierCandidates(
  context: CleanUpContext,
  release?: Release,
): Promise<boolean> {
  const { api, reporter, settings } = context
  const candidates = release?.store.record.candidates
  if (!release || !candidates) return false
  reporter.section('Cleaning up after an earlier run')
  const unavailable = await findUnavailableStable(context, candidates.set)
  if (unavailable.length === 0) {
    await removeRecordedCandidates(context, release.store, candidates)
    reporter.warning(`this run has removed ${describeWithState(candidates)}`)
    return true
  }

  // The record has room for one set of candidates.
  if (settings.mode === 'deploy' && settings.strategy !== 'rolling') {
    throw onlyCandidateServes(candidates, unavailable)
  }
  await markWithdrawn(api, release.store, candidates.set)
  await stopExpiry(api, candidates.set)
  await restoreTraffic(context, candidates.set)
  reporter.warning({
    message: `${describeWithState(candidates)} serves until this run has succeeded`,
    detail: `${listNames(unavailable)} has no available pod.`,
  })
  return true
}

/** Removes the candidates that `clearEarlierCandidates` left serving, if the run has succeeded. */
export async function removeRemainingCandidates(
  context: CleanUpContext,
  release?: Release,
): Promise<void> {
  const candidates = release?.store.record.candidates
  if (!release || !candidates?.withdrawn || !hasSucceeded(context.result)) return
  if ((await findUnavailableStable(context, candidates.set)).length > 0) {
    const message = `${describeCandidates(candidates)} still serves, because the stable version cannot`
    context.reporter.warning(message)
  } else await removeRecordedCandidates(context, release.store, candidates)
}

/** Removes the candidates, whether or not anything else serves. */
export async function removeRecordedCandidates(
  context: WithdrawContext,
  store: ReleaseStore,
  { set }: RecordedCandidates,
): Promise<void> {
  await markWithdrawn(context.api, store, set)
  await withdrawCandidates(context, set)
  await forgetCandidates(context.api, store, set)
}

/**
 * Returns the stable Deployments that have no available pod, while their candidates have one. One that
 * is below its minimum availability, as during a rollout, first gets `failure-grace` to recover.
 */
export async function findUnavailableStable(
  { api, clock, settings }: CleanUpContext,
  { candidates }: CandidateSet,
): Promise<ResourceRef[]> {
  const deadline = clock.now() + settings.failureGrace
  const unavailable = await Promise.all(
    candidates.map(async ({ ref, stable }) => {
      for (;;) {
        const [candidate, live] = await Promise.all([api.get(ref), api.get(stable)])
        if (!hasAvailablePod(candidate)) return []
        const isAvailable = live && conditionOf(live, 'Available')?.status === 'True'
        if (isAvailable && hasAvailablePod(live)) return []
        if (clock.now() >= deadline) return hasAvailablePod(live) ? [] : [stable]
        await clock.sleep(POLL_INTERVAL_MS, api.signal)
      }
    }),
  )
  return unavailable.flat()
}

export function hasAvailablePod(deployment?: Deployment): boolean {
  return !deployment?.metadata.deletionTimestamp && Boolean(deployment?.status?.availableReplicas)
}

export function onlyCandidateServes(
  candidates: RecordedCandidates,
  unavailable: readonly ResourceRef[],
): ProblemError {
  return new ProblemError({
    reason: 'NotVerified',
    message: `${describeCandidates(candidates)} was not removed, because ${listNames(unavailable)} has no available pod to take over its traffic`,
    next: 'deploy with `strategy: rolling`, or use `mode: rollback`. Both remove the candidate once they have succeeded.',
  })
}

function listNames(refs: readonly ResourceRef[]): string {
  return formatList(refs.map((ref) => displayName({ ref })))
}
