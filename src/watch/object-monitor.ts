import { isDeepStrictEqual } from 'node:util'
import { type Dependency, type Finding, podsOf } from '../health/core/health.js'
import type { Problem } from '../model/problem.js'
import { payloadOf } from '../ownership/field-managers.js'
import type { AppliedObject } from './core/applied-object.js'
import { type Evaluation, failedBy, isDone } from './core/evaluation.js'
import type { WatchLimits } from './core/limits.js'
import type { RolloutStatus } from './core/rollout-status.js'
import type { DeployActivity } from './evaluator/deploy-activity.js'
import { RolloutEvaluator, timeoutProblem } from './evaluator/rollout-evaluator.js'
import type { JobLogFollower } from './evidence/job-log-follower.js'
import type { ObjectWatcher } from './object-watcher.js'
import type { ProgressReporter } from './progress-reporter.js'

export interface ObjectMonitorOptions {
  objectWatcher: ObjectWatcher
  progress: ProgressReporter
  limits: WatchLimits
  activity: DeployActivity
  startedAt: number
  dependencyExists: (namespace: string, dependency: Dependency) => Promise<boolean>
  /** Only for a Job whose log is to be shown. */
  jobLog?: JobLogFollower
}

// Once `timeout` has passed, this is how long to wait for the list that confirms a result.
const FINAL_LIST_TIMEOUT_MS = 3000

/**
 * Monitors the rollout of one applied object: it observes the object, evaluates the observation,
 * confirms the result with a new list, and reports it. Only an error is final. An object that is
 * ready is still monitored, because it can fail while the deploy waits for other objects.
 */
export class ObjectMonitor {
  status: RolloutStatus
  readonly #objectWatcher: ObjectWatcher
  readonly #progress: ProgressReporter
  readonly #limits: WatchLimits
  readonly #dependencyExists: ObjectMonitorOptions['dependencyExists']
  readonly #jobLog?: JobLogFollower
  readonly #evaluator: RolloutEvaluator
  #evaluation?: Evaluation
  #listedAt = -Infinity
  #wasInitiallyHealthy?: boolean
  /** An error has been reported or is about to be, so the object is no longer evaluated. */
  #isFailing = false

  constructor(applied: AppliedObject, options: ObjectMonitorOptions) {
    const { objectWatcher, progress, limits, activity, startedAt } = options
    const { live } = applied
    this.status = {
      applied,
      live,
      state: 'Progressing',
      message: 'applied',
      findings: [],
      pods: [],
    }
    this.#objectWatcher = objectWatcher
    this.#progress = progress
    this.#limits = limits
    this.#dependencyExists = options.dependencyExists
    this.#jobLog = options.jobLog
    this.#evaluator = new RolloutEvaluator(applied, limits, activity, startedAt)
  }

  /** Whether the rollout has a result, good or bad. The result may still need to be confirmed. */
  get hasResult(): boolean {
    return this.status.state !== 'Progressing'
  }

  /** Whether the result is an error that has been reported, or is based on a recent enough list. */
  get isConfirmed(): boolean {
    if (this.status.problem) return true
    return this.#listedAt >= (this.#evaluation?.needsListAfter ?? Infinity)
  }

  /** Whether `status` includes the object's pods. A rollout can be ready before they have been listed. */
  get hasListedPods(): boolean {
    return this.#isFailing || this.#listedAt > -Infinity
  }

  /** Starts a new list, if the latest evaluation needs one to be confirmed. */
  requestConfirmation(): void {
    if (this.#evaluation) this.#objectWatcher.relistIfOlderThan(this.#evaluation.needsListAfter)
  }

  /** Whether the result is based on a list that started at `time` or later. If not, it starts such a list. */
  confirmSince(time: number): boolean {
    if (!this.hasResult) return false
    this.requestConfirmation()
    this.#objectWatcher.relistIfOlderThan(time)
    return this.isConfirmed && this.#listedAt >= time
  }

  /** Fails the rollout because of a fault that its evaluation tolerates. Returns the pending report. */
  failBy(cause: Finding, now: number): Promise<void>[] {
    const evaluation = failedBy(cause, { ...this.status, findings: [] }, now)
    if (this.#isFailing || !evaluation.problem) return []
    return [this.#endWithError(evaluation, evaluation.problem, false)]
  }

  /** Fails the rollout with a problem that the caller found. Returns false if it is already failing. */
  fail(problem: Problem): boolean {
    if (this.#isFailing) return false
    this.#isFailing = true
    this.status = { ...this.status, state: 'Failed', problem }
    return true
  }

  /**
   * Evaluates the object once and updates `status`. Returns a promise for each warning or error that
   * it starts to report, because those need further requests.
   */
  update(now: number): Promise<void>[] {
    if (this.#isFailing) return []
    const observation = this.#objectWatcher.observe()
    const evaluation = this.#evaluator.evaluate(observation, now)
    const { problem, needsListAfter, message, next, findings, pods } = evaluation
    const done = isDone(evaluation)
    this.#evaluation = evaluation
    this.#listedAt = observation.listedAt
    // Before all the lists have arrived, even a healthy object can appear to be progressing.
    if (observation.isComplete || done) this.#wasInitiallyHealthy ??= done

    const isConfirmed = observation.listedAt >= needsListAfter
    if (problem && isConfirmed) {
      // An unverified rollout has a problem only if it can no longer be watched.
      const isUnreachable = evaluation.state === 'Unverified'
      return [this.#endWithError(evaluation, problem, isUnreachable)]
    }
    const { endsAt } = this.#limits
    if (!isConfirmed && now > Math.max(endsAt, needsListAfter) + FINAL_LIST_TIMEOUT_MS) {
      return [this.#endUnconfirmed(evaluation)]
    }
    if (!done) this.#objectWatcher.watchDiagnostics(now, findings)
    // An object that is done is confirmed later with all the others, so that they can share one
    // list. After the timeout, there is no time left to wait for the others.
    if (!done || now >= endsAt) this.requestConfirmation()

    const isReady = evaluation.state === 'Ready'
    const logReads =
      this.#jobLog?.update(podsOf(observation.live, observation.context), isReady, now) ?? []
    // The Job's last lines come before its result, and before a hook's policy deletes its pods.
    if (isReady && this.#jobLog?.isDone === false) return logReads

    // A problem that has not been confirmed yet is neither shown in the status nor reported.
    const { applied } = this.status
    const state = done ? evaluation.state : 'Progressing'
    this.status = { applied, live: observation.live, state, message, next, findings, pods }
    if (problem) return logReads
    this.#progress.reportState(applied, this.status)
    return [...logReads, ...this.#progress.reportWarnings(applied, evaluation)]
  }

  /** Ends the rollout as timed out, because the list that would confirm its result never arrived. */
  #endUnconfirmed(evaluation: Evaluation): Promise<void> {
    const detail = 'The API server has stopped responding.'
    const problem = { ...timeoutProblem(this.#limits.timeout), detail }
    return this.#endWithError({ ...evaluation, state: 'TimedOut', findings: [] }, problem, true)
  }

  /** Reports the error and makes it the result, unless its cause turns out to have been fixed. */
  async #endWithError(
    evaluation: Evaluation,
    problem: Problem,
    isClusterUnreachable: boolean,
  ): Promise<void> {
    const { applied } = this.status
    this.#isFailing = true
    // Having no result keeps the deploy waiting, so the evidence is collected before any rollback.
    this.status = { ...this.status, state: 'Progressing' }

    const cause = evaluation.state === 'Failed' ? evaluation.findings[0] : undefined
    const namespace = cause?.subject.metadata.namespace ?? ''
    if (cause?.missing && (await this.#dependencyExists(namespace, cause.missing))) {
      // The missing dependency now exists, but the kubelet or controller has not retried yet.
      this.#evaluator.clearMissingDependency(cause.missing)
      this.#isFailing = false
      return
    }
    const preexisting = hasSameUidAndPayload(applied) && !this.#wasInitiallyHealthy
    const reported = await this.#progress.reportFailure(applied, {
      evaluation,
      problem,
      watcher: this.#objectWatcher,
      unrelatedToChange: preexisting || isClusterUnreachable,
    })
    this.status = { ...this.status, state: evaluation.state, problem: reported, preexisting }
  }
}

/** Whether the object has the same content as before this run, and was not recreated. */
function hasSameUidAndPayload({ live, before }: AppliedObject): boolean {
  return (
    before?.metadata.uid === live.metadata.uid &&
    isDeepStrictEqual(payloadOf(before), payloadOf(live))
  )
}
