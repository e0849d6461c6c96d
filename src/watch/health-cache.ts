import { assess } from '../health/assess.js'
import type { HealthRules } from '../health/custom/assess.js'
import type { Health, HealthContext } from '../health/core/health.js'
import type { LiveObject } from '../model/object.js'
import type { Look } from './look.js'

interface Read {
  of: 'childrenOf' | 'eventsOf'
  object: LiveObject
  found: readonly LiveObject[]
}

/**
 * Assesses an object anew only when something that it read the last time has changed. Feeds replace
 * an object that changes, so identity tells.
 */
export class Assessor {
  readonly #rules: HealthRules
  #last?: { live: LiveObject; waitsForFirstConsumer?: boolean; reads: Read[]; health: Health }

  constructor(rules: HealthRules) {
    this.#rules = rules
  }

  assess({ live, around }: Pick<Look, 'live' | 'around'>): Health {
    const { waitsForFirstConsumer } = around
    const last = this.#last
    const same = last?.live === live && last.waitsForFirstConsumer === waitsForFirstConsumer
    if (same && last.reads.every((read) => stillHolds(read, around))) return last.health

    const reads: Read[] = []
    const noted = <T extends LiveObject>(of: Read['of'], object: LiveObject, found: T[]): T[] => {
      reads.push({ of, object, found })
      return found
    }
    const health = assess(live, this.#rules, {
      ...around,
      childrenOf: (owner) => noted('childrenOf', owner, around.childrenOf(owner)),
      eventsOf: (subject) => noted('eventsOf', subject, around.eventsOf(subject)),
    })
    this.#last = { live, waitsForFirstConsumer, reads, health }
    return health
  }
}

function stillHolds({ of, object, found }: Read, around: HealthContext): boolean {
  const now = around[of](object)
  return now.length === found.length && now.every((each, index) => each === found[index])
}
