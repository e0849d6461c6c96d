import { isDeepStrictEqual } from 'node:util'
import { dig, digNumber } from '../../model/json.js'
import type { Pod, ReplicaSet } from '../../model/kinds.js'
import type { KubeObject } from '../../model/object.js'
import { refusal } from '../findings/pod-creation.js'
import { replicaFindings } from '../findings/pod.js'
import type { Health, HealthContext } from '../core/health.js'
import {
  conditionOf,
  containersOf,
  hasUnobservedGeneration,
  podsOf,
  UNSEEN,
} from '../core/status.js'

/** A ReplicaSet's pods, and what holds them back. */
export function podsAndFindingsOf(
  set: ReplicaSet,
  around: HealthContext,
): Required<Pick<Health, 'pods' | 'findings'>> {
  const { pods, findings } = replicaFindings(podsOf(set, around), set.spec?.replicas ?? 1, around)
  const failure = conditionOf(set, 'ReplicaFailure')
  const refused = failure?.reason === 'FailedCreate' ? [refusal(set, failure.message ?? '')] : []
  return { pods, findings: [...refused, ...findings] }
}

export function replicaSetHealth(set: ReplicaSet, around: HealthContext): Health {
  if (hasUnobservedGeneration(set)) return UNSEEN
  const wanted = set.spec?.replicas ?? 1
  const { replicas = 0, readyReplicas = 0, availableReplicas = 0 } = set.status ?? {}

  const below = podsAndFindingsOf(set, around)
  if (wanted > 0 && keepsOldPods(set, below.pods, around.before)) {
    const message = 'its running pods keep the old template, as a ReplicaSet never replaces them'
    return { state: 'Suspended', message }
  }
  return {
    state: replicas === wanted && availableReplicas >= wanted ? 'Ready' : 'Progressing',
    message: `${availableReplicas} of ${wanted} ready`,
    progress: [replicas, readyReplicas, availableReplicas],
    ...below,
    desiredPods: wanted,
    toleratesPodFaults: true,
  }
}

/** Where an earlier deploy made the change, only the pods' images still show it. */
function keepsOldPods({ spec }: ReplicaSet, pods: readonly Pod[], before?: KubeObject): boolean {
  if (!digNumber(before, 'status', 'replicas')) return false
  const runs = (pod: Pod, image = ''): boolean =>
    // A webhook may have put a mirror before the name, or a digest after it.
    containersOf(pod).some((container) => `${container.image ?? ''}@`.includes(`${image}@`))
  const containers = spec?.template?.spec?.containers ?? []
  return (
    !isDeepStrictEqual(dig(before, 'spec', 'template'), spec?.template) ||
    pods.some((pod) => containers.some(({ image }) => !runs(pod, image)))
  )
}
