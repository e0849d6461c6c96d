// Interprets a custom resource's conditions, from their types, reasons and messages.

import { groupOf, type KubeObject } from '../../model/object.js'
import {
  describeCondition,
  effectiveConditionsOf,
  findSummaryConditions,
  type NormalizedCondition,
} from './conditions.js'
import { conditionGenerationLag } from './generation.js'
import { classifyText } from './keywords.js'
import type { Signal, SignalMeaning } from './signal.js'

/** When one of these is false, the operator has examined the spec and rejected it. */
const ACCEPTANCE_TYPES = /^(Accepted|Admitted|Valid|Validated)$/

/** These show whether the spec took effect. While one is false, the old spec can still be ready. */
const SYNC_TYPES = /^(Synced|.*Reconciled|Reconcile(Success|Complete)|Applied|Programmed|Healthy)$/

/** These report a failure of the whole object, unlike a specific type such as `BackupFailed`. */
const GENERAL_FAILURE_TYPES =
  /^(Reconcile|Reconciliation|Spec)?(Degraded|Failed|Failure|Error|Invalid)(Spec|Occurred)?$/

/**
 * Reads the conditions that are not about an older generation. While the summary condition (such as
 * `Ready`) is true, only the conditions that can override it are read as well.
 */
export function readConditionSignals(object: KubeObject): Signal[] {
  const conditions = effectiveConditionsOf(object)
    .filter((condition) => !conditionGenerationLag(object, condition))
    .map((condition) => ({
      ...condition,
      severity: condition.severity || defaultSeverityOf(object),
    }))
  const summaries = findSummaryConditions(conditions)
  const summaryIsTrue = summaries.length > 0 && summaries.every(({ status }) => status === 'True')
  const others = conditions.filter((condition) => !summaries.includes(condition))
  const isProgressing = others.some((condition) => interpretCondition(condition) === 'progressing')

  const toSignal = (condition: NormalizedCondition): Signal | undefined => {
    const meaning = summaries.includes(condition)
      ? interpretPositiveCondition(condition)
      : interpretCondition(condition)
    const message = describeCondition(condition)
    // Many operators report `Degraded` whenever a replica restarts, which is normal in a rollout.
    if (condition.type === 'Degraded' && isProgressing) return undefined
    return meaning && { meaning, message }
  }
  const relevant = others.filter((condition) => !summaryIsTrue || canOverrideSummary(condition))
  return [...summaries, ...relevant].flatMap((condition) => toSignal(condition) ?? [])
}

/**
 * The last resort, for condition types that contain no known keyword. Most types are true when the
 * object is healthy, so an object with no true condition is probably still progressing.
 */
export function readUnknownConditionSignals(object: KubeObject): Signal[] {
  const conditions = effectiveConditionsOf(object)
  if (conditions.some(({ status }) => status === 'True')) return []
  // A reason that starts with "No" is not a problem, as in `Drifted=False (NoDrift)`.
  const reportsProblem = ({ reason }: NormalizedCondition): boolean =>
    reason !== '' && !reason.startsWith('No') && classifyText(reason) !== 'ready'
  return conditions
    .filter((condition) => !classifyText(condition.type) && reportsProblem(condition))
    .map((condition) => ({ meaning: 'progressing', message: describeCondition(condition) }))
}

/**
 * Cluster API and its providers mark a failure with the severity `Error`. Their v1beta2 conditions have
 * no severity, and use reasons such as `ProbeFailed` for the normal steps of provisioning.
 */
function defaultSeverityOf({ apiVersion }: KubeObject): string {
  return `.${groupOf(apiVersion)}`.endsWith('.cluster.x-k8s.io') ? 'Info' : ''
}

function canOverrideSummary({ type }: NormalizedCondition): boolean {
  if (['Progressing', 'Stalled'].includes(type)) return true
  if ([ACCEPTANCE_TYPES, SYNC_TYPES, GENERAL_FAILURE_TYPES].some((types) => types.test(type))) {
    return true
  }
  return ['progressing', 'paused'].includes(classifyText(type) ?? '')
}

/** Returns undefined for a condition that shows nothing about the object's health. */
function interpretCondition(condition: NormalizedCondition): SignalMeaning | undefined {
  const { type, status, reason, severity } = condition
  const isTrue = status === 'True'
  switch (classifyText(type)) {
    case 'failed':
      if (!isTrue || ['Info', 'Warning'].includes(severity)) return undefined
      return type === 'Stalled' ? 'terminal' : 'failed'
    case 'paused':
      return isTrue ? 'paused' : undefined
    case 'progressing':
      // Types such as `ScalingLimited` and `SyncingEnabled` describe settings, not work in progress.
      if (type.endsWith('ed')) return undefined
      // As on a Deployment, `Progressing` may stay true after the work is done.
      if (isTrue) return classifyText(reason) === 'ready' ? undefined : 'progressing'
      return reportsFailure(condition) ? 'failed' : undefined
    case 'unready':
      // `NotReady=True` means the same as `Ready=False`.
      if (!isTrue || !/^(Not|Un)/.test(type)) return undefined
      return interpretPositiveCondition({ ...condition, status: 'False' })
    case 'ready':
      // `ServiceCreated=True` does not show that the object works, and `Active=False` only means
      // that it is idle.
      if (type.endsWith(isTrue ? 'Created' : 'Active') && !reportsFailure(condition)) {
        return undefined
      }
      return interpretPositiveCondition(condition)
    case undefined:
      return status === 'False' && reportsFailure(condition) ? 'failed' : undefined
  }
}

/** Interprets a condition that is true when the object is healthy. */
function interpretPositiveCondition(condition: NormalizedCondition): SignalMeaning {
  const { type, status, reason } = condition
  if (status === 'True') return 'ready'
  if (status === 'Unknown') return 'progressing'
  if (reportsFailure(condition)) return 'failed'
  const category = classifyText(reason)
  if (category === 'paused') return 'paused'
  const rejected = status === 'False' && ACCEPTANCE_TYPES.test(type) && category !== 'progressing'
  return rejected ? 'failed' : 'progressing'
}

/** Decides by the condition's severity if it has one, then by its reason, then by its message. */
function reportsFailure({ status, severity, reason, message }: NormalizedCondition): boolean {
  if (status === 'Unknown') return false
  if (severity) return severity === 'Error'
  // Operators often use an error reason while they wait for a dependency to be created.
  if (/\bnot yet\b|^waiting\b/i.test(message)) return false
  // `Unhealthy` in a reason only repeats that the object is not ready.
  return classifyText(reason.replace('Unhealthy', '') || message) === 'failed'
}
