import { isConditionTrue } from '../health/core/status.js'
import { hasRunningContainer } from '../health/kinds/pod.js'
import type { Job, Pod } from '../model/kinds.js'

/** Whether the Job has ended, or is about to: its controller creates no more pods. */
export function hasJobEnded(job: Job): boolean {
  return ['Complete', 'SuccessCriteriaMet', 'Failed', 'FailureTarget'].some((type) =>
    isConditionTrue(job, type),
  )
}

/**
 * Whether the Job has done any work, or is doing some now. Suspending a Job deletes its pods, so
 * this is true if in doubt. `pods` is undefined without permission to list them.
 */
export function mayHaveStarted(job: Job, pods: readonly Pod[] | undefined): boolean {
  const { active = 0, ready = 0, succeeded = 0, failed = 0 } = job.status ?? {}
  if (succeeded > 0 || ready > 0) return true
  if (pods) return pods.some((pod) => hasRunningContainer(pod) || hasRunMainContainer(pod))
  return failed > 0 || (active > 0 && canRunWhileUnready(job))
}

/** A container that the runtime could not start is reported as terminated too. */
function hasRunMainContainer({ status }: Pod): boolean {
  return (status?.containerStatuses ?? [])
    .flatMap(({ state, lastState }) => [state?.terminated, lastState?.terminated])
    .some(
      (ended) => ended && !['StartError', 'ContainerStatusUnknown'].includes(ended.reason ?? ''),
    )
}

function canRunWhileUnready(job: Job): boolean {
  const {
    containers = [],
    initContainers = [],
    readinessGates = [],
  } = job.spec?.template.spec ?? {}
  return (
    containers.length + initContainers.length + readinessGates.length > 1 ||
    containers.some(({ readinessProbe, startupProbe }) => readinessProbe ?? startupProbe)
  )
}
