import { dig, isMap } from '../../model/json.js'
import type { KubeObject } from '../../model/object.js'
import { evaluateCel } from './cel.js'
import { conditionsOf } from './conditions.js'
import { byConventions, pauseSigns } from './conventions.js'
import { countsOf, firstNumber } from './replica-counts.js'
import { generationLag } from './generation.js'
import { byTable, knownKindOf } from './known-kind-signals.js'
import type { CustomResourceStatus, Verdict } from './status.js'
import { verdictOf } from './signal.js'
import { toneOf } from './keywords.js'
import { explanationIn, joinParts, oneLine } from './messages.js'

/** The user's `ready-when` and `failed-when`. */
export interface HealthRules {
  readyWhen?: string
  failedWhen?: string
}

/** Judges by the user's rules, else the table of known kinds, else the conventions. */
export function assessCustomResource(
  object: KubeObject,
  rules: HealthRules = {},
): CustomResourceStatus {
  return judgeByRules(object, rules) ?? readingOf(object, unaided(object))
}

/** For an object of any kind. Undefined where the rules decide nothing. */
export function judgeByRules(
  object: KubeObject,
  rules: HealthRules,
): CustomResourceStatus | undefined {
  const verdict = byRules(object, rules)
  return verdict && readingOf(object, verdict)
}

function byRules(object: KubeObject, { readyWhen, failedWhen }: HealthRules): Verdict | undefined {
  const explained = (text: string): string => {
    const sign = byConventions(object)
    const words = sign?.meaning === 'good' ? undefined : sign?.message
    return joinParts(text, words ?? explanationIn(object.status))
  }
  // A broken rule says nothing about the object, so it neither passes it nor rolls it back.
  const broken = (brokenRule: NonNullable<Verdict['brokenRule']>, error: string): Verdict => ({
    state: 'Progressing',
    message: `${brokenRule} cannot be evaluated: ${error}`,
    brokenRule,
  })

  if (failedWhen) {
    const answer = evaluateCel(failedWhen, object)
    if (answer.holds) {
      return {
        state: 'Failed',
        terminal: true,
        message: explained(`failed-when holds (${failedWhen})`),
      }
    }
    if ('error' in answer) return broken('failed-when', answer.error)
  }
  if (!readyWhen) return undefined
  const answer = evaluateCel(readyWhen, object)
  if (answer.holds) return { state: 'Ready', message: `ready-when holds (${readyWhen})` }
  if ('error' in answer) return broken('ready-when', answer.error)
  const missing = 'missing' in answer ? `, which finds no ${answer.missing} yet` : ''
  return {
    state: 'Progressing',
    message: explained(`waiting for ready-when (${readyWhen})${missing}`),
  }
}

function unaided(object: KubeObject): Verdict {
  if (dig(object, 'metadata', 'deletionTimestamp')) {
    return { state: 'Progressing', message: 'it is being deleted' }
  }
  const known = knownKindOf(object)
  if (known) return verdictOf(byTable(object, known))
  const { status } = object
  if (!status || (isMap(status) && Object.keys(status).length === 0)) {
    return { state: 'Unverified', message: 'it has no status' }
  }
  const sign = byConventions(object)
  if (sign) return verdictOf(sign)
  const message = joinParts('its status does not say whether it is ready', explanationIn(status))
  return { state: 'Unverified', message }
}

function readingOf(object: KubeObject, verdict: Verdict): CustomResourceStatus {
  const lag = generationLag(object)
  const progress = progressOf(object)
  if (lag) {
    // Many operators leave a suspended object alone, its `observedGeneration` included.
    const [pause] = pauseSigns(object)
    if (pause) return { ...verdictOf(pause), current: false, progress }
    const message = `waiting for its operator to see generation ${String(object.metadata.generation)}`
    return { state: 'Progressing', message, current: false, progress }
  }
  return { ...verdict, message: oneLine(verdict.message), current: lag === 0, progress }
}

function progressOf(object: KubeObject): number[] {
  const { ready = 0, updated = 0 } = countsOf(object)
  const met = conditionsOf(object).filter(
    ({ type, status }) => status === 'True' && (toneOf(type) ?? 'good') === 'good',
  )
  return [ready, updated, met.length, firstNumber(object, knownKindOf(object)?.steps ?? []) ?? 0]
}
