// Works out why the pods that a controller keeps running are not ready.

import type { Pod } from '../../model/kinds.js'
import type { LiveObject } from '../../model/object.js'
import type { Finding, HealthContext } from '../core/health.js'
import { compareNewestFirst, countReady, isPodFinished, wasDisrupted } from '../core/status.js'
import { diagnosePod } from './pod.js'

/** The active pods of a workload, and the reasons why they are not ready. */
export interface ReplicaDiagnosis {
  pods: Pod[]
  findings: Finding[]
}

/**
 * Diagnoses the pods that a controller keeps running. If such a pod is in a terminal phase, the
 * controller replaces it. It can stay listed for weeks, so it is reported only while too few pods
 * are ready.
 */
export function diagnoseReplicas(
  allPods: readonly Pod[],
  desired: number,
  context: HealthContext,
): ReplicaDiagnosis {
  const pods = allPods.filter((pod) => !isPodFinished(pod))
  const finished = countReady(pods) < desired ? allPods.filter(isPodFinished) : []
  const findings = [
    ...[...pods, ...finished.filter(wasDisrupted)].flatMap((pod) => diagnosePod(pod, context)),
    ...diagnoseReplacedPods(finished, desired, context),
  ]
  return { pods, findings }
}

/**
 * If a container's own restart policy does not restart it, its pod ends and is replaced instead. That
 * is a crash loop too, in which each round of replacements counts as one crash.
 */
function diagnoseReplacedPods(
  finished: readonly Pod[],
  desired: number,
  context: HealthContext,
): Finding[] {
  const exits = finished
    .filter((pod) => !wasDisrupted(pod) && context.isAfterChange(pod.metadata.creationTimestamp))
    // The oldest pod represents them all, so that the fault stays the same while more of them end.
    .sort((a, b) => compareNewestFirst(b, a))
    .flatMap((pod) => diagnosePod(pod, context).find(({ stopped }) => stopped) ?? [])
  const count = Math.ceil(exits.length / desired)
  return exits.slice(0, 1).map((exit) => ({
    ...exit,
    severity: 'crash',
    crash: { count, down: true, restarts: count - 1 },
  }))
}

/** Reports terminating pods, because some rollouts create no new pod until an old one is gone. */
export function diagnoseTerminatingPods(
  owners: readonly LiveObject[],
  context: HealthContext,
): Finding[] {
  return owners
    .flatMap((owner) => context.childrenOf(owner))
    .filter(({ kind, metadata }) => kind === 'Pod' && metadata.deletionTimestamp)
    .map((pod) => ({
      severity: 'waiting',
      message: 'an old pod is still terminating',
      next: "check the pod's finalizers, its termination grace period and its node.",
      subject: pod,
    }))
}
