import { toProblems } from '../../cluster/problems.js'
import { assessBuiltIn } from '../../health/built-in.js'
import {
  type Dependency,
  EMPTY_CONTEXT,
  type Finding,
  findToleratedFaults,
  type Health,
  sortBySeverity,
} from '../../health/core/health.js'
import { isJobFinished, isPodFinished } from '../../health/core/status.js'
import { formatDuration } from '../../model/duration.js'
import { isCustomResource } from '../../model/kinds.js'
import { groupKindOf, type LiveObject } from '../../model/object.js'
import type { Problem } from '../../model/problem.js'
import { type AppliedObject, hasNewGeneration } from '../core/applied-object.js'
import { type Evaluation, failedBy, isDone } from '../core/evaluation.js'
import type { WatchLimits } from '../core/limits.js'
import type { Observation } from '../core/observation.js'
import type { DeployActivity } from './deploy-activity.js'
import { ExternalChangeDetector } from './external-change.js'
import { FallbackTimer } from './fallback-timer.js'
import { type ClassifiedFinding, FaultHistory } from './fault-history.js'
import { HealthCache } from './health-cache.js'
import { isWatchOptional, NOT_WATCHED } from './optional-watch.js'
import { declaredDeadlineOf, ProgressDeadline } from './progress-deadline.js'
import { ReadinessTracker } from './readiness-tracker.js'
import { ScaleToZeroDetector } from './scale-to-zero.js'
import { StaleStatusFilter } from './stale-status-filter.js'

const WAIT_DISABLED: Health = {
  state: 'Unverified',
  message: 'not checked, because kube-rollout/wait is false',
}

/**
 * Turns successive observations of one object into evaluations, by applying all the rules that depend
 * on time. It does no I/O and is given the current time, so it can be tested without a cluster.
 */
export class RolloutEvaluator {
  readonly #applied: AppliedObject
  readonly #limits: WatchLimits
  readonly #activity: DeployActivity
  readonly #healthCache: HealthCache
  readonly #fallbackTimer = new FallbackTimer()
  readonly #externalChanges: ExternalChangeDetector
  readonly #deadline: ProgressDeadline
  readonly #faults: FaultHistory
  readonly #readiness: ReadinessTracker
  readonly #scaleToZero: ScaleToZeroDetector
  readonly #staleStatusFilter?: StaleStatusFilter
  #previous?: Evaluation
  #hasPodEndedBeforeDeletion = false

  constructor(
    applied: AppliedObject,
    limits: WatchLimits,
    activity: DeployActivity,
    startedAt: number,
  ) {
    const { live, manifest } = applied
    const deadlineMs = declaredDeadlineOf(manifest) ?? limits.progressDeadline
    this.#applied = applied
    this.#limits = limits
    this.#activity = activity
    this.#healthCache = new HealthCache(applied.rules)
    this.#externalChanges = new ExternalChangeDetector(live)
    this.#deadline = new ProgressDeadline(deadlineMs, startedAt)
    this.#faults = new FaultHistory({ ...limits, maxCrashes: manifest.directives.maxCrashes })
    this.#readiness = new ReadinessTracker(applied, limits)
    this.#scaleToZero = new ScaleToZeroDetector(applied)
    if (isCustomResource(live) && hasNewGeneration(applied)) {
      this.#staleStatusFilter = new StaleStatusFilter(applied, startedAt)
    }
  }

  evaluate(observation: Observation, now: number): Evaluation {
    const previous = this.#previous
    this.#activity.forgetEvaluation(this.#applied.id)
    const current = this.#evaluateObservation(observation, now)
    // A continuing problem keeps the time at which it was first seen. If that time advanced with each
    // evaluation, no list would ever be recent enough to confirm the problem.
    const isSameProblem = previous?.problem && previous.problem.reason === current.problem?.reason
    const evaluation = isSameProblem
      ? { ...current, needsListAfter: previous.needsListAfter }
      : current
    this.#previous = this.#giveUpOnOutage(evaluation, observation, now) ?? evaluation
    this.#activity.recordEvaluation(this.#applied, current, observation.isComplete, now)
    return this.#previous
  }

  /** Withdraws a failure whose missing dependency now exists, although the cluster has not retried. */
  clearMissingDependency(dependency: Dependency): void {
    this.#faults.clearMissingDependency(dependency)
    this.#scaleToZero.clearMissingDependency(dependency)
    this.#previous = undefined
  }

  /**
   * The first of these decides: an external change, scaling to zero, readiness, a failed watch, a
   * fault, a timeout.
   */
  #evaluateObservation(observation: Observation, now: number): Evaluation {
    if (isWatchOptional(observation.live, observation.watchError)) return NOT_WATCHED
    const health = this.#assessHealth(observation, now)
    const readiness = this.#readiness.update(health, observation, now)
    const findings = this.#classifyFindings(health, now)
    const tolerated = findToleratedFaults(health, findings)
    const untolerated = findings.filter((finding) => !tolerated.has(finding))
    this.#updateDeadline(health, untolerated, now)
    const base = { ...readiness, findings, pods: health.pods ?? [] }

    this.#recordPodEnd(observation)
    const hasFinished = this.#hasFinishedRunning(observation.live)
    const change = hasFinished ? undefined : this.#externalChanges.detect(observation)
    if (change) {
      return { ...base, state: 'Failed', findings: [], problem: change, needsListAfter: now }
    }

    const { live, watchError, listedAt } = observation
    // If the operator never responded, a list must confirm that no status update was missed.
    const needsListAfter = Math.max(readiness.needsListAfter, this.#trustsStatusAt)
    const result =
      this.#scaleToZero.update(live, health, base, now) ??
      (readiness.state === 'Progressing' ? undefined : { ...base, needsListAfter })
    // A failed informer cannot list again, so only a result that is already confirmed is kept.
    if (result && (!watchError || result.needsListAfter <= listedAt)) return result
    if (watchError) return endedByWatchError(base, watchError)

    const fault = untolerated.find(({ severity }) => severity === 'permanent')
    if (fault) return failedBy(fault, base, now)
    const overdue = untolerated.find(({ isOverdue }) => isOverdue)
    if (overdue && now >= this.#limits.endsAt) {
      const timeout = formatDuration(this.#limits.timeout)
      return failedBy(overdue, base, now, `Nothing had fixed this by the timeout of ${timeout}.`)
    }
    const problem = this.#checkTimeLimits(now)
    return problem ? { ...base, state: 'TimedOut', problem, needsListAfter: now } : base
  }

  /**
   * Ends a rollout whose result cannot be confirmed because of an outage. A missed deadline ends it at
   * once. Any other result waits for a whole deadline, because nothing else limits that wait.
   */
  #giveUpOnOutage(
    evaluation: Evaluation,
    { outage, listedAt }: Observation,
    now: number,
  ): Evaluation | undefined {
    if (!outage || listedAt >= evaluation.needsListAfter) return undefined
    const { problem } = evaluation
    const hasWaitedEnough =
      problem?.reason === 'ProgressDeadlineExceeded' ||
      now - outage.since >= this.#deadline.durationMs
    return hasWaitedEnough ? endedByWatchError(evaluation, outage.error) : undefined
  }

  get #trustsStatusAt(): number {
    return this.#staleStatusFilter?.trustsStatusAt ?? -Infinity
  }

  #assessHealth(observation: Observation, now: number): Health {
    const { live } = observation
    const health = this.#fallbackTimer.apply(this.#healthCache.assess(observation), now)
    if (this.#staleStatusFilter) return this.#staleStatusFilter.filter(health, observation, now)
    if (!isCustomResource(live) || this.#activity.configChangedAt(live) === -Infinity) return health

    // This run did not change the custom resource, but it changed a ConfigMap or Secret that may fix
    // it. Even a terminal failure therefore counts only after `failure-grace`.
    const findings = health.findings?.map((finding): Finding =>
      finding.severity === 'permanent' ? { ...finding, severity: 'recoverable' } : finding,
    )
    return { ...health, findings }
  }

  #classifyFindings({ findings = [] }: Health, now: number): ClassifiedFinding[] {
    const isPodAvailable = ({ subject }: Finding): boolean =>
      this.#readiness.isPodAvailable(subject, now)
    return sortBySeverity(this.#faults.classify(findings, now, this.#activity, isPodAvailable))
  }

  /**
   * Whether the object is a Job or Pod that has run to its end. Such an object may be cleaned up
   * immediately, so deleting it does not change its result.
   */
  #hasFinishedRunning(live: LiveObject): boolean {
    return groupKindOf(live) === 'Job.batch' ? isJobFinished(live) : this.#hasPodEndedBeforeDeletion
  }

  /** Deleting a pod also ends it, even as `Succeeded` if it shuts down cleanly. That does not count. */
  #recordPodEnd({ live, isDeleted }: Observation): void {
    const isDeletedOrTerminating = isDeleted || live.metadata.deletionTimestamp !== undefined
    this.#hasPodEndedBeforeDeletion ||=
      groupKindOf(live) === 'Pod' && isPodFinished(live) && !isDeletedOrTerminating
  }

  #updateDeadline(
    { progress, running }: Health,
    findings: readonly ClassifiedFinding[],
    now: number,
  ): void {
    // Time that the object spent ready does not count against it if it becomes unready again.
    if (this.#previous && isDone(this.#previous)) {
      this.#deadline.excludeTimeSinceLastObservation(now)
    }
    this.#deadline.observe(now, progress)
    // A running Job or Pod can take any amount of time, unless its annotation sets a deadline.
    if (running && !this.#applied.manifest.directives.progressDeadline) this.#deadline.restart(now)
    // Otherwise, postponing a failure would turn it into a timeout, which is not rolled back.
    if (findings.some(({ awaitsFix }) => awaitsFix)) this.#deadline.restart(now)
  }

  /** Returns a problem if the progress deadline or `timeout` has passed, for whichever came first. */
  #checkTimeLimits(now: number): Problem | undefined {
    const { timeout, endsAt } = this.#limits
    // A short deadline must not interrupt the first settle period, or the wait for an operator.
    const deadlineAt = Math.max(
      this.#deadline.expiresAt,
      this.#readiness.firstSettleEndsAt,
      this.#trustsStatusAt,
    )
    if (now < Math.min(deadlineAt, endsAt)) return undefined
    if (endsAt < deadlineAt) return timeoutProblem(timeout)
    return {
      reason: 'ProgressDeadlineExceeded',
      message: `no progress for ${formatDuration(this.#deadline.durationMs)}`,
    }
  }
}

/** Evaluates an object that has no rollout to wait for, or whose annotation turns waiting off. */
export function evaluateWithoutWatching({ live, manifest }: AppliedObject): Evaluation {
  const health = manifest.directives.wait ? assessBuiltIn(live, EMPTY_CONTEXT) : WAIT_DISABLED
  const { state, message, findings = [] } = health
  return { state, message, findings, pods: [], needsListAfter: -Infinity }
}

/** Returns the error for an object that was not ready when the whole deploy reached `timeout`. */
export function timeoutProblem(timeoutMs: number): Problem {
  return {
    reason: 'Timeout',
    message: `not ready within the timeout of ${formatDuration(timeoutMs)}`,
  }
}

function endedByWatchError(last: Evaluation, error: Error): Evaluation {
  const [cause] = toProblems(error)
  const message = `the rollout can no longer be watched: ${cause?.message ?? error.message}`
  const problem: Problem = { reason: 'ClusterUnreachable', ...cause, message }
  return { ...last, state: 'Unverified', findings: [], problem, needsListAfter: -Infinity }
}
