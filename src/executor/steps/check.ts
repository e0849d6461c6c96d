// Holds the new pods and samples the user's checks.
import {
  collectEvidence,
  describeFailure,
  describeInconclusive,
} from '../../checks/step/failure.js'
import { CheckProgress } from '../../checks/step/progress.js'
import { Sampler } from '../../checks/step/sampler.js'
import { sampleChecks, type SamplingEnd } from '../../checks/step/sampling.js'
import { reachesCandidate, selectForStep } from '../../checks/step/selection.js'
import { findStablePods } from '../../checks/step/stable-pods.js'
import { Tally } from '../../checks/step/tally.js'
import type { StepRollouts } from '../../checks/targets/new-pods.js'
import type { ResolvedCheck } from '../../checks/targets/target.js'
import { toObjectRef } from '../../cluster/api.js'
import { formatDuration } from '../../model/duration.js'
import type { Problem } from '../../model/problem.js'
import type { CheckStep } from '../../strategy/step.js'
import { withApiTimeLimit } from '../../watch/core/api-time-limit.js'
import { PodLogCollector } from '../../watch/evidence/pod-log-collector.js'
import { Hold } from '../../watch/hold.js'
import type { ExecutorContext } from './context.js'

type CheckContext = Pick<
  ExecutorContext,
  'api' | 'clock' | 'host' | 'reporter' | 'settings' | 'signal' | 'watcher' | 'checks' | 'holdMs'
>

type StepEnd = SamplingEnd<ResolvedCheck> | { type: 'timeout' }

const EVIDENCE_TIMEOUT_MS = 5000
const POD_LIST_TIMEOUT_MS = 5000
const POD_LIST_POLL_MS = 50

export async function runCheckStep(context: CheckContext, step: CheckStep): Promise<boolean> {
  const { api, clock, reporter, settings, watcher, checks: prepared } = context
  const { candidates = {}, unchanged = [], holdMs = context.holdMs ?? 0 } = step
  const checks = (prepared?.checks ?? []).filter(
    (check) => !step.beforeTraffic || reachesCandidate(check, candidates),
  )
  if (checks.length === 0 && holdMs === 0) return true

  if (checks.length > 0) await waitForPodList(context)
  const ids = [...new Set([...step.ids, ...Object.values(candidates)])]
  const rollouts = (): StepRollouts => ({ statuses: watcher.statuses, candidates })
  const stablePods = prepared ? await findStablePods(context, prepared, rollouts()) : []
  const progress = new CheckProgress({ clock, reporter, step: step.title })
  progress.start(checks.length, holdMs)
  const tallies = checks.flatMap((check) => {
    const selected = selectForStep(check, { ...rollouts(), unchanged, stablePods })
    if ('check' in selected) return new Tally(selected.check)
    progress.reportSkipped(check, selected.skippedBecause)
    return []
  })

  const logs = new PodLogCollector({ api, reporter, podLogs: settings.podLogs })
  const namespace = prepared?.namespace ?? ''
  const sampler = new Sampler({ ...context, rollouts, logs, namespace, stablePods })
  const hold = new Hold(holdMs, clock.now())
  let end: StepEnd = { type: 'timeout' }
  try {
    end = await sampleChecks(tallies, {
      clock,
      signal: api.signal,
      progressDeadline: settings.progressDeadline,
      takeSample: (check, turn, signal) => sampler.take(check, turn, signal),
      onSample: (tally) => progress.reportSample(tally),
      watchRollouts: (passingSince) => {
        progress.reportWaiting(tallies, hold.endsAt)
        return watchRollouts(context, { ...step, ids, holdMs }, hold, passingSince)
      },
    })
  } catch (error) {
    if (context.signal.aborted || !api.signal.aborted) throw error
  } finally {
    progress.reportResults(tallies, end.type === 'passed', inconclusiveOf(context, tallies, end))
  }

  if (end.type === 'failed') {
    await Promise.all(end.tallies.map((tally) => reportFailure(context, tally, logs)))
  }
  const inconclusive = inconclusiveOf(context, tallies, end)
  for (const tally of inconclusive) {
    reporter.error(describeInconclusive(tally, tally.unknownFor(clock.now()) ?? 0))
  }
  if (end.type === 'timeout' && inconclusive.length === 0) reporter.error(timeoutProblem(context))
  return end.type === 'passed'
}

/** A rollout that was ready from the start has a result before its pods are known. */
async function waitForPodList({ clock, signal, watcher }: CheckContext): Promise<void> {
  const endsAt = clock.now() + POD_LIST_TIMEOUT_MS
  while (!watcher.hasListedPods && clock.now() < endsAt) await clock.sleep(POD_LIST_POLL_MS, signal)
}

function watchRollouts(
  { clock, reporter, watcher }: CheckContext,
  { ids, holdMs, beforeTraffic }: CheckStep & { holdMs: number },
  hold: Hold,
  passingSince?: number,
): 'waiting' | 'held' | 'failed' {
  const now = clock.now()
  const held = new Set(ids)
  const statuses = watcher.statuses.filter(({ applied }) => held.has(applied.id))
  if (statuses.some(({ problem }) => problem)) return 'failed'
  for (const { id, pod, container, crashLoop } of hold.observe(statuses, now)) {
    if (crashLoop) watcher.failBy(id, crashLoop)
    else if (holdMs > 0) {
      reporter.info(
        `Container ${container} of pod ${pod.metadata.name} restarted, so the hold starts again`,
      )
    }
  }
  if (passingSince === undefined || now < hold.endsAt) return 'waiting'
  // Pods that are kept out of traffic are not ready. The next step confirms their rollout.
  if (beforeTraffic) return 'held'
  // A watch can die silently, so only a new list shows that nothing happened during the step.
  return watcher.confirmSince(ids, Math.max(passingSince, hold.endsAt)) ? 'held' : 'waiting'
}

/** The run's timeout ends an unknown check in the same way as its own deadline. */
function inconclusiveOf({ signal }: CheckContext, tallies: Tally[], end: StepEnd): Tally[] {
  if (end.type === 'inconclusive') return end.tallies
  const hasTimedOut = end.type === 'timeout' && !signal.aborted
  return hasTimedOut ? tallies.filter(({ latest }) => latest?.outcome === 'unknown') : []
}

/** The error belongs to the workload whose pod failed the check, if there is one. */
async function reportFailure(
  { api, clock, reporter, settings, signal, watcher }: CheckContext,
  tally: Tally,
  logs: PodLogCollector,
): Promise<void> {
  const { latest: sample } = tally
  if (!sample) return
  const owner = watcher.statuses.find(({ pods }) =>
    pods.some(({ metadata }) => metadata.uid === sample.pod?.metadata.uid),
  )?.applied
  // Like a log, a response is the app's own text, and may hold a Secret that cannot be redacted.
  const hidesBody = !settings.podLogs && sample.output?.kind === 'body'
  const shown = hidesBody ? { ...sample, output: undefined } : sample
  // The evidence is still worth reading once the run's timeout has passed.
  const context = { api: api.withSignal(signal), clock }
  const evidence = await withApiTimeLimit(context, EVIDENCE_TIMEOUT_MS, (limited) =>
    collectEvidence({ api: limited, logs, redactor: reporter.redactor }, shown),
  )
  const problem = {
    ...describeFailure(tally),
    ...evidence,
    object: owner && toObjectRef(owner.ref),
  }
  if (owner) watcher.markFailed(owner.id, problem)
  reporter.error(problem, { state: 'Failed' })
}

function timeoutProblem({ settings }: CheckContext): Problem {
  return {
    reason: 'Timeout',
    message: `the timeout of ${formatDuration(settings.timeout)} passed before the hold and the checks had finished`,
    next: 'raise `timeout`, or finish them with `mode: watch`.',
  }
}
