// Applies an entry of the table in known-kinds.ts to an object.

import { dig, digList, digMap, digString } from '../../model/json.js'
import { groupOf, type KubeObject } from '../../model/object.js'
import { evaluateCel } from './cel.js'
import { allConditionsOf, describeCondition } from './conditions.js'
import { readConventionalSignal } from './conventions.js'
import { conditionGenerationLag } from './generation.js'
import { KNOWN_KINDS, type KnownKind } from './known-kinds.js'
import { describePhase } from './phase-signals.js'
import { pickDecidingSignal, type Signal } from './signal.js'

export function findKnownKind({ apiVersion, kind }: KubeObject): KnownKind | undefined {
  return KNOWN_KINDS.find(
    ({ group, kinds }) => group === groupOf(apiVersion) && kinds.includes(kind),
  )
}

/** Assesses an object by its kind's entry, and by the conventions if nothing in the entry matches. */
export function readKnownKindSignal(object: KubeObject, knownKind: KnownKind): Signal {
  const signal = readCurrentSignal(withoutIgnored(object, knownKind), knownKind)
  // A deprecated failure can outlive its cause, so it is ignored on an object that has become ready.
  const failure = signal.meaning === 'ready' ? undefined : readDeprecatedFailure(object, knownKind)
  return (failure && pickDecidingSignal([failure, signal])) ?? signal
}

function withoutIgnored(object: KubeObject, { ignored }: KnownKind): KubeObject {
  if (!ignored) return object
  const fields = Object.entries(digMap(object, 'status')).filter(([key]) => !ignored.includes(key))
  const conditions = digList(object, 'status', 'conditions').filter(
    (condition) => !ignored.includes(digString(condition, 'type') ?? ''),
  )
  return { ...object, status: { ...Object.fromEntries(fields), conditions } }
}

function readCurrentSignal(object: KubeObject, knownKind: KnownKind): Signal {
  const signal =
    matchCondition(object, knownKind) ??
    matchPhase(object, knownKind) ??
    readConventionalSignal(object)
  if (!signal) {
    return { meaning: 'progressing', message: 'waiting for its operator to report a status' }
  }
  if (signal.meaning !== 'ready') return signal
  const unmet = Object.entries(knownKind.waitFor ?? {}).find(
    ([, expression]) => !evaluateCel(expression, object).isTrue,
  )
  return unmet ? { meaning: 'progressing', message: `waiting for ${unmet[0]}` } : signal
}

function readDeprecatedFailure(object: KubeObject, knownKind: KnownKind): Signal | undefined {
  if (!knownKind.deprecatedStatusPath) return undefined
  const deprecated = { ...object, status: dig(object, 'status', ...knownKind.deprecatedStatusPath) }
  const signal = matchCondition(deprecated, knownKind) ?? readConventionalSignal(deprecated)
  return signal?.meaning === 'terminal' || signal?.meaning === 'failed' ? signal : undefined
}

function matchCondition(object: KubeObject, { conditions = {} }: KnownKind): Signal | undefined {
  const upToDate = allConditionsOf(object).filter(
    (condition) => !conditionGenerationLag(object, condition),
  )
  for (const [pattern, meaning] of Object.entries(conditions)) {
    const match = upToDate.find(({ type, status, reason }) =>
      [`${type}=${status}`, `${type}=${status}/${reason}`].includes(pattern),
    )
    if (match) return { meaning, message: describeCondition(match) }
  }
  return undefined
}

function matchPhase(object: KubeObject, { phases }: KnownKind): Signal | undefined {
  const phase = digString(object, 'status', 'phase')
  if (!phases || !phase) return undefined
  const meaning = new Map(Object.entries(phases)).get(phase) ?? 'progressing'
  return { meaning, message: describePhase(object.status, `phase ${phase}`) }
}
