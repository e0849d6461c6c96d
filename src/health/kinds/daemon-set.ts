import type { DaemonSet, Pod } from '../../model/kinds.js'
import { type Health, type HealthContext, podsOf } from '../core/health.js'
import { countReady, hasUnobservedGeneration, WAITING_FOR_CONTROLLER } from '../core/status.js'
import { diagnoseFailedCreateEvents } from '../findings/pod-creation.js'
import { diagnoseReplicas, diagnoseTerminatingPods } from '../findings/replicas.js'
import { controllerRevisionOf, suspendedByOnDelete } from './stateful-set.js'

/** A DaemonSet is ready once every node that it selects has an updated, available pod. */
export function assessDaemonSet(daemonSet: DaemonSet, context: HealthContext): Health {
  if (hasUnobservedGeneration(daemonSet)) return WAITING_FOR_CONTROLLER
  const {
    desiredNumberScheduled: desired = 0,
    currentNumberScheduled: scheduled = 0,
    updatedNumberScheduled: updated = 0,
    numberAvailable: available = 0,
  } = daemonSet.status ?? {}
  const allPods = podsOf(daemonSet, context)
  const { pods, findings } = diagnoseReplicas(findCurrentPods(daemonSet, allPods), desired, context)
  if (daemonSet.spec?.updateStrategy?.type === 'OnDelete' && updated < scheduled) {
    return { ...suspendedByOnDelete(updated, desired), findings, pods, toleratesPodFaults: true }
  }

  const done = updated >= desired && available >= desired
  const readyMessage = desired === 0 ? 'no node matches it' : `${desired} of ${desired} ready`
  return {
    state: done ? 'Ready' : 'Progressing',
    message: done ? readyMessage : `${updated} of ${desired} updated, ${available} ready`,
    progress: [updated, countReady(pods), available - (scheduled - updated)],
    findings:
      updated < desired
        ? [
            ...diagnoseFailedCreateEvents(daemonSet, allPods, context),
            ...findings,
            ...diagnoseTerminatingPods([daemonSet], context),
          ]
        : findings,
    pods,
    desiredPods: desired,
    toleratesPodFaults: true,
  }
}

/**
 * A DaemonSet's status does not name its current revision, but a new pod is labelled with the
 * template's generation, so that pod's revision is the current one. After the template is reverted,
 * older pods with the same revision are current too.
 */
function findCurrentPods(daemonSet: DaemonSet, pods: readonly Pod[]): Pod[] {
  const generation = daemonSet.metadata.annotations?.['deprecated.daemonset.template.generation']
  const newPod = pods.find(
    ({ metadata }) => metadata.labels?.['pod-template-generation'] === generation,
  )
  return newPod
    ? pods.filter((pod) => controllerRevisionOf(pod) === controllerRevisionOf(newPod))
    : []
}
