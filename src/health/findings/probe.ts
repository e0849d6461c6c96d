import type { Container, ContainerStatus, KubeEvent } from '../../model/kinds.js'
import type { Symptom } from '../core/health.js'
import { findLatestEvent } from '../core/status.js'

export type ProbeType = 'startup' | 'readiness' | 'liveness'

/**
 * Describes a probe's latest failure. The output of an exec probe is left out: a container's output
 * may appear only in the evidence, which is never shown in outputs or comments.
 */
export function describeProbeFailure(
  container: Container,
  probe: ProbeType,
  events: readonly KubeEvent[],
): string | undefined {
  const event = findLatestEvent(events, ({ message = '' }) =>
    message.toLowerCase().startsWith(probe),
  )
  const error = event?.message?.trim()
  if (!container[`${probe}Probe`]?.exec || !error?.includes(' probe failed')) return error
  return `the ${probe} probe's command ${error.includes('command timed out') ? 'times out' : 'fails'}`
}

/** Reports the startup or readiness probe that a running container has not passed yet. */
export function diagnoseProbe(
  container: Container,
  { state, ready, started }: ContainerStatus,
  events: readonly KubeEvent[],
): Symptom | undefined {
  const probe = container.startupProbe && !started ? 'startup' : 'readiness'
  if (!state?.running || ready || !container[`${probe}Probe`]) return undefined
  const failure = describeProbeFailure(container, probe, events)
  return {
    severity: failure ? 'transient' : 'waiting',
    message: `${probe} probe of container ${container.name} ${failure ? 'is failing' : 'has not passed'}`,
    detail: failure,
    next: "check the probe's port and path, and what the app is waiting for.",
    logExplains: true,
    fields: [[`${probe}Probe`]],
  }
}
