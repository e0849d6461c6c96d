import { type Api, toObjectRef } from '../cluster/api.js'
import type { Reporter } from '../events/reporter.js'
import type { Finding } from '../health/core/health.js'
import { eventTime, EXISTS } from '../health/core/status.js'
import type { Clock } from '../model/clock.js'
import type { KubeEvent } from '../model/kinds.js'
import type { ObjectId } from '../model/object.js'
import type { Evidence, Note, Problem } from '../model/problem.js'
import { withApiTimeLimit } from './core/api-time-limit.js'
import { type AppliedObject, hasNewGeneration, isAfterChange } from './core/applied-object.js'
import type { Evaluation } from './core/evaluation.js'
import { uniqueByUid } from './core/observation.js'
import { lastTerminationOf, mergeEvents } from './evidence/container-output.js'
import { type ContainerEvidence, PodLogCollector } from './evidence/pod-log-collector.js'
import { type AdviceOptions, withAdvice } from './messages/advice.js'
import { explainFailure, explainFinding, groupFindings } from './messages/explain.js'
import type { ObjectWatcher } from './object-watcher.js'

export interface ProgressReporterOptions extends AdviceOptions {
  api: Api
  clock: Clock
  reporter: Reporter
}

/** A rollout that has ended with an error, which has not been reported yet. */
export interface RolloutFailure {
  evaluation: Evaluation
  problem: Problem
  watcher: ObjectWatcher
  /** The error says nothing about the version that this run deployed. */
  unrelatedToChange: boolean
}

// Evidence only adds information to a result, so its requests must not hold the result up.
const EVIDENCE_TIMEOUT_MS = 5000

const MAX_WARNINGS_PER_OBJECT = 5

// Event timestamps have whole seconds, and the cluster's clock is known only approximately.
const EVENT_TIME_TOLERANCE_MS = 2000

const OUTPUT_WITHHELD =
  "The pod's output is not shown, because its Secrets could not be read in order to redact it."

/** Reports each rollout's state changes and warnings and, if it fails, its error with evidence. */
export class ProgressReporter {
  readonly #options: ProgressReporterOptions
  readonly #startedAt: number
  readonly #logCollector: PodLogCollector
  readonly #lastReportedState = new Map<ObjectId, string>()
  /** Unlike `warnOnce`, this can be counted for each object, and reset for another rollout. */
  readonly #reportedWarnings = new Map<ObjectId, Set<string>>()
  readonly #savedJobEvidence = new Map<ObjectId, ContainerEvidence>()

  constructor(options: ProgressReporterOptions) {
    this.#options = options
    this.#startedAt = options.clock.now()
    this.#logCollector = new PodLogCollector(options)
  }

  /** Forgets what was reported about an object, because it is starting another rollout. */
  reset(id: ObjectId): void {
    this.#lastReportedState.delete(id)
    this.#reportedWarnings.delete(id)
    this.#savedJobEvidence.delete(id)
  }

  /** Reports an object's state and message, unless they are the same as last time. */
  reportState(
    applied: AppliedObject,
    { state, message }: Pick<Evaluation, 'state' | 'message'>,
  ): void {
    if (this.#lastReportedState.get(applied.id) === state + message) return
    this.#lastReportedState.set(applied.id, state + message)
    // The log line about the object's write already shows that it exists.
    const quiet = message === EXISTS.message
    const note = { object: toObjectRef(applied.ref), message }
    this.#options.reporter.emit({ type: 'state', note, state, quiet })
  }

  /** Warns once about each problem that has not failed the object. Returns a promise per warning. */
  reportWarnings(applied: AppliedObject, evaluation: Evaluation): Promise<void>[] {
    const reported = this.#reportedWarnings.get(applied.id) ?? new Set()
    this.#reportedWarnings.set(applied.id, reported)
    const reportable = evaluation.findings.filter(({ severity }) => severity !== 'waiting')
    return groupFindings(reportable).flatMap((group) => {
      const { finding } = group
      if (reported.has(finding.message) || reported.size >= MAX_WARNINGS_PER_OBJECT) return []
      reported.add(finding.message)
      const note = explainFinding(applied, group, evaluation)
      return withApiTimeLimit(this.#options, EVIDENCE_TIMEOUT_MS, (api) =>
        this.#warn(api, applied, finding, note),
      )
    })
  }

  /** Collects evidence, and reports the object's single error. Returns the error as it was reported. */
  async reportFailure(applied: AppliedObject, failure: RolloutFailure): Promise<Problem> {
    const { evaluation, problem, unrelatedToChange } = failure
    const evidence = await withApiTimeLimit(this.#options, EVIDENCE_TIMEOUT_MS, (api) =>
      this.#collectEvidence(api, applied, failure),
    )
    const explained = {
      ...explainFailure(applied, evaluation, problem),
      ...(evidence ? { evidence } : { detail: OUTPUT_WITHHELD }),
    }
    const error = withAdvice(explained, applied, evaluation, this.#options)
    this.#options.reporter.error(error, { state: evaluation.state, unrelatedToChange })
    return error
  }

  async #warn(api: Api, applied: AppliedObject, finding: Finding, note: Note): Promise<void> {
    // The detail can quote the container's output, which can contain the values of its Secrets.
    const canShowOutput = await this.#logCollector.registerSecrets(api, finding)
    this.#options.reporter.warning(canShowOutput ? note : { ...note, detail: undefined })
    // By the time a Job fails, its pods may have been deleted, so their logs are saved in advance.
    if (
      canShowOutput &&
      applied.live.kind === 'Job' &&
      lastTerminationOf(finding, false).exitCode
    ) {
      this.#savedJobEvidence.set(applied.id, await this.#logCollector.collect(api, finding))
    }
  }

  /** Returns undefined if the evidence could contain Secret values that cannot be redacted. */
  async #collectEvidence(
    api: Api,
    applied: AppliedObject,
    { evaluation: { findings }, watcher }: RolloutFailure,
  ): Promise<Evidence | undefined> {
    const registrations = groupFindings(findings).map(({ finding }) =>
      this.#logCollector.registerSecrets(api, finding),
    )
    const [canShowOutputs] = await Promise.all([
      Promise.all(registrations),
      watcher.waitForEvents(api.signal),
    ])
    if (!canShowOutputs.every(Boolean)) return undefined

    const [cause] = findings
    const events = mergeEvents(this.#findWarningEvents(applied, watcher, cause))
    const latest = cause?.container ? await this.#logCollector.collect(api, cause) : { logs: [] }
    const saved = latest.logs.length === 0 ? this.#savedJobEvidence.get(applied.id) : undefined
    return { ...saved, ...latest, events, logs: saved?.logs ?? latest.logs }
  }

  /** Finds this run's Warning events about the object, the cause's subject, and the owners between. */
  #findWarningEvents(applied: AppliedObject, watcher: ObjectWatcher, cause?: Finding): KubeEvent[] {
    const { client } = this.#options.api
    const isFromThisRun = (timestamp: string): boolean =>
      hasNewGeneration(applied)
        ? isAfterChange(applied, timestamp)
        : client.toLocalTime(timestamp) >= this.#startedAt - EVENT_TIME_TOLERANCE_MS
    const { context, live } = watcher.observe()
    return uniqueByUid([live, ...(cause?.via ?? []), ...(cause ? [cause.subject] : [])])
      .flatMap((object) => context.eventsOf(object))
      .filter((event) => event.type === 'Warning' && isFromThisRun(eventTime(event)))
  }
}
