import type { Job, Pod } from '../../model/kinds.js'
import { refusalsInEvents } from '../findings/pod-creation.js'
import { podFindings } from '../findings/pod.js'
import type { Finding, Health, HealthContext } from '../core/health.js'
import { type Condition, conditionOf, isConditionTrue, podsOf } from '../core/status.js'
import { isWorking } from './pod.js'

/** Decided by its conditions alone: how many failed pods are too many is for `backoffLimit` to say. */
export function jobHealth(job: Job, around: HealthContext): Health {
  if (isConditionTrue(job, 'Complete')) return { state: 'Ready', message: 'complete' }

  const pods = podsOf(job, around).sort(newestFirst)
  const seen = pods.flatMap((pod) => podFindings(pod, around))
  const crash = seen.find(({ severity }) => severity === 'crash')
  const failed = conditionOf(job, 'Failed')
  if (failed?.status === 'True') {
    const cannotStart = seen.filter(({ severity }) => severity === 'permanent')
    const findings = [...cannotStart, failure(job, failed, crash)]
    return { state: 'Progressing', message: 'failed', findings }
  }
  if (job.spec?.suspend) return { state: 'Suspended', message: 'suspended' }

  const { active = 0, succeeded = 0, failed: failures = 0 } = job.status ?? {}
  const tries = failures > 0 ? `, ${failures} failed` : ''
  return {
    state: 'Progressing',
    message: `${active} active, ${succeeded} of ${job.spec?.completions ?? 1} succeeded${tries}`,
    progress: [succeeded],
    findings: [
      ...(active === 0 ? refusalsInEvents(job, pods, around) : []),
      ...seen.map((finding): Finding =>
        finding.crash ? { ...finding, severity: 'transient', crash: undefined } : finding,
      ),
    ],
    pods,
    running: pods.length > 0 ? pods.some(isWorking) : active > 0,
  }
}

function failure(job: Job, { reason = 'Failed', message }: Condition, crash?: Finding): Finding {
  const verdict = message ? `${reason}: ${message}` : reason
  return {
    subject: job,
    ...crash,
    crash: undefined,
    severity: 'permanent',
    reason: 'JobFailed',
    message: 'the Job failed',
    detail: crash ? `${crash.message}: ${crash.detail ?? ''}\n${verdict}` : verdict,
    next: 'mend the cause, and deploy again. Without `kube-rollout/recreate: always`, delete the Job first: it never runs twice.',
  }
}

function newestFirst(a: Pod, b: Pod): number {
  return (b.metadata.creationTimestamp ?? '').localeCompare(a.metadata.creationTimestamp ?? '')
}
