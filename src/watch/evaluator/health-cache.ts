import { assess } from '../../health/assess.js'
import type { Health, HealthContext } from '../../health/core/health.js'
import type { HealthRules } from '../../health/custom/assess.js'
import type { LiveObject } from '../../model/object.js'
import type { Observation } from '../core/observation.js'

/** A call that an assessment made to its `HealthContext`, and the objects that the call returned. */
interface Lookup {
  method: 'childrenOf' | 'eventsOf'
  argument: LiveObject
  result: readonly LiveObject[]
}

interface CacheEntry {
  live: LiveObject
  waitsForFirstConsumer?: boolean
  lookups: Lookup[]
  health: Health
}

/**
 * Assesses an object's health, and reuses the result until the object, or a child or event that the
 * assessment read, changes. Reassessing on every pass would take most of a large deploy's CPU time.
 *
 * Objects are compared by reference on purpose: an informer replaces an object when it changes, so
 * the same reference means the same content. `memoize` does not fit, because the inputs are known
 * only after the assessment has run.
 */
export class HealthCache {
  readonly #rules: HealthRules
  #cached?: CacheEntry

  constructor(rules: HealthRules) {
    this.#rules = rules
  }

  assess({ live, context }: Pick<Observation, 'live' | 'context'>): Health {
    if (this.#cached && isUpToDate(this.#cached, live, context)) return this.#cached.health

    const lookups: Lookup[] = []
    const record = <T extends LiveObject>(
      method: Lookup['method'],
      argument: LiveObject,
      result: T[],
    ): T[] => {
      lookups.push({ method, argument, result })
      return result
    }
    const health = assess(live, this.#rules, {
      ...context,
      childrenOf: (owner) => record('childrenOf', owner, context.childrenOf(owner)),
      eventsOf: (subject) => record('eventsOf', subject, context.eventsOf(subject)),
    })
    this.#cached = { live, waitsForFirstConsumer: context.waitsForFirstConsumer, lookups, health }
    return health
  }
}

function isUpToDate(entry: CacheEntry, live: LiveObject, context: HealthContext): boolean {
  return (
    entry.live === live &&
    entry.waitsForFirstConsumer === context.waitsForFirstConsumer &&
    entry.lookups.every((lookup) => hasSameResult(lookup, context))
  )
}

function hasSameResult({ method, argument, result }: Lookup, context: HealthContext): boolean {
  const current = context[method](argument)
  return current.length === result.length && current.every((each, index) => each === result[index])
}
