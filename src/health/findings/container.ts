import type { Container, ContainerStatus, KubeEvent } from '../../model/kinds.js'
import type { Symptom } from '../core/health.js'
import { diagnoseCrash } from './crash.js'
import { diagnoseCreateError } from './create-error.js'
import { diagnoseImagePull } from './image-pull.js'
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
  return (
    diagnoseImagePull(container.image ?? '', reason, error, events) ??
    diagnoseCreateError(container.name, reason, error)
  )
}

function diagnoseStillRunning({
  container,
  status,
  expectedToExit,
}: ObservedContainer): Symptom | undefined {
  if (!expectedToExit || !status.state?.running || status.ready) return undefined
  return { severity: 'waiting', message: `container ${container.name} is still running` }
}
