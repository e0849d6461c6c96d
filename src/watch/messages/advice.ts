// Adjusts the next step of a rollout's error to the circumstances of the failure.

import type { Finding } from '../../health/core/health.js'
import { hasRunningContainer } from '../../health/kinds/pod.js'
import { CANDIDATE_ID_LABEL } from '../../model/candidate.js'
import type { Problem } from '../../model/problem.js'
import { formatList } from '../../model/text.js'
import { isKind, type WaitingHooks } from '../../plan/plan.js'
import type { AppliedObject } from '../core/applied-object.js'
import type { Evaluation } from '../core/evaluation.js'

export interface AdviceOptions {
  /** Whether container logs may be read and shown. */
  podLogs: boolean
  /** Added to the suggested next step of each timeout, to say what happens to the rollout next. */
  timeoutAdvice?: string
}

/** Pass the error with its evidence, because the advice depends on whether a log is shown. */
export function withAdvice(
  error: Problem,
  applied: AppliedObject,
  evaluation: Evaluation,
  { podLogs, timeoutAdvice }: AdviceOptions,
): Problem {
  const [cause] = evaluation.findings
  const lacksLog = cause?.logExplains && !error.evidence?.logs.length
  const advised = lacksLog ? { ...error, next: adviceWithoutLog(cause, podLogs) } : error
  const hasTimedOut = evaluation.state === 'TimedOut'
  if (applied.waitingHooks && (hasTimedOut || cause?.missing)) {
    return { ...advised, ...explainWaitingHooks(advised, applied.waitingHooks) }
  }
  if (!hasTimedOut || !continuesAfterRun(applied, evaluation)) return advised
  return { ...advised, next: [advised.next, timeoutAdvice].filter(Boolean).join(' ') || undefined }
}

/** When the run ends, a Job that has not started is suspended, and a candidate is withdrawn. */
function continuesAfterRun(applied: AppliedObject, { pods }: Evaluation): boolean {
  const isIdleJob = isKind(applied, 'Job.batch') && !pods.some(hasRunningContainer)
  const isCandidate = applied.live.metadata.labels?.[CANDIDATE_ID_LABEL] !== undefined
  return !isIdleJob && !isCandidate
}

/** The next step for a finding whose log is not shown. `podLogs` is false if it was not even read. */
function adviceWithoutLog(finding: Finding, podLogs: boolean): string {
  const { subject, container = '', crash, next } = finding
  if (podLogs) return next ?? "check the container's command, arguments and environment."
  const { name, namespace = '' } = subject.metadata
  const previous = crash?.restarts ? ' --previous' : ''
  const command = `\`kubectl logs ${name} -n ${namespace} -c ${container}${previous}\``
  return next ? `${next} To read its log, run ${command}.` : `read its log with ${command}.`
}

/** Helm without `--wait` runs such a hook at once, so some charts rely on it to make their pods ready. */
function explainWaitingHooks(
  { message, next }: Problem,
  { event, names }: WaitingHooks,
): Pick<Problem, 'message' | 'next'> {
  const hooks =
    names.length === 1 ? `hook ${formatList(names)} is` : `hooks ${formatList(names)} are`
  const advice =
    'if it needs a hook to become ready, annotate that hook `kube-rollout/stage: "0"`, so that both start together.'
  return {
    message: `the ${event} ${hooks} waiting for it, but it is not ready: ${message}`,
    next: next ? `${advice} Otherwise, ${next}` : advice,
  }
}
