import type { HealthContext } from '../../health/core/health.js'
import { isSidecar } from '../../health/core/restart-policy.js'
import { conditionOf, containerStatusesOf } from '../../health/core/status.js'
import type { KubeEvent, Pod, PodSpec } from '../../model/kinds.js'
import type { WatchLimits } from '../core/limits.js'
import { findProbeRetries, isBeingKilledByProbe } from './probe-kills.js'

const AUTO_SETTLE_MS = 5000

// The cluster's timestamps are truncated to whole seconds, and so is the estimate of its clock. This
// margin is added to a timestamp so that the rounding does not overstate a pod's uptime.
const TIMESTAMP_MARGIN_MS = 1500

export interface PodUptimeOptions extends Pick<WatchLimits, 'settle' | 'localTime'> {
  /** The workload's `minReadySeconds`, in milliseconds. */
  minReadyMs: number
  /** The pod spec in the manifest, if the object is of a kind that has one. */
  template?: PodSpec
  /** Whether the pod was created after this run's change. */
  isNewPod: (pod: Pod) => boolean
}

interface PodHistory {
  /** Since when the pod has been ready without a restart. Undefined if it is not ready. */
  readySince?: number
  /** The total for all of its containers. */
  restarts: number
  restartedWhileWatched: boolean
  /** When each running container that a probe may have killed will have outlasted another kill. */
  outlastsProbeAt: Map<string, number>
  /** The latest of those times, when the pod first had any. */
  firstOutlastsProbesAt?: number
  isBeingKilled: boolean
}

/** Tracks how long each pod has been continuously ready, and works out when that is long enough. */
export class PodUptime {
  readonly #options: PodUptimeOptions
  #histories = new Map<string, PodHistory>()

  constructor(options: PodUptimeOptions) {
    this.#options = options
  }

  /** Records the current state of the pods, and forgets any pod that is not among them. */
  observe(pods: readonly Pod[], context: Pick<HealthContext, 'eventsOf'>, now: number): void {
    this.#histories = new Map(
      pods.map((pod) => [pod.metadata.uid, this.#nextHistory(pod, context.eventsOf(pod), now)]),
    )
  }

  /** Whether a failed probe is stopping a container of any pod. */
  get hasPodBeingKilled(): boolean {
    return [...this.#histories.values()].some(({ isBeingKilled }) => isBeingKilled)
  }

  /** When every pod will have outlasted the probe that first killed it, or -Infinity. */
  get firstOutlastProbesAt(): number {
    const histories = [...this.#histories.values()]
    return Math.max(...histories.map((each) => each.firstOutlastsProbesAt ?? -Infinity))
  }

  /**
   * Returns when the pod will have stayed ready for `settle`, and outlasted any probe that killed it.
   * That is Infinity if the pod is not ready, and -Infinity if it is ready and does not need to settle.
   */
  settlesAt(pod: Pod): number {
    const history = this.#histories.get(pod.metadata.uid)
    if (history?.readySince === undefined) return Infinity
    if (this.#options.settle === 0) return -Infinity
    if (history.isBeingKilled) return Infinity
    const settleMs = this.settleDurationOf(pod, history.restartedWhileWatched)
    return Math.max(
      settleMs > 0 ? history.readySince + settleMs : -Infinity,
      ...history.outlastsProbeAt.values(),
    )
  }

  /** Returns when the pod will have stayed ready for both `settle` and `minReadySeconds`. */
  availableAt(pod: Pod): number {
    const { minReadyMs } = this.#options
    const readySince = this.#histories.get(pod.metadata.uid)?.readySince ?? Infinity
    return Math.max(this.settlesAt(pod), minReadyMs > 0 ? readySince + minReadyMs : -Infinity)
  }

  /**
   * Returns how long a pod must stay ready, in milliseconds. A container without a readiness probe is
   * ready as soon as it starts, so being ready does not show that it works.
   */
  settleDurationOf({ spec }: Pick<Pod, 'spec'>, restartedWhileWatched = false): number {
    // The template is preferred to the pod, because injected containers are not what is being deployed.
    const { settle, minReadyMs, template = spec } = this.#options
    if (settle !== 'auto') return settle
    const mustSettle = restartedWhileWatched || hasContainerWithoutProbe(template)
    return minReadyMs === 0 && mustSettle ? AUTO_SETTLE_MS : 0
  }

  #nextHistory(pod: Pod, events: readonly KubeEvent[], now: number): PodHistory {
    const previous = this.#histories.get(pod.metadata.uid)
    const restarts = containerStatusesOf(pod).reduce((sum, each) => sum + each.restartCount, 0)
    const hasJustRestarted = previous !== undefined && restarts > previous.restarts
    const restartedWhileWatched = hasJustRestarted || (previous?.restartedWhileWatched ?? false)
    const outlastsProbeAt = this.#timeProbeRetries(pod, previous, now)
    const history = {
      restarts,
      restartedWhileWatched,
      outlastsProbeAt,
      firstOutlastsProbesAt:
        previous?.firstOutlastsProbesAt ??
        (outlastsProbeAt.size > 0 ? Math.max(...outlastsProbeAt.values()) : undefined),
      isBeingKilled: isBeingKilledByProbe(pod, events),
    }

    const ready = conditionOf(pod, 'Ready')
    if (ready?.status !== 'True') return history
    if (!previous) {
      return {
        ...history,
        readySince: this.#estimateReadySince(pod, ready.lastTransitionTime, now),
      }
    }
    // A restart can be too quick for the pod to be seen as not ready, but it still resets the uptime.
    return { ...history, readySince: hasJustRestarted ? now : (previous.readySince ?? now) }
  }

  /** Each start keeps the time that it was given when it was first seen. */
  #timeProbeRetries(pod: Pod, previous: PodHistory | undefined, now: number): Map<string, number> {
    return new Map(
      findProbeRetries(pod).map(({ container, startedAt, mustRunMs }) => {
        const key = `${container}/${startedAt ?? ''}`
        const runningSince = previous ? now : this.#estimateTime(pod, startedAt, now)
        return [key, previous?.outlastsProbeAt.get(key) ?? runningSince + mustRunMs]
      }),
    )
  }

  #estimateReadySince(pod: Pod, becameReadyAt: string | undefined, now: number): number {
    const startTimes = containerStatusesOf(pod).map(({ state }) => state?.running?.startedAt ?? '')
    return this.#estimateTime(pod, [becameReadyAt ?? '', ...startTimes].sort().at(-1), now)
  }

  /** Only a pod that existed before this run gets credit for the time before it was first seen. */
  #estimateTime(pod: Pod, timestamp: string | undefined, now: number): number {
    const { isNewPod, localTime } = this.#options
    if (!timestamp || isNewPod(pod)) return now
    return Math.min(now, localTime(timestamp) + TIMESTAMP_MARGIN_MS)
  }
}

/** Whether a container that keeps running has no readiness probe. A probe tests only its own container. */
function hasContainerWithoutProbe(spec?: PodSpec): boolean {
  const sidecars = spec?.initContainers?.filter((each) => isSidecar({ spec }, each))
  return [...(spec?.containers ?? []), ...(sidecars ?? [])].some((each) => !each.readinessProbe)
}
