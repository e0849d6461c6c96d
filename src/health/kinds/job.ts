import type { Job, Pod } from '../../model/kinds.js'
import { type Finding, type Health, type HealthContext, podsOf } from '../core/health.js'
import { type Condition, conditionOf, isConditionTrue } from '../core/status.js'
import { diagnoseFailedCreateEvents } from '../findings/pod-creation.js'
import { diagnosePod } from '../findings/pod.js'
import { hasRunningContainer } from './pod.js'

/**
 * Only a Job's conditions decide whether it has completed or failed. A crashed pod is transient,
 * because `backoffLimit` sets how many failures are allowed.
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
  return {
    state: 'Progressing',
    message: `${active} active, ${succeeded} of ${job.spec?.completions ?? 1} succeeded${failuresSuffix}`,
    progress: [succeeded],
    findings: [
      ...(active === 0 ? diagnoseFailedCreateEvents(job, pods, context) : []),
      ...podFindings.map((finding): Finding =>
        finding.crash ? { ...finding, severity: 'transient', crash: undefined } : finding,
      ),
    ],
    pods,
    running: pods.length > 0 ? pods.some(hasRunningContainer) : active > 0,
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
    next: 'fix the cause and deploy again. A Job never runs twice, so delete it first, or annotate it with `kube-rollout/recreate: always`.',
  }
}

function compareNewestFirst(a: Pod, b: Pod): number {
  return (b.metadata.creationTimestamp ?? '').localeCompare(a.metadata.creationTimestamp ?? '')
}
