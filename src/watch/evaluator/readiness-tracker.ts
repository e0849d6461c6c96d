import type { Health } from '../../health/core/health.js'
import { dig, digNumber } from '../../model/json.js'
import { type Pod, type PodSpec, podSpecPath } from '../../model/kinds.js'
import type { Directives } from '../../model/manifest.js'
import { type AppliedObject, hasNewGeneration, isAfterChange } from '../core/applied-object.js'
import type { Evaluation } from '../core/evaluation.js'
import type { WatchLimits } from '../core/limits.js'
import type { Observation } from '../core/observation.js'
import { PodUptime } from './pod-uptime.js'

type Readiness = Pick<Evaluation, 'state' | 'message' | 'needsListAfter'>

// A pod's settle period starts when the pod is seen to be ready. Pods have their own watch, so that
// can be this much later than their workload is seen to be ready.
const POD_WATCH_LAG_MS = 1000

/**
 * Decides whether an object still has to be waited for. It starts from the object's health, waits
 * longer until the pods have stayed ready for `settle`, and stops early once `required` pods are
 * available. See "When an object is ready" in docs/deadlines.md.
 */
export class ReadinessTracker {
  readonly #applied: AppliedObject
  readonly #uptime: PodUptime
  /** How long pods from the manifest's template must stay ready, if they do not restart. */
  readonly #settleMs: number
  /** When the object's health first stopped being `Progressing`. */
  #firstReportedReadyAt?: number
  /** When that last happened. Undefined while its health is `Progressing`. */
  #reportedReadySince?: number

  constructor(applied: AppliedObject, { settle, localTime }: WatchLimits) {
    const { live, manifest } = applied
    const path = podSpecPath(live)
    const template = path && (dig(manifest.object, ...path) as PodSpec)
    const isNewPod = ({ metadata }: Pod): boolean =>
      hasNewGeneration(applied) && isAfterChange(applied, metadata.creationTimestamp)
    this.#applied = applied
    this.#uptime = new PodUptime({
      settle,
      template,
      minReadyMs: (digNumber(live, 'spec', 'minReadySeconds') ?? 0) * 1000,
      isNewPod,
      localTime,
    })
    this.#settleMs = template ? this.#uptime.settleDurationOf({ spec: template }) : 0
  }

  /** When the first settle period ends, or -Infinity. The progress deadline must let it finish. */
  get firstSettleEndsAt(): number {
    const firstReadyAt = this.#firstReportedReadyAt ?? -Infinity
    const isReportedReady = this.#reportedReadySince !== undefined
    return Math.max(
      this.#settleMs > 0 ? firstReadyAt + this.#settleMs + POD_WATCH_LAG_MS : -Infinity,
      isReportedReady ? this.#uptime.firstOutlastProbesAt : -Infinity,
    )
  }

  /** Whether a pod has stayed ready for both `settle` and `minReadySeconds`. */
  isPodAvailable(pod: Pod, now: number): boolean {
    return this.#uptime.availableAt(pod) <= now
  }

  /** Records the latest health, and returns the object's state with `settle` and `required` applied. */
  update(health: Health, observation: Observation, now: number): Readiness {
    const { state, message, desiredPods, pods = [], findings = [] } = health
    // A custom resource's health lists no pods, so its crashed pods are known only from the findings.
    const crashedPods = findings.filter(({ crash }) => crash).map(({ subject }) => subject)
    this.#uptime.observe([...pods, ...crashedPods], observation.context, now)
    if (state === 'Progressing') {
      this.#reportedReadySince = undefined
      return this.#checkRequiredPods(health, now) ?? { state, message, needsListAfter: -Infinity }
    }
    this.#firstReportedReadyAt ??= now
    const reportedReadySince = (this.#reportedReadySince ??= now)
    if (!desiredPods) return { state, message, needsListAfter: -Infinity }

    const settling: Readiness = {
      state: 'Progressing',
      message: this.#uptime.hasPodBeingKilled
        ? `${message}, but a failed probe is stopping a container`
        : `${message}, checking that the pods stay ready`,
      needsListAfter: -Infinity,
    }
    const { canListPods, listedAt, isComplete } = observation
    const mustSettle = this.#settleMs > 0
    const isPodWatchBehind = pods.length < desiredPods && listedAt < reportedReadySince
    if (mustSettle && canListPods && isPodWatchBehind) {
      // The workload counts pods that the pod informer does not have yet. A new list will show them.
      return isComplete ? { ...settling, needsListAfter: reportedReadySince } : settling
    }

    // If the pods cannot be listed, the workload's own status must stay ready for the period instead.
    const settlesByStatus = mustSettle && !canListPods && hasNewGeneration(this.#applied)
    const settlesAt = Math.max(
      ...pods.map((pod) => this.#uptime.settlesAt(pod)),
      settlesByStatus ? reportedReadySince + this.#settleMs : -Infinity,
    )
    if (settlesAt <= now) return { state, message, needsListAfter: settlesAt }
    return this.#checkRequiredPods(health, now) ?? settling
  }

  /** Returns `Ready` if the object has a `required` annotation, and that many pods are available. */
  #checkRequiredPods(health: Health, now: number): Readiness | undefined {
    const { message, desiredPods, pods = [] } = health
    const { required } = this.#applied.manifest.directives
    if (!required || !desiredPods) return undefined
    const requiredCount = countRequiredPods(required, desiredPods)
    const availableSince = pods
      .map((pod) => this.#uptime.availableAt(pod))
      .filter((time) => time <= now)
    if (availableSince.length < requiredCount) return undefined
    return {
      state: 'Ready',
      message: `${message}; ${requiredCount} required`,
      needsListAfter: Math.max(...availableSince),
    }
  }
}

/** Converts the `required` annotation to a number of pods between 1 and `desiredPods`. */
function countRequiredPods(
  required: NonNullable<Directives['required']>,
  desiredPods: number,
): number {
  const count =
    'percent' in required ? Math.ceil((required.percent * desiredPods) / 100) : required.replicas
  return Math.max(1, Math.min(count, desiredPods))
}
