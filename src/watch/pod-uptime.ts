import { conditionOf, containerStatusesOf } from '../health/core/status.js'
import type { Pod, PodSpec } from '../model/kinds.js'

const AUTO_SETTLE = 5000

// The cluster's timestamps are cut to whole seconds, and so is our estimate of its clock.
const TIMESTAMP_SLACK = 1500

export interface UptimeOptions {
  settle: number | 'auto'
  /** The workload's `minReadySeconds`, in milliseconds. */
  minReady: number
  /** What its pods are made from, where we know. */
  template?: PodSpec
  /** Where a timestamp falls on our clock, for a pod that this run did not start. */
  earlierTime: (pod: Pod, timestamp: string) => number | undefined
}

interface Run {
  readySince?: number
  restarts: number
  /** It has restarted while we watched. */
  shaky: boolean
}

/** How long each pod has been ready without a break, and whether that is long enough. */
export class Uptime {
  readonly #options: UptimeOptions
  #runs = new Map<string, Run>()

  constructor(options: UptimeOptions) {
    this.#options = options
  }

  observe(pods: readonly Pod[], now: number): void {
    this.#runs = new Map(pods.map((pod) => [pod.metadata.uid, this.#runOf(pod, now)]))
  }

  /** When the pod will have stayed up for `settle`. -Infinity if it need not; Infinity if it is down. */
  settlesAt(pod: Pod): number {
    const { readySince, shaky = false } = this.#runs.get(pod.metadata.uid) ?? {}
    if (readySince === undefined) return Infinity
    const hold = this.holdFor(pod, shaky)
    return hold > 0 ? readySince + hold : -Infinity
  }

  /** When it will also have been ready for `minReadySeconds`. */
  availableAt(pod: Pod): number {
    const { minReady } = this.#options
    const readySince = this.#runs.get(pod.metadata.uid)?.readySince ?? Infinity
    return Math.max(this.settlesAt(pod), minReady > 0 ? readySince + minReady : -Infinity)
  }

  /** A container with no probe is ready the moment it starts, so that alone says nothing. */
  holdFor({ spec }: Pick<Pod, 'spec'>, shaky = false): number {
    // The template comes first: the probe of an injected proxy says nothing about the app.
    const { settle, minReady, template = spec } = this.#options
    if (settle !== 'auto') return settle
    const probed = template?.containers.some(({ readinessProbe }) => readinessProbe) ?? true
    return minReady === 0 && (shaky || !probed) ? AUTO_SETTLE : 0
  }

  #runOf(pod: Pod, now: number): Run {
    const restarts = containerStatusesOf(pod).reduce(
      (sum, { restartCount }) => sum + restartCount,
      0,
    )
    const known = this.#runs.get(pod.metadata.uid)
    const restarted = known !== undefined && restarts > known.restarts
    const run = { restarts, shaky: restarted || (known?.shaky ?? false) }
    const ready = conditionOf(pod, 'Ready')
    if (ready?.status !== 'True') return run
    if (known) return { ...run, readySince: (restarted ? undefined : known.readySince) ?? now }

    const starts = containerStatusesOf(pod).map(({ state }) => state?.running?.startedAt ?? '')
    const since = [ready.lastTransitionTime ?? '', ...starts].sort().at(-1)
    const earlier = since ? this.#options.earlierTime(pod, since) : undefined
    return { ...run, readySince: Math.min(now, (earlier ?? now) + TIMESTAMP_SLACK) }
  }
}
