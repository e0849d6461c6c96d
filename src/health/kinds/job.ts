import { hookOf } from '../../model/hook.js'
import type { Job } from '../../model/kinds.js'
import { type Finding, type Health, type HealthContext, podsOf } from '../core/health.js'
import { compareNewestFirst, type Condition, conditionOf, isConditionTrue } from '../core/status.js'
import {
  describeLingering,
  findLingeringPod,
  type IsDeclared,
  isWorkRunning,
  type LingeringPod,
  readyDespite,
  SIDECAR_ADVICE,
} from '../findings/lingering.js'
import { diagnosePod } from '../findings/pod.js'
import { diagnoseFailedCreateEvents } from '../findings/pod-creation.js'

/**
 * A Job's conditions decide whether it has completed or failed, unless a proxy keeps its pods from
 * ending. A crashed pod is transient, because `backoffLimit` sets how many failures are allowed.
 */
export function assessJob(job: Job, context: HealthContext): Health {
  if (isConditionTrue(job, 'Complete')) return { state: 'Ready', message: 'complete' }

  const pods = podsOf(job, context).sort(compareNewestFirst)
  const podFindings = pods.flatMap((pod) => diagnosePod(pod, context))
  const latestCrash = podFindings.find(({ severity }) => severity === 'crash')
  const failed = conditionOf(job, 'Failed')
  if (failed?.status === 'True') {
    const startFailures = podFindings.filter(({ severity }) => severity === 'permanent')
    const findings = [...startFailures, diagnoseFailedJob(job, failed, latestCrash)]
    return { state: 'Progressing', message: 'failed', findings }
  }
  if (job.spec?.suspend) return { state: 'Suspended', message: 'suspended' }

  const { active = 0, succeeded = 0, failed: failures = 0 } = job.status ?? {}
  const failuresSuffix = failures > 0 ? `, ${failures} failed` : ''
  const declared = job.spec?.template.spec?.containers
  const isDeclared: IsDeclared = ({ name }) => declared?.some((each) => each.name === name) ?? true
  const lingering = pods.flatMap((pod) => findLingeringPod(pod, isDeclared) ?? [])
  const lastToFinish = hasDoneAllWork(job, lingering) ? lingering[0] : undefined
  return {
    state: 'Progressing',
    message: `${active} active, ${succeeded} of ${job.spec?.completions ?? 1} succeeded${failuresSuffix}`,
    progress: [succeeded],
    findings: [
      ...(active === 0 ? diagnoseFailedCreateEvents(job, pods, context) : []),
      ...lingering.map((each) => diagnoseLingeringPod(each, podFindings)),
      ...podFindings
        .filter(({ subject }) => !lingering.some(({ pod }) => pod === subject))
        .map((finding): Finding =>
          finding.crash ? { ...finding, severity: 'transient', crash: undefined } : finding,
        ),
    ],
    pods,
    running: pods.length > 0 ? pods.some((pod) => isWorkRunning(pod, isDeclared)) : active > 0,
    fallback: lastToFinish && readyDespite(lastToFinish),
  }
}

/** Whether the Job would be complete if its lingering pods ended. */
function hasDoneAllWork({ spec, status }: Job, lingering: readonly LingeringPod[]): boolean {
  const { active = 0, succeeded = 0 } = status ?? {}
  const done = lingering.filter(({ failed }) => !failed).length
  // The controller moves a pod from `active` to `succeeded`, so the sum counts no pod twice.
  return done === active && succeeded + done >= (spec?.completions ?? 1)
}

/** A failed pod that never ends is never retried either, so its Job cannot complete. */
function diagnoseLingeringPod(lingering: LingeringPod, podFindings: readonly Finding[]): Finding {
  const { pod, failed, cause } = lingering
  if (!failed) return { ...describeLingering(lingering), severity: 'waiting', subject: pod }
  const crash = podFindings.find(
    ({ subject, container }) => subject === pod && container === failed.name,
  )
  return {
    subject: pod,
    ...crash,
    crash: undefined,
    severity: 'recoverable',
    reason: 'JobFailed',
    message: `its work has failed, and it cannot be retried because ${cause}`,
    detail: crash && `${crash.message}: ${crash.detail ?? ''}`,
    next: `fix the cause. To let the Job end, ${SIDECAR_ADVICE}`,
  }
}

/** If a pod crashed, the finding points at that pod, so that its log is collected as evidence. */
function diagnoseFailedJob(
  job: Job,
  { reason = 'Failed', message }: Condition,
  crash?: Finding,
): Finding {
  const conditionText = message ? `${reason}: ${message}` : reason
  return {
    subject: job,
    ...crash,
    crash: undefined,
    severity: 'permanent',
    reason: 'JobFailed',
    message: 'the Job failed',
    detail: crash ? `${crash.message}: ${crash.detail ?? ''}\n${conditionText}` : conditionText,
    next: adviseOnFailure(job),
  }
}

function adviseOnFailure(job: Job): string {
  const recreate = job.metadata.annotations?.['kube-rollout/recreate']
  if (hookOf(job) || recreate === 'always') return 'fix the cause, and run this again.'
  return recreate
    ? 'fix the cause and deploy again. If its pod template stays the same, delete the Job first.'
    : 'fix the cause and deploy again. A Job never runs twice, so delete it first, or annotate it with `kube-rollout/recreate: always`.'
}
