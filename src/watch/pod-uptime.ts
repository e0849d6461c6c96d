import { conditionOf, containerStatusesOf } from '../health/core/status.js'
import type { Pod, PodSpec } from '../model/kinds.js'
import type { WatchLimits } from './limits.js'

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
}

/** Tracks how long each pod has been continuously ready, and works out when that is long enough. */
export class PodUptime {
  readonly #options: PodUptimeOptions
  #histories = new Map<string, PodHistory>()

  constructor(options: PodUptimeOptions) {
    this.#options = options
  }

  /** Records the current state of the pods, and forgets any pod that is not among them. */
  observe(pods: readonly Pod[], now: number): void {
    this.#histories = new Map(pods.map((pod) => [pod.metadata.uid, this.#nextHistory(pod, now)]))
  }

  /**
   * Returns when the pod will have stayed ready for `settle`. That is Infinity if the pod is not
   * ready, and -Infinity if it is ready and does not need to settle.
   */
  settlesAt(pod: Pod): number {
    const history = this.#histories.get(pod.metadata.uid)
    if (history?.readySince === undefined) return Infinity
    const settleMs = this.settleDurationOf(pod, history.restartedWhileWatched)
    return settleMs > 0 ? history.readySince + settleMs : -Infinity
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
    // The template is preferred to the pod, because an injected proxy's probe does not test the app.
    const { settle, minReadyMs, template = spec } = this.#options
    if (settle !== 'auto') return settle
    const hasProbe = template?.containers.some(({ readinessProbe }) => readinessProbe) ?? true
    return minReadyMs === 0 && (restartedWhileWatched || !hasProbe) ? AUTO_SETTLE_MS : 0
  }

  #nextHistory(pod: Pod, now: number): PodHistory {
    const previous = this.#histories.get(pod.metadata.uid)
    const restarts = containerStatusesOf(pod).reduce((sum, each) => sum + each.restartCount, 0)
    const hasJustRestarted = previous !== undefined && restarts > previous.restarts
    const restartedWhileWatched = hasJustRestarted || (previous?.restartedWhileWatched ?? false)
    const history = { restarts, restartedWhileWatched }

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

  /** A pod that existed before this run gets credit for the time that it has already been ready. */
  #estimateReadySince(pod: Pod, becameReadyAt: string | undefined, now: number): number {
    const { isNewPod, localTime } = this.#options
    const startTimes = containerStatusesOf(pod).map(({ state }) => state?.running?.startedAt ?? '')
    const latest = [becameReadyAt ?? '', ...startTimes].sort().at(-1)
    if (!latest || isNewPod(pod)) return now
    return Math.min(now, localTime(latest) + TIMESTAMP_MARGIN_MS)
  }
}
