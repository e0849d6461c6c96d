import { dig, digString } from '../../model/json.js'
import { groupOf, type KubeObject } from '../../model/object.js'
import { evaluateCel } from './cel.js'
import { allConditions, describeCondition } from './conditions.js'
import { byConventions, declaredFailure } from './conventions.js'
import { conditionLag } from './generation.js'
import { KNOWN_KINDS, type KnownKind } from './known-kinds.js'
import { describePhase } from './phase-signals.js'
import type { Sign } from './signal.js'

export function knownKindOf({ apiVersion, kind }: KubeObject): KnownKind | undefined {
  return KNOWN_KINDS.find(
    ({ group, kinds }) => group === groupOf(apiVersion) && kinds.includes(kind),
  )
}

/** By the kind's entry in the table, and by the conventions where that is silent. */
export function byTable(object: KubeObject, known: KnownKind): Sign {
  const [failure] = known.failureAt
    ? declaredFailure(dig(object, 'status', ...known.failureAt))
    : []
  const sign =
    failure ?? byCondition(object, known) ?? byPhase(object, known) ?? byConventions(object)
  if (!sign) return { meaning: 'busy', message: 'waiting for its operator to report' }
  if (sign.meaning !== 'good') return sign
  const unmet = Object.entries(known.awaits ?? {}).find(
    ([, rule]) => !evaluateCel(rule, object).holds,
  )
  return unmet ? { meaning: 'busy', message: `waiting for ${unmet[0]}` } : sign
}

function byCondition(object: KubeObject, { conditions = {} }: KnownKind): Sign | undefined {
  const present = allConditions(object).filter((condition) => !conditionLag(object, condition))
  for (const [pattern, meaning] of Object.entries(conditions)) {
    const match = present.find(({ type, status, reason }) =>
      [`${type}=${status}`, `${type}=${status}/${reason}`].includes(pattern),
    )
    if (match) return { meaning, message: describeCondition(match) }
  }
  return undefined
}

function byPhase(object: KubeObject, { phases }: KnownKind): Sign | undefined {
  const phase = digString(object, 'status', 'phase')
  if (!phases || !phase) return undefined
  const meaning = new Map(Object.entries(phases)).get(phase) ?? 'busy'
  return { meaning, message: describePhase(object.status, `phase ${phase}`) }
}
