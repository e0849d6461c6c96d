import { isDeepStrictEqual } from 'node:util'
import { generationLag } from '../health/custom/generation.js'
import { assessCustomResource } from '../health/custom/assess.js'
import type { CustomResourceStatus } from '../health/custom/status.js'
import { descendantsOf } from '../health/descendants.js'
import { type Finding, type Health, isFault } from '../health/core/health.js'
import { isConditionTrue } from '../health/core/status.js'
import type { LiveObject } from '../model/object.js'
import { faultKey } from './faults.js'
import type { Look } from './look.js'
import type { AppliedObject } from './applied-object.js'

const TIME_TO_SPEAK = 10_000

/** Tells what a custom resource says of this run's change from what it was saying before it. */
export class Operator {
  /** Until then, a status that does not show that it has seen the change is not believed. */
  silentUntil: number
  readonly #applied: AppliedObject
  readonly #earlier: CustomResourceStatus
  #hasSpoken = false
  #leftovers?: Set<string>
  readonly #lows: number[] = []

  constructor(applied: AppliedObject, start: number) {
    this.#applied = applied
    this.#earlier = assessCustomResource(applied.before ?? applied.live, applied.rules)
    this.silentUntil = applied.ref.resource.hasStatus ? start + TIME_TO_SPEAK : -Infinity
  }

  review(seen: Health, look: Look, now: number): Health {
    const reading = assessCustomResource(look.live, this.#applied.rules)
    this.#hasSpoken ||= this.#isNews(reading, look.live)
    if (reading.current || this.#hasSpoken) this.silentUntil = -Infinity
    if (look.complete && !this.#leftovers) {
      const { findings } = descendantsOf(look.live, look.around)
      this.#leftovers = new Set(findings.filter(isFault).map(faultKey))
    }

    const health = { ...seen, ...this.#troubleBelow(seen, look), progress: this.#advance(seen) }
    if (health.state !== 'Progressing') {
      const message = 'waiting for its operator to see the change'
      return now < this.silentUntil ? { state: 'Progressing', message } : health
    }
    const findings = health.findings?.map((finding): Finding => {
      if (!isFault(finding) || !this.#isLeftover(finding, look)) return finding
      // An operator may note the generation a moment before it looks at its old failure again.
      const reaffirmed = finding.subject === look.live && reading.current
      return { ...finding, severity: reaffirmed ? 'recoverable' : 'waiting', crash: undefined }
    })
    return { ...health, findings }
  }

  /** The counters start at the old version's totals, and fall before they rise. */
  #advance({ progress = [] }: Health): number[] {
    return progress.map((value, index) => {
      const low = (this.#lows[index] = Math.min(value, this.#lows[index] ?? value))
      return value - low
    })
  }

  /** An object that says nothing of itself is still unwell if what was just made for it is. */
  #troubleBelow({ state }: Health, { live, around }: Look): Partial<Health> {
    if (state !== 'Unverified') return {}
    const findings = descendantsOf(live, around).findings.filter(
      (finding) =>
        isFault(finding) &&
        !isConditionTrue(finding.subject, 'Ready') &&
        around.isAfterChange(finding.subject.metadata.creationTimestamp),
    )
    const message = 'what its operator made for it is not ready'
    return findings.length > 0 ? { state: 'Progressing', message, findings } : {}
  }

  /** A heartbeat changes the status too, so it takes a change in what the status comes to. */
  #isNews({ state, message }: CustomResourceStatus, live: LiveObject): boolean {
    if (state === 'Unverified' || generationLag(live)) return false
    const same = state === this.#earlier.state && message === this.#earlier.message
    return !same && !isDeepStrictEqual(live.status, this.#applied.live.status)
  }

  #isLeftover(finding: Finding, { live, around }: Look): boolean {
    if (finding.subject === live) return this.#earlier.state === 'Failed' && !this.#hasSpoken
    if (around.isAfterChange(finding.subject.metadata.creationTimestamp)) return false
    return this.#leftovers?.has(faultKey(finding)) ?? true
  }
}
