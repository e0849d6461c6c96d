import type { Container, ContainerStatus, KubeEvent } from '../../model/kinds.js'
import type { Symptom } from '../core/health.js'
import { missingConfig } from './missing-config.js'
import { crashFault, noSuchCommand } from './crash.js'
import { pullTrouble } from './image-pull.js'
import { probeFault } from './probe.js'

export interface ContainerView {
  container: Container
  status: ContainerStatus
  /** Exit code 0 is its proper end, as for an init container or a Job's. */
  runsToCompletion: boolean
  /** The events about this container. */
  events: KubeEvent[]
}

export function containerFaults(view: ContainerView): Symptom[] {
  const { container, status, runsToCompletion, events } = view
  const stuck = startFault(view)
  if (stuck) return [stuck]
  return [
    crashFault(container, status, runsToCompletion, events),
    probeFault(container, status, events) ?? stillAtWork(view),
  ].filter((fault) => fault !== undefined)
}

function startFault({ container, status, events }: ContainerView): Symptom | undefined {
  const { reason = '', message: words = '' } = status.state?.waiting ?? {}
  const pull = pullTrouble(container.image ?? '', reason, words, events)
  if (pull) return pull
  if (reason === 'CreateContainerConfigError') {
    return (
      missingConfig(words) ?? {
        // The kubelet fails like this too when it is merely slow to reach the API server.
        severity: /failed to sync \w+ cache/.test(words) ? 'transient' : 'recoverable',
        reason: 'ContainerConfigError',
        message: `container ${container.name} cannot be configured`,
        detail: words,
        next: 'correct the setting that the kubelet names.',
        fields: [['securityContext']],
      }
    )
  }
  if (reason === 'CreateContainerError' || reason === 'RunContainerError') {
    const stuck: Symptom = {
      severity: 'transient',
      message: `container ${container.name} cannot be created`,
      detail: words,
    }
    // One that was created and then failed to start counts as a crash.
    return noSuchCommand(words) ?? (reason === 'CreateContainerError' ? stuck : undefined)
  }
  return undefined
}

function stillAtWork({ container, status, runsToCompletion }: ContainerView): Symptom | undefined {
  if (!runsToCompletion || !status.state?.running || status.ready) return undefined
  return { severity: 'waiting', message: `container ${container.name} is still running` }
}
