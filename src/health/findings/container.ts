import type { Container, ContainerStatus, KubeEvent } from '../../model/kinds.js'
import type { Symptom } from '../core/health.js'
import { diagnoseBadCommand, diagnoseCrash } from './crash.js'
import { diagnoseImagePull } from './image-pull.js'
import { diagnoseMissingConfig } from './missing-config.js'
import { diagnoseProbe } from './probe.js'

/** Everything that is needed to diagnose one container of a pod. */
export interface ObservedContainer {
  container: Container
  status: ContainerStatus
  /** Exit code 0 means success, as it does for an init container or a Job's container. */
  expectedToExit: boolean
  /** The pod's events that are about this container. */
  events: KubeEvent[]
}

/** Returns the reasons why a container is not ready, or nothing if it is healthy. */
export function diagnoseContainer(observed: ObservedContainer): Symptom[] {
  const { container, status, expectedToExit, events } = observed
  const startFailure = diagnoseStartFailure(observed)
  if (startFailure) return [startFailure]
  return [
    diagnoseCrash(container, status, expectedToExit, events),
    diagnoseProbe(container, status, events) ?? diagnoseStillRunning(observed),
  ].filter((symptom) => symptom !== undefined)
}

function diagnoseStartFailure({
  container,
  status,
  events,
}: ObservedContainer): Symptom | undefined {
  const { reason = '', message: error = '' } = status.state?.waiting ?? {}
  const pullFailure = diagnoseImagePull(container.image ?? '', reason, error, events)
  if (pullFailure) return pullFailure
  if (reason === 'CreateContainerConfigError') {
    return (
      diagnoseMissingConfig(error) ?? {
        // The kubelet also reports this reason when it is only slow to reach the API server.
        severity: /failed to sync \w+ cache/.test(error) ? 'transient' : 'recoverable',
        reason: 'ContainerConfigError',
        message: `container ${container.name} cannot be configured`,
        detail: error,
        next: "correct the setting that is named in the kubelet's error.",
        fields: [['securityContext']],
      }
    )
  }
  if (reason === 'CreateContainerError' || reason === 'RunContainerError') {
    const notCreated: Symptom = {
      severity: 'transient',
      message: `container ${container.name} cannot be created`,
      detail: error,
    }
    // A container that was created and then failed to start is diagnosed as a crash instead.
    return diagnoseBadCommand(error) ?? (reason === 'CreateContainerError' ? notCreated : undefined)
  }
  return undefined
}

function diagnoseStillRunning({
  container,
  status,
  expectedToExit,
}: ObservedContainer): Symptom | undefined {
  if (!expectedToExit || !status.state?.running || status.ready) return undefined
  return { severity: 'waiting', message: `container ${container.name} is still running` }
}
