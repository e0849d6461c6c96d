// The pods that `$stable_pods` stands for.
import type { Api } from '../../cluster/api.js'
import { readThroughOutage } from '../../cluster/outage.js'
import { PODS } from '../../cluster/resource.js'
import { isPodFinished } from '../../health/core/status.js'
import { POD_TEMPLATE_HASH } from '../../model/candidate.js'
import type { Clock } from '../../model/clock.js'
import type { Pod } from '../../model/kinds.js'
import type { KubeObject, ObjectId } from '../../model/object.js'
import { podSelectorOf } from '../../watch/pod-selectors.js'
import type { Check } from '../core/check.js'
import { usesStablePods } from '../kinds/prometheus-query.js'
import { newPodsOf, newWorkloadsOf, type StepRollouts } from '../targets/new-pods.js'

export interface StablePodSources {
  /** The run's workloads whose pods keep running, each with its namespace set. */
  workloads: Record<ObjectId, KubeObject>
  /** For a rolling update, the pods that each workload had before the run. */
  earlierPods: Record<ObjectId, string[]>
}

/** The pods that run beside the candidates, or else those that the new pods have replaced. */
export async function findStablePods(
  context: { api: Api; clock: Clock },
  { checks, workloads, earlierPods }: StablePodSources & { checks: readonly Check[] },
  rollouts: StepRollouts,
): Promise<string[]> {
  if (!checks.some(usesStablePods)) return []
  const stable = Object.keys(rollouts.candidates).flatMap((id) => workloads[id] ?? [])
  if (stable.length > 0) {
    const list = (): Promise<string[][]> =>
      Promise.all(stable.map((workload) => listPodNames(context.api, workload)))
    return (await readThroughOutage(context, list)).flat()
  }
  const newNames = new Set(newPodsOf(rollouts).map(({ metadata }) => metadata.name))
  return newWorkloadsOf(rollouts)
    .flatMap(({ applied }) => earlierPods[applied.id] ?? [])
    .filter((name) => !newNames.has(name))
}

/** The names of the pods that a workload runs now, whatever their version. */
export async function listPodNames(api: Api, workload: KubeObject): Promise<string[]> {
  if (workload.kind === 'Pod') return []
  const { namespace = '' } = workload.metadata
  const { items } = await api.list(
    { resource: PODS, namespace, labelSelector: podSelectorOf(workload) },
    (pod) => !pod.metadata.deletionTimestamp && isControlledBy(workload, pod),
  )
  return items.map(({ metadata }) => metadata.name)
}

/** A selector can also match the pods of a candidate, a Job or another workload. */
function isControlledBy({ kind, metadata: { name } }: KubeObject, pod: Pod): boolean {
  const { labels, ownerReferences } = pod.metadata
  const owner = ownerReferences?.find(({ controller }) => controller)
  const ownerName = kind === 'Deployment' ? `${name}-${labels?.[POD_TEMPLATE_HASH] ?? ''}` : name
  return owner?.name === ownerName && !isPodFinished(pod)
}
