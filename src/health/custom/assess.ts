import { dig, isMap } from '../../model/json.js'
import type { KubeObject } from '../../model/object.js'
import { EXISTS } from '../core/status.js'
import { effectiveConditionsOf } from './conditions.js'
import { readConventionalSignal, readPauseSignals } from './conventions.js'
import { generationLag } from './generation.js'
import { classifyText } from './keywords.js'
import { findKnownKind, readKnownKindSignal } from './known-kind-signals.js'
import { collapseWhitespace, findStatusMessage, joinMessages } from './messages.js'
import { hasOptionalStatus } from './plain-config.js'
import { findFirstNumber, readReplicaCounts } from './replica-counts.js'
import { evaluateRules } from './rules.js'
import { toReportedState } from './signal.js'
import type { CustomResourceStatus, ReportedState } from './status.js'

/** What an object's annotations and its CRD say about how to assess it. */
export interface HealthRules {
  /** The CEL expression of the `ready-when` annotation. */
  readyWhen?: string
  /** The CEL expression of the `failed-when` annotation. */
  failedWhen?: string
  /** Its schema has no status. */
  isPlainConfig?: boolean
}

/**
 * Assesses a custom resource. The user's rules take precedence, then the table of known kinds, and
 * then the conventions that most operators follow.
 */
export function assessCustomResource(
  object: KubeObject,
  rules: HealthRules = {},
): CustomResourceStatus {
  const byRules = assessByRules(object, rules)
  if (byRules) return byRules
  const inferred = addGenerationAndProgress(object, inferState(object))
  const isConfig = Boolean(rules.isPlainConfig) || hasOptionalStatus(object)
  // No operator is expected to report on plain configuration, so there is nothing to wait for.
  return isConfig && inferred.state === 'Unverified'
    ? { ...inferred, ...EXISTS, generationObserved: true }
    : inferred
}

/** Assesses an object of any kind by the user's rules. Returns undefined if they decide nothing. */
export function assessByRules(
  object: KubeObject,
  rules: HealthRules,
): CustomResourceStatus | undefined {
  const reported = evaluateRules(object, rules)
  return reported && addGenerationAndProgress(object, reported)
}

/** Works out the state without the user's rules. */
function inferState(object: KubeObject): ReportedState {
  if (dig(object, 'metadata', 'deletionTimestamp')) {
    return { state: 'Progressing', message: 'it is being deleted' }
  }
  const knownKind = findKnownKind(object)
  if (knownKind) return toReportedState(readKnownKindSignal(object, knownKind))
  const { status } = object
  if (!status || (isMap(status) && Object.keys(status).length === 0)) {
    return { state: 'Unverified', message: 'it has no status' }
  }
  const signal = readConventionalSignal(object)
  if (signal) return toReportedState(signal)
  return {
    state: 'Unverified',
    message: joinMessages('its status does not say whether it is ready', findStatusMessage(status)),
  }
}

/** Completes the assessment. If the status is about an older generation, `reported` is discarded. */
function addGenerationAndProgress(
  object: KubeObject,
  reported: ReportedState,
): CustomResourceStatus {
  const lag = generationLag(object)
  const progress = readProgressCounters(object)
  if (lag) {
    // Many operators skip a suspended object entirely, and never update its `observedGeneration`.
    const [pause] = readPauseSignals(object)
    if (pause) return { ...toReportedState(pause), generationObserved: false, progress }
    const message = `waiting for its operator to see generation ${String(object.metadata.generation)}`
    return { state: 'Progressing', message, generationObserved: false, progress }
  }
  const message = collapseWhitespace(reported.message)
  return { ...reported, message, generationObserved: lag === 0, progress }
}

function readProgressCounters(object: KubeObject): number[] {
  const { ready = 0, updated = 0 } = readReplicaCounts(object)
  const metConditions = effectiveConditionsOf(object).filter(
    ({ type, status }) => status === 'True' && (classifyText(type) ?? 'ready') === 'ready',
  )
  const stepsDone = findFirstNumber(object, findKnownKind(object)?.progressFields ?? []) ?? 0
  return [ready, updated, metConditions.length, stepsDone]
}
