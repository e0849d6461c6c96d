import { dig, digMap } from '../../model/json.js'
import type { KubeObject } from '../../model/object.js'
import { conditionSigns, unmetSigns } from './condition-signals.js'
import { conditionsOf, summariesOf } from './conditions.js'
import { countSigns, pairSigns } from './replica-counts.js'
import { partPhaseSigns, phaseSigns } from './phase-signals.js'
import { gravest, type Sign } from './signal.js'
import { explanationIn, joinParts, textOf } from './messages.js'

const PAUSE_SWITCHES = ['paused', 'pause', 'suspend', 'suspended']
const READY_FLAGS = ['ready', 'readyToUse', 'healthy', 'available']
const FAILURE_FIELDS = ['failureReason', 'failureMessage']
const ERROR_FIELDS = [
  'error',
  'errors',
  'errorMessage',
  'errorDescription',
  'errMsg',
  'validationErrors',
]

/** What an object says in the ways that most operators share. */
export function byConventions(object: KubeObject): Sign | undefined {
  const status = digMap(object, 'status')
  const vouched = summariesOf(conditionsOf(object)).some((summary) => summary.status === 'True')
  const signs = [
    ...declaredFailure(status),
    ...pauseSigns(object),
    ...conditionSigns(object),
    ...phaseSigns(object, vouched),
    ...countSigns(object),
    ...flagSigns(status),
  ]
  const overall = gravest(signs)
  // An error's text often outlives the error.
  if (overall?.meaning === 'good') return overall
  const details = overall ? [] : [...partPhaseSigns(object), ...pairSigns(object)]
  return gravest([...signs, ...errorSigns(status), ...details]) ?? gravest(unmetSigns(object))
}

export function declaredFailure(status: unknown): Sign[] {
  const message = joinParts(...FAILURE_FIELDS.map((key) => textOf(dig(status, key))))
  return message ? [{ meaning: 'terminal', message }] : []
}

export function pauseSigns(object: KubeObject): Sign[] {
  return PAUSE_SWITCHES.filter((key) => dig(object, 'spec', key) === true).map((key) => ({
    meaning: 'paused',
    message: `spec.${key} is true`,
  }))
}

function flagSigns(status: unknown): Sign[] {
  return READY_FLAGS.flatMap((key) => {
    const flag = dig(status, key)
    if (typeof flag !== 'boolean') return []
    const message = joinParts(`${key} is ${String(flag)}`, explanationIn(status))
    return { meaning: flag ? 'good' : 'busy', message }
  })
}

function errorSigns(status: unknown): Sign[] {
  return ERROR_FIELDS.map((key) => textOf(dig(status, key)))
    .filter(Boolean)
    .map((message) => ({ meaning: 'failed', message }))
}
