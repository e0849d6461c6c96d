import { dig, digNumber } from '../../model/json.js'
import type { KubeObject } from '../../model/object.js'
import { type Condition, conditionsOf, summariesOf } from './conditions.js'

/** How many generations the status is behind the spec. Undefined where it does not tell. */
export function generationLag(object: KubeObject): number | undefined {
  const conditions = conditionsOf(object)
  const overall = behind(object, dig(object, 'status', 'observedGeneration'))
  const lags = (some: Condition[]): number[] =>
    some.flatMap((one) => conditionLag(object, one) ?? [])
  // A minor condition may be written once and never again, so only the newest of them tells.
  const newest = lags(conditions).sort((a, b) => a - b)[0]
  const told = [overall ?? newest ?? [], lags(summariesOf(conditions))].flat()
  return told.sort((a, b) => b - a)[0]
}

export function conditionLag(object: KubeObject, condition: Condition): number | undefined {
  // Zero is what Go writes for a field that the operator never sets.
  return condition.observedGeneration ? behind(object, condition.observedGeneration) : undefined
}

function behind(object: KubeObject, stamp: unknown): number | undefined {
  const observed = typeof stamp === 'string' && /^\d+$/.test(stamp) ? Number(stamp) : stamp
  const generation = digNumber(object, 'metadata', 'generation')
  if (typeof observed !== 'number' || generation === undefined) return undefined
  // A stamp from the future is a hash, or came with a restored backup.
  return observed <= generation ? generation - observed : undefined
}
