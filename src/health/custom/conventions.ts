// Infers a custom resource's health from the status fields that most operators have in common.

import { dig, digMap } from '../../model/json.js'
import type { KubeObject } from '../../model/object.js'
import { readConditionSignals, readUnknownConditionSignals } from './condition-signals.js'
import { effectiveConditionsOf, findSummaryConditions } from './conditions.js'
import { findStatusMessage, joinMessages, toMessageText } from './messages.js'
import { readNestedPhaseSignals, readPhaseSignals } from './phase-signals.js'
import { readCountPairSignals, readReplicaCountSignals } from './replica-counts.js'
import { pickDecidingSignal, type Signal } from './signal.js'

const PAUSE_FIELDS = ['paused', 'pause', 'suspend', 'suspended']
const READY_FIELDS = ['ready', 'readyToUse', 'healthy', 'available']
const TERMINAL_FAILURE_FIELDS = ['failureReason', 'failureMessage']
const ERROR_FIELDS = [
  'error',
  'errors',
  'errorMessage',
  'errorDescription',
  'errMsg',
  'validationErrors',
]

/** Returns the signal that decides the object's health, or undefined if no convention matches. */
export function readConventionalSignal(object: KubeObject): Signal | undefined {
  const status = digMap(object, 'status')
  const hasTrueSummary = findSummaryConditions(effectiveConditionsOf(object)).some(
    (summary) => summary.status === 'True',
  )
  const signals = [
    ...readTerminalFailureSignals(status),
    ...readPauseSignals(object),
    ...readConditionSignals(object),
    ...readPhaseSignals(object, hasTrueSummary),
    ...readReplicaCountSignals(object),
    ...readReadyFieldSignals(status),
  ]
  const overall = pickDecidingSignal(signals)
  // Operators often leave an old error message in the status, so it is ignored on a ready object.
  if (overall?.meaning === 'ready') return overall
  const fallbacks = overall
    ? []
    : [...readNestedPhaseSignals(object), ...readCountPairSignals(object)]
  return (
    pickDecidingSignal([...signals, ...readErrorSignals(status), ...fallbacks]) ??
    pickDecidingSignal(readUnknownConditionSignals(object))
  )
}

/** Reads `failureReason` and `failureMessage`, which by convention report a terminal failure. */
function readTerminalFailureSignals(status: unknown): Signal[] {
  const texts = TERMINAL_FAILURE_FIELDS.map((key) => toMessageText(dig(status, key)))
  const message = joinMessages(...texts)
  return message ? [{ meaning: 'terminal', message }] : []
}

/** Reads `spec.paused`, `spec.suspend` and similar fields. */
export function readPauseSignals(object: KubeObject): Signal[] {
  return PAUSE_FIELDS.filter((key) => dig(object, 'spec', key) === true).map((key) => ({
    meaning: 'paused',
    message: `spec.${key} is true`,
  }))
}

function readReadyFieldSignals(status: unknown): Signal[] {
  return READY_FIELDS.flatMap((key) => {
    const isReady = dig(status, key)
    if (typeof isReady !== 'boolean') return []
    const message = joinMessages(`${key} is ${String(isReady)}`, findStatusMessage(status))
    return { meaning: isReady ? 'ready' : 'progressing', message }
  })
}

function readErrorSignals(status: unknown): Signal[] {
  return ERROR_FIELDS.map((key) => toMessageText(dig(status, key)))
    .filter(Boolean)
    .map((message) => ({ meaning: 'failed', message }))
}
