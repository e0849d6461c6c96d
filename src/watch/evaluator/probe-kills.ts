// A container that its liveness or startup probe keeps killing can look ready between the kills.
// These rules say how long it must run before being ready shows that the kills have stopped.

import { containersOf, containerStatusOf, eventTime } from '../../health/core/status.js'
import type { Container, ContainerStatus, KubeEvent, Pod } from '../../model/kinds.js'

type Probe = NonNullable<Container['livenessProbe']>

/** A container that is running again after a probe may have killed it. */
export interface ProbeRetry {
  container: string
  /** When it started again, by the cluster's clock. */
  startedAt?: string
  /** How long it must run to outlast another kill. */
  mustRunMs: number
}

const DEFAULT_TERMINATION_GRACE_SECONDS = 30

// An app can work for a while before its probe starts to fail, so its previous run is the best
// estimate of when it would be killed again. A run of hours is no reason to wait for hours, though.
const LONG_RUN_SECONDS = 60

// The kubelet's timestamps have whole seconds, and it takes a moment to report an exit.
const ROUNDING_SECONDS = 1
const REPORTING_DELAY_SECONDS = 2

/**
 * Finds the running containers whose previous run lasted long enough for a probe to have ended it.
 * Only an event says whether one did, but events can be late, dropped, or forbidden to the deployer.
 */
export function findProbeRetries(pod: Pod): ProbeRetry[] {
  return containersOf(pod).flatMap((container) => {
    const status = containerStatusOf(pod, container.name)
    const running = status?.state?.running
    if (!status || !running) return []
    const ranSeconds = previousRunSeconds(status)
    const probes = [container.startupProbe, container.livenessProbe]
      .filter((probe) => probe !== undefined)
      .map((probe) => timingOf(probe, pod))
    const suspects = probes.filter(({ earliest }) => earliest <= ranSeconds + ROUNDING_SECONDS)
    if (suspects.length === 0) return []

    // A liveness probe begins only when the startup probe has passed, so their times add up.
    const latestKill = probes.reduce((sum, { latest }) => sum + latest, 0)
    const seconds =
      Math.min(ranSeconds, Math.max(latestKill, LONG_RUN_SECONDS)) +
      // Probes are not timed from the container's start, so the next kill can come a period later.
      Math.max(...suspects.map(({ period }) => period)) +
      ROUNDING_SECONDS +
      REPORTING_DELAY_SECONDS
    return { container: container.name, startedAt: running.startedAt, mustRunMs: seconds * 1000 }
  })
}

/**
 * Whether the kubelet is stopping a container because a probe has failed. If the container ignores
 * SIGTERM, the pod's status says that it is ready for its whole termination grace period.
 */
export function isBeingKilledByProbe(pod: Pod, events: readonly KubeEvent[]): boolean {
  return events.some((event) => {
    const name = /^Container (\S+) failed \w+ probe/.exec(event.message ?? '')?.[1]
    const { state, restartCount = 0 } = containerStatusOf(pod, name) ?? {}
    const startedAt = state?.running?.startedAt
    if (!startedAt) return false
    // Within the same second, only the counts show whether the kill came before or after the start.
    const killedAt = eventTime(event)
    return killedAt === startedAt ? (event.count ?? 1) > restartCount : killedAt > startedAt
  })
}

/** Returns -Infinity if the container has not run before, or if the times are unknown. */
function previousRunSeconds({ lastState }: ContainerStatus): number {
  const { startedAt, finishedAt } = lastState?.terminated ?? {}
  // A container that could not be started has the start time 1970-01-01.
  if (!startedAt || !finishedAt || Date.parse(startedAt) <= 0) return -Infinity
  return (Date.parse(finishedAt) - Date.parse(startedAt)) / 1000
}

/** Returns a probe's period, and how soon and how late it ends a container that never passes it. */
function timingOf(probe: Probe, { spec }: Pod): Record<'period' | 'earliest' | 'latest', number> {
  const {
    initialDelaySeconds = 0,
    periodSeconds = 10,
    timeoutSeconds = 1,
    failureThreshold = 3,
    terminationGracePeriodSeconds = spec?.terminationGracePeriodSeconds ??
      DEFAULT_TERMINATION_GRACE_SECONDS,
  } = probe
  const period = Math.max(periodSeconds, timeoutSeconds)
  return {
    period,
    earliest: initialDelaySeconds + (failureThreshold - 1) * periodSeconds,
    latest: initialDelaySeconds + failureThreshold * period + terminationGracePeriodSeconds,
  }
}
