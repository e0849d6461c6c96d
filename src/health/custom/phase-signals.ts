// Interprets `status.phase` and similar fields that describe a state in a word or a phrase.

import { dig, digMap, type JsonMap } from '../../model/json.js'
import type { KubeObject } from '../../model/object.js'
import { classifyText, looksInProgress } from './keywords.js'
import { findStatusMessage, joinMessages } from './messages.js'
import type { Signal, SignalMeaning } from './signal.js'
import { currentStateFieldsOf, nestedMapsOf } from './status-fields.js'

const PHASE_FIELD = /^(phase|state|status|health)$/
/** Matches fields such as `updateStatus` and `backupState`. */
const PREFIXED_PHASE_FIELD = /.(Phase|State|Status|Health)$/

/** Kinds that run to completion, for which `Running` means that they have not finished. */
const RUN_ONCE_KIND = /(Run|Task|Workflow|Backup|Restore|Snapshot|Migration|Build)$/
const END_TIME_FIELDS = ['completionTime', 'completionTimestamp', 'completedAt', 'finishedAt']

interface PhaseSignal extends Signal {
  /** The phase contains no known keyword, and only looks like work in progress. */
  guessed?: true
}

/**
 * Reads `phase`, `state` and similar fields. If a summary condition such as `Ready` is true
 * (`hasTrueSummary`), a phase whose meaning is only guessed is ignored.
 */
export function readPhaseSignals(object: KubeObject, hasTrueSummary: boolean): Signal[] {
  const status = digMap(object, 'status')
  const signals = readPhaseFields(object, status, PHASE_FIELD)
  if (hasTrueSummary) return signals.filter(({ guessed }) => !guessed)
  if (signals.length > 0) return signals
  // A prefixed field may describe only one aspect of the object, so it is a fallback. So is a
  // `status` that is a plain string.
  return [
    ...readPhaseFields(object, status, PREFIXED_PHASE_FIELD),
    ...readPhaseFields(object, object, /^status$/),
  ]
}

/** Reads the phases one level below the status, such as `status.applicationState.state`. */
export function readNestedPhaseSignals(object: KubeObject): Signal[] {
  return nestedMapsOf(object.status).flatMap((map) => readPhaseFields(object, map, PHASE_FIELD))
}

/** Appends the operator's message from `parent`, the map that contains the phase. */
export function describePhase(parent: unknown, phase: string): string {
  return joinMessages(phase, findStatusMessage(parent))
}

function readPhaseFields(object: KubeObject, parent: JsonMap, fieldName: RegExp): PhaseSignal[] {
  return currentStateFieldsOf(parent).flatMap(([key, phase]) => {
    if (!fieldName.test(key) || typeof phase !== 'string') return []
    const message = describePhase(parent, `${key} ${phase}`)
    const meaning = interpretPhase(object, phase)
    if (meaning) return { meaning, message }
    return looksInProgress(phase) ? { meaning: 'progressing', message, guessed: true } : []
  })
}

function interpretPhase(object: KubeObject, phase: string): SignalMeaning | undefined {
  const category = classifyText(phase)
  // Operators retry even from `Failed`, so a failure is terminal only if an end time is recorded.
  if (category === 'failed' && END_TIME_FIELDS.some((key) => dig(object, 'status', key))) {
    return 'terminal'
  }
  if (/^running$/i.test(phase) && RUN_ONCE_KIND.test(object.kind)) return 'progressing'
  return category === 'unready' ? 'progressing' : category
}
