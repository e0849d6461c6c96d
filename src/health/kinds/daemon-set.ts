import type { DaemonSet, Pod } from '../../model/kinds.js'
import { refusalsInEvents } from '../findings/pod-creation.js'
import { lingering, replicaFindings } from '../findings/pod.js'
import type { Health, HealthContext } from '../core/health.js'
import { countReady, hasUnobservedGeneration, podsOf, UNSEEN } from '../core/status.js'
import { leftToDeletion, revisionOf } from './stateful-set.js'

export function daemonSetHealth(set: DaemonSet, around: HealthContext): Health {
  if (hasUnobservedGeneration(set)) return UNSEEN
  const {
    desiredNumberScheduled: wanted = 0,
    currentNumberScheduled: scheduled = 0,
    updatedNumberScheduled: updated = 0,
    numberAvailable: available = 0,
  } = set.status ?? {}
  const all = podsOf(set, around)
  const { pods, findings } = replicaFindings(currentPods(set, all), wanted, around)
  if (set.spec?.updateStrategy?.type === 'OnDelete' && updated < scheduled) {
    return { ...leftToDeletion(updated, wanted), findings, pods, toleratesPodFaults: true }
  }

  const done = updated >= wanted && available >= wanted
  const ready = wanted === 0 ? 'no node matches it' : `${wanted} of ${wanted} ready`
  return {
    state: done ? 'Ready' : 'Progressing',
    message: done ? ready : `${updated} of ${wanted} updated, ${available} ready`,
    progress: [updated, countReady(pods), available - (scheduled - updated)],
    findings:
      updated < wanted
        ? [...refusalsInEvents(set, all, around), ...findings, ...lingering([set], around)]
        : findings,
    pods,
    desiredPods: wanted,
    toleratesPodFaults: true,
  }
}

/**
 * Its status does not name the current revision, but a new pod is labelled with the template's
 * generation. After a revert, older pods of that same revision are current too.
 */
function currentPods(set: DaemonSet, pods: readonly Pod[]): Pod[] {
  const generation = set.metadata.annotations?.['deprecated.daemonset.template.generation']
  const newest = pods.find(
    ({ metadata }) => metadata.labels?.['pod-template-generation'] === generation,
  )
  return newest ? pods.filter((pod) => revisionOf(pod) === revisionOf(newest)) : []
}
