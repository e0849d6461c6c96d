import type { Container, ContainerStatus, KubeEvent } from '../../model/kinds.js'
import type { Symptom } from '../core/health.js'
import { latest } from '../core/status.js'

export type Probe = 'startup' | 'readiness' | 'liveness'

/** How the probe last failed. What a probe's command printed is left to the evidence. */
export function probeFailure(
  container: Container,
  probe: Probe,
  events: readonly KubeEvent[],
): string | undefined {
  const event = latest(events, ({ message = '' }) => message.toLowerCase().startsWith(probe))
  const words = event?.message?.trim()
  if (!container[`${probe}Probe`]?.exec || !words?.includes(' probe failed')) return words
  return `the command of its ${probe} probe ${words.includes('command timed out') ? 'times out' : 'fails'}`
}

/** The probe that a running container has yet to pass. */
export function probeFault(
  container: Container,
  { state, ready, started }: ContainerStatus,
  events: readonly KubeEvent[],
): Symptom | undefined {
  const probe = container.startupProbe && !started ? 'startup' : 'readiness'
  if (!state?.running || ready || !container[`${probe}Probe`]) return undefined
  const failure = probeFailure(container, probe, events)
  return {
    severity: failure ? 'transient' : 'waiting',
    message: `${probe} probe of container ${container.name} ${failure ? 'is failing' : 'has not passed'}`,
    detail: failure,
    next: "check the probe's port and path, and the app's log for what it is waiting on.",
    fields: [[`${probe}Probe`]],
  }
}
