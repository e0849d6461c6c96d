import type { Finding } from '../health/core/health.js'
import { containersOf, containerStatusesOf } from '../health/core/status.js'
import { diagnoseCrash, withCrashCount } from '../health/findings/crash.js'
import type { ContainerStatus, Pod } from '../model/kinds.js'
import type { ObjectId } from '../model/object.js'
import type { RolloutStatus } from './core/rollout-status.js'

/** A container that has restarted since the previous observation. */
export interface Restart {
  /** Its workload. */
  id: ObjectId
  pod: Pod
  container: string
  /** Set once the container has restarted `max-crashes` times during the hold. */
  crashLoop?: Finding
}

/**
 * Times the period for which new pods must run without a restart. A container that crashes every
 * few seconds is ready most of the time, so readiness at the end of the period would not show that.
 * It is given the time, and does no I/O.
 */
export class Hold {
  /** Each restart moves this, so that the pods get a whole period again. */
  endsAt: number
  readonly #durationMs: number
  /** Each container's restart count, when it was first seen and when it was last seen. */
  readonly #restartCounts = new Map<string, { first: number; last: number }>()

  constructor(durationMs: number, now: number) {
    this.#durationMs = durationMs
    this.endsAt = now + durationMs
  }

  observe(statuses: readonly RolloutStatus[], now: number): Restart[] {
    const restarts = statuses
      // With `required`, the user has said that some pods may be unhealthy.
      .filter(({ applied }) => !applied.manifest.directives.required)
      .flatMap((status) => status.pods.flatMap((pod) => this.#findRestarts(status, pod)))
    if (restarts.length > 0) this.endsAt = now + this.#durationMs
    return restarts
  }

  #findRestarts({ applied }: RolloutStatus, pod: Pod): Restart[] {
    return containerStatusesOf(pod).flatMap((status) => {
      const { name: container, restartCount } = status
      const key = `${pod.metadata.uid}/${container}`
      const { first = restartCount, last = restartCount } = this.#restartCounts.get(key) ?? {}
      this.#restartCounts.set(key, { first, last: restartCount })
      if (restartCount <= last) return []
      const count = restartCount - first
      const isLooping = count >= applied.manifest.directives.maxCrashes
      const crashLoop = isLooping ? describeCrashLoop(pod, status, count) : undefined
      return { id: applied.id, pod, container, crashLoop }
    })
  }
}

function describeCrashLoop(pod: Pod, status: ContainerStatus, count: number): Finding {
  const container = containersOf(pod).find(({ name }) => name === status.name)
  // The kubelet sometimes reports a restart without saying how the previous container ended.
  const crash = (container && diagnoseCrash(container, status, false, [])) ?? {
    reason: 'CrashLoop',
    message: `container ${status.name} crashes`,
    detail: 'its exit code is unknown',
  }
  const detail = withCrashCount(crash.detail, count)
  return { ...crash, severity: 'permanent', detail, subject: pod, container: status.name }
}
