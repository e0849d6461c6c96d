import type { KubeObject } from '../../model/object.js'
import { type Condition, conditionsOf, describeCondition, summariesOf } from './conditions.js'
import { conditionLag } from './generation.js'
import type { Sign } from './signal.js'
import { toneOf } from './keywords.js'

/** False means that the operator looked at the spec and turned it down. */
const CONSENT = /^(Accepted|Admitted|Valid|Validated)$/

/** Whether the spec took effect. An object can stay ready on its old spec while these are false. */
const UPTAKE = /^(Synced|.*Reconciled|Reconcile(Success|Complete)|Applied|Programmed|Healthy)$/

/** Trouble with the object as a whole, unlike `BackupFailed`. */
const GENERAL_TROUBLE =
  /^(Reconcile|Reconciliation|Spec)?(Degraded|Failed|Failure|Error|Invalid)(Spec|Occurred)?$/

export function conditionSigns(object: KubeObject): Sign[] {
  const conditions = conditionsOf(object).filter((one) => !conditionLag(object, one))
  const summaries = summariesOf(conditions)
  const vouched = summaries.length > 0 && summaries.every(({ status }) => status === 'True')
  const others = conditions.filter((one) => !summaries.includes(one))
  const working = others.some((one) => meaningOf(one) === 'busy')

  const signOf = (condition: Condition): Sign | undefined => {
    const meaning = summaries.includes(condition) ? ofPositive(condition) : meaningOf(condition)
    const message = describeCondition(condition)
    // Many operators are degraded for as long as a replica restarts.
    if (condition.type === 'Degraded' && working) return undefined
    return meaning && { meaning, message }
  }
  return [...summaries, ...others.filter((one) => !vouched || outweighsSummary(one))].flatMap(
    (condition) => signOf(condition) ?? [],
  )
}

/** For want of anything better: most types ought to be true, and none of these is. */
export function unmetSigns(object: KubeObject): Sign[] {
  const conditions = conditionsOf(object)
  if (conditions.some(({ status }) => status === 'True')) return []
  // `Drifted=False (NoDrift)` is good news.
  const complains = ({ reason }: Condition): boolean =>
    reason !== '' && !reason.startsWith('No') && toneOf(reason) !== 'good'
  return conditions
    .filter((condition) => !toneOf(condition.type) && complains(condition))
    .map((condition) => ({ meaning: 'busy', message: describeCondition(condition) }))
}

function outweighsSummary(condition: Condition): boolean {
  const { type } = condition
  if (['Progressing', 'Stalled'].includes(type)) return true
  if ([CONSENT, UPTAKE, GENERAL_TROUBLE].some((types) => types.test(type))) return true
  return ['busy', 'paused'].includes(toneOf(type) ?? '')
}

function meaningOf(condition: Condition): Sign['meaning'] | undefined {
  const { type, status, reason, severity } = condition
  const holds = status === 'True'
  switch (toneOf(type)) {
    case 'failed':
      if (!holds || ['Info', 'Warning'].includes(severity)) return undefined
      return type === 'Stalled' ? 'terminal' : 'failed'
    case 'paused':
      return holds ? 'paused' : undefined
    case 'busy':
      // `ScalingLimited` and `SyncingEnabled` are settings, not work.
      if (type.endsWith('ed')) return undefined
      // As on a Deployment, `Progressing` may stay true after the work is done.
      if (holds) return toneOf(reason) === 'good' ? undefined : 'busy'
      return blames(condition) ? 'failed' : undefined
    case 'unready':
      // `NotReady=True` is `Ready=False`.
      if (!holds || !/^(Not|Un)/.test(type)) return undefined
      return ofPositive({ ...condition, status: 'False' })
    case 'good':
      // That something was created does not make it work, and idle is not unready.
      if (type.endsWith(holds ? 'Created' : 'Active') && !blames(condition)) return undefined
      return ofPositive(condition)
    case undefined:
      return status === 'False' && blames(condition) ? 'failed' : undefined
  }
}

/** The meaning of a condition that ought to be true. */
function ofPositive(condition: Condition): Sign['meaning'] {
  const { type, status, reason } = condition
  if (status === 'True') return 'good'
  if (status === 'Unknown') return 'busy'
  if (blames(condition)) return 'failed'
  const tone = toneOf(reason)
  if (tone === 'paused') return 'paused'
  return status === 'False' && CONSENT.test(type) && tone !== 'busy' ? 'failed' : 'busy'
}

/** Whether it names a failure. Its severity knows best, then its reason, then its message. */
function blames({ status, severity, reason, message }: Condition): boolean {
  if (status === 'Unknown') return false
  if (severity) return severity === 'Error'
  // A dependency that is not there yet often comes as an error.
  if (/\bnot yet\b|^waiting\b/i.test(message)) return false
  // As a reason, `Unhealthy` only repeats that it is not ready.
  return toneOf(reason.replace('Unhealthy', '') || message) === 'failed'
}
