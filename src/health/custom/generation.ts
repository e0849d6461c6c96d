import { dig, digNumber } from '../../model/json.js'
import type { KubeObject } from '../../model/object.js'
import {
  effectiveConditionsOf,
  findSummaryConditions,
  type NormalizedCondition,
} from './conditions.js'

/**
 * Returns how many generations the status is behind the spec, or undefined if neither the status
 * nor its conditions have a usable `observedGeneration`.
 */
export function generationLag(object: KubeObject): number | undefined {
  const conditions = effectiveConditionsOf(object)
  const statusLag = countGenerationsSince(object, dig(object, 'status', 'observedGeneration'))
  const lagsOf = (list: NormalizedCondition[]): number[] =>
    list.flatMap((condition) => conditionGenerationLag(object, condition) ?? [])
  // An operator may write a minor condition once and never update it, so use the newest condition.
  const newestConditionLag = lagsOf(conditions).sort((a, b) => a - b)[0]
  const summaryLags = lagsOf(findSummaryConditions(conditions))
  const lags = [statusLag ?? newestConditionLag ?? [], summaryLags].flat()
  return lags.sort((a, b) => b - a)[0]
}

/** Returns how many generations one condition is behind the spec, if that is known. */
export function conditionGenerationLag(
  object: KubeObject,
  { observedGeneration }: NormalizedCondition,
): number | undefined {
  // Zero means unknown, because Go writes it for a field that the operator never sets.
  return observedGeneration ? countGenerationsSince(object, observedGeneration) : undefined
}

function countGenerationsSince(object: KubeObject, value: unknown): number | undefined {
  const observed = typeof value === 'string' && /^\d+$/.test(value) ? Number(value) : value
  const generation = digNumber(object, 'metadata', 'generation')
  if (typeof observed !== 'number' || generation === undefined) return undefined
  // A value above the current generation is really a hash, or was restored from a backup.
  return observed <= generation ? generation - observed : undefined
}
