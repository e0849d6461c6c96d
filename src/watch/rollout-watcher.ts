// The entry point of this folder. Each watched object has an ObjectMonitor, which on every pass:
//
// 1. takes an Observation from its ObjectWatcher, which reads the informers of the InformerPool;
// 2. has its RolloutEvaluator turn that into an Evaluation, applying deadlines and grace periods;
// 3. confirms a result with a new list request, because a watch can die silently;
// 4. has the ProgressReporter report state changes, warnings, and errors with their evidence.
//
// docs/deadlines.md describes the rules from the user's point of view.

import type { Api } from '../cluster/api.js'
import type { Discovery } from '../cluster/discovery.js'
import type { Informer } from '../cluster/informer.js'
import { needsWatching } from '../health/assess.js'
import type { Finding } from '../health/core/health.js'
import { createAbortScope, unlessAborted } from '../model/abort.js'
import type { Clock } from '../model/clock.js'
import type { ObjectId } from '../model/object.js'
import type { Problem } from '../model/problem.js'
import { formatList } from '../model/text.js'
import { displayName, type ResolvedObject } from '../plan/plan.js'
import type { AppliedObject } from './core/applied-object.js'
import type { WatchLimits } from './core/limits.js'
import type { RolloutStatus } from './core/rollout-status.js'
import { CpuBudget } from './cpu-budget.js'
import { dependencyExists } from './dependency-exists.js'
import { DeployActivity } from './evaluator/deploy-activity.js'
import { isWatchOptional } from './evaluator/optional-watch.js'
import { evaluateWithoutWatching } from './evaluator/rollout-evaluator.js'
import { hasLogToFollow, JobLogFollower } from './evidence/job-log-follower.js'
import { InformerPool } from './informer-pool.js'
import { findDeadlineWarnings } from './messages/deadline-warnings.js'
import { ObjectMonitor } from './object-monitor.js'
import { ObjectWatcher } from './object-watcher.js'
import { ProgressReporter, type ProgressReporterOptions } from './progress-reporter.js'

export interface RolloutWatcherOptions extends ProgressReporterOptions {
  discovery: Discovery
  limits: WatchLimits
  /** A rollback has just restored the configuration, so a crashing container gets one more start. */
  configRestored?: boolean
}

// Deadlines and grace periods expire without any event, so a pass also runs after this much idle time.
const IDLE_PASS_INTERVAL_MS = 100

const STILL_WAITING_INTERVAL_MS = 30_000

/** Watches the rollouts of applied objects concurrently, from when each is added until `finish`. */
export class RolloutWatcher {
  readonly #options: RolloutWatcherOptions
  readonly #scope: AbortController
  readonly #api: Api
  readonly #informers: InformerPool
  readonly #progress: ProgressReporter
  readonly #activity: DeployActivity
  readonly #monitors = new Map<ObjectId, ObjectMonitor>()
  readonly #unwatchedStatuses = new Map<ObjectId, RolloutStatus>()
  readonly #pendingReports = new Set<Promise<void>>()
  readonly #startedAt: number
  readonly #afterPassCallbacks: (() => void)[] = []
  /** Aborting this ends the idle wait before the next pass. */
  #idleWait = new AbortController()
  #isFinished = false

  /**
   * `objects` are all the objects that may be added, so that they can share informers. A workload
   * must have the same pod selector here as when it is added.
   */
  constructor(objects: readonly ResolvedObject[], options: RolloutWatcherOptions) {
    const { clock, reporter } = options
    this.#options = options
    this.#startedAt = clock.now()
    this.#activity = new DeployActivity(options.configRestored ? this.#startedAt : undefined)
    this.#scope = createAbortScope(options.api.signal)
    this.#api = options.api.withSignal(this.#scope.signal)
    this.#progress = new ProgressReporter({ ...options, api: this.#api })
    this.#informers = new InformerPool(objects.filter(shouldWatch), {
      api: this.#api,
      clock,
      reporter,
      onChange: () => this.#requestPass(),
    })
    this.#runPasses(clock).catch((error: unknown) => this.#scope.abort(error))
  }

  /** The current status of every object that has been added. */
  get statuses(): RolloutStatus[] {
    return [
      ...this.#unwatchedStatuses.values(),
      ...[...this.#monitors.values()].map(({ status }) => status),
    ]
  }

  /**
   * Starts the objects' informers before the objects are written, so that no change is missed: a Job
   * can be deleted a moment after it ends. Throws if one of the objects cannot be listed.
   */
  async open(objects: readonly ResolvedObject[], signal: AbortSignal): Promise<void> {
    const informers = new Map<Informer, ResolvedObject>()
    for (const object of objects.filter(shouldWatch)) {
      // Pod informers are not awaited, because a rollout can be watched without them.
      this.#informers.watchPods(object.manifest.object, object.id)
      informers.set(this.#informers.watchObject(object), object)
    }
    await unlessAborted(signal, Promise.all([...informers.keys()].map(({ started }) => started)))
    for (const [{ unusableBecause: error }, { ref }] of informers) {
      if (error && !isWatchOptional(ref.resource, error)) throw error
    }
  }

  /** Starts watching an object, and its deadline. Adding it again replaces its earlier rollout. */
  add(applied: AppliedObject): void {
    this.remove(applied.id)
    this.#activity.recordApplied(applied, this.#options.clock.now())
    if (applied.manifest.directives.wait && needsWatching(applied.live, applied.rules)) {
      this.#startMonitor(applied)
    } else {
      this.#addUnwatched(applied)
    }
  }

  /** Stops watching an object, so that it may be deleted. */
  remove(id: ObjectId): void {
    this.#monitors.delete(id)
    this.#unwatchedStatuses.delete(id)
    this.#progress.reset(id)
  }

  get hasListedPods(): boolean {
    return [...this.#monitors.values()].every(({ hasListedPods }) => hasListedPods)
  }

  /** Whether the object's status has its latest version. Config, for example, is not watched. */
  isWatching(id: ObjectId): boolean {
    return this.#monitors.has(id)
  }

  /** Waits until the rollouts of these objects have confirmed results, or `shouldStop` returns true. */
  async waitFor(
    ids: readonly ObjectId[],
    shouldStop: (statuses: readonly RolloutStatus[]) => boolean = () => false,
  ): Promise<void> {
    const monitors = ids.flatMap((id) => this.#monitors.get(id) ?? [])
    if (monitors.length === 0) return
    this.#requestPass()
    for (;;) {
      const nextPass = new Promise<void>((resolve) => this.#afterPassCallbacks.push(resolve))
      await unlessAborted(this.#scope.signal, nextPass)
      if (shouldStop(monitors.map(({ status }) => status))) return
      if (!monitors.every(({ hasResult }) => hasResult)) continue
      if (monitors.every(({ isConfirmed }) => isConfirmed)) return
      // Confirming only once every object has a result lets them all share one list request.
      for (const monitor of monitors) monitor.requestConfirmation()
    }
  }

  /** Fails an object's rollout for a cause that has nothing to do with the version being deployed. */
  fail(id: ObjectId, problem: Problem): void {
    if (!this.#monitors.get(id)?.fail(problem)) return
    this.#options.reporter.error(problem, { state: 'Failed', unrelatedToChange: true })
  }

  /** Keeps an object failed, with an error that the caller reports itself. */
  markFailed(id: ObjectId, problem: Problem): void {
    this.#monitors.get(id)?.fail(problem)
  }

  /** Fails an object's rollout because of a fault that its evaluation tolerates. */
  failBy(id: ObjectId, cause: Finding): void {
    this.#trackReports(this.#monitors.get(id)?.failBy(cause, this.#options.clock.now()) ?? [])
  }

  /** Whether these rollouts have results confirmed at `time` or later. Starts any missing lists. */
  confirmSince(ids: readonly ObjectId[], time: number): boolean {
    this.#scope.signal.throwIfAborted()
    return ids.map((id) => this.#monitors.get(id)?.confirmSince(time) ?? true).every(Boolean)
  }

  /** Stops evaluating, waits for pending warnings and errors, and stops the informers. */
  async finish(): Promise<void> {
    this.#isFinished = true
    await Promise.all(this.#pendingReports)
    this.#scope.abort()
  }

  #addUnwatched(applied: AppliedObject): void {
    const evaluation = evaluateWithoutWatching(applied)
    const { state, message, findings, pods } = evaluation
    const { id, live } = applied
    this.#unwatchedStatuses.set(id, { applied, live, state, message, findings, pods })
    this.#progress.reportState(applied, evaluation)
    this.#trackReports(this.#progress.reportWarnings(applied, evaluation))
  }

  #startMonitor(applied: AppliedObject): void {
    const { clock, discovery, limits, reporter } = this.#options
    for (const warning of findDeadlineWarnings(applied, limits)) reporter.warning(warning)
    const startedAt = clock.now()
    const watcher = new ObjectWatcher(applied, {
      api: this.#api,
      discovery,
      informers: this.#informers,
      startedAt,
    })
    const showsLog = this.#options.podLogs && hasLogToFollow(applied)
    const monitor = new ObjectMonitor(applied, {
      objectWatcher: watcher,
      progress: this.#progress,
      activity: this.#activity,
      limits,
      startedAt,
      dependencyExists: (namespace, dependency) =>
        dependencyExists({ api: this.#api, clock }, namespace, dependency),
      jobLog: showsLog
        ? new JobLogFollower(applied, { api: this.#api, clock, reporter })
        : undefined,
    })
    this.#monitors.set(applied.id, monitor)
    this.#requestPass()
  }

  /** Runs passes until `finish` is called. A pass evaluates every watched object once. */
  async #runPasses(clock: Clock): Promise<void> {
    const { signal } = this.#scope
    let reportWaitingAt = this.#startedAt + STILL_WAITING_INTERVAL_MS
    const budget = new CpuBudget()
    while (!this.#isFinished) {
      signal.throwIfAborted()
      // This is created before the pass, so that a request during the pass or the pause is not lost.
      const idleWait = (this.#idleWait = createAbortScope(signal))
      const now = clock.now()
      for (const monitor of this.#monitors.values()) this.#trackReports(monitor.update(now))
      if (now >= reportWaitingAt) {
        this.#reportStillWaiting()
        reportWaitingAt = now + STILL_WAITING_INTERVAL_MS
      }
      for (const callback of this.#afterPassCallbacks.splice(0)) callback()
      await clock.sleep(budget.spend(now, clock.now()), signal)
      await clock.sleep(IDLE_PASS_INTERVAL_MS, idleWait.signal).catch(() => undefined)
      idleWait.abort()
    }
  }

  #requestPass(): void {
    this.#idleWait.abort()
  }

  /** Remembers reports for `finish` to wait for. A report that throws aborts the whole watcher. */
  #trackReports(reports: readonly Promise<void>[]): void {
    for (const report of reports) {
      const tracked = report
        .catch((error: unknown) => this.#scope.abort(error))
        .finally(() => {
          this.#pendingReports.delete(tracked)
          this.#requestPass()
        })
      this.#pendingReports.add(tracked)
    }
  }

  #reportStillWaiting(): void {
    const waiting = [...this.#monitors.values()]
      .filter(({ hasResult }) => !hasResult)
      .map(({ status }) => `${displayName(status.applied)} (${status.message})`)
    if (waiting.length > 0) this.#options.reporter.info(`Still waiting for ${formatList(waiting)}`)
  }
}

function shouldWatch({ manifest: { object, directives } }: ResolvedObject): boolean {
  return directives.wait && needsWatching(object, directives)
}
