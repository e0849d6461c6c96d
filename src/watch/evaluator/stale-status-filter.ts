import { isDeepStrictEqual } from 'node:util'
import { type Finding, type Health, isFault } from '../../health/core/health.js'
import { isConditionTrue } from '../../health/core/status.js'
import { assessCustomResource } from '../../health/custom/assess.js'
import { generationLag } from '../../health/custom/generation.js'
import type { CustomResourceStatus } from '../../health/custom/status.js'
import { assessDescendants } from '../../health/descendants.js'
import type { LiveObject } from '../../model/object.js'
import type { AppliedObject } from '../core/applied-object.js'
import { isSameObject, type Observation } from '../core/observation.js'
import { faultKey } from './fault-history.js'

const OPERATOR_RESPONSE_TIME_MS = 10_000

/**
 * Corrects the health of a custom resource that this run created or changed. Until its operator
 * reconciles the change, its status describes the previous version, so neither an old `Ready` nor an
 * old failure may decide the result. See "When a status is trusted" in docs/custom-resources.md.
 */
export class StaleStatusFilter {
  /**
   * The time from which the status is trusted even if the operator has not responded. It is
   * -Infinity if the operator has responded, or if the CRD has no status subresource.
   */
  trustsStatusAt: number
  readonly #applied: AppliedObject
  readonly #statusBeforeChange: CustomResourceStatus
  #hasOperatorUpdatedStatus = false
  /** The keys of the faults that the child objects had when they were first listed. */
  #initialChildFaults?: Set<string>
  readonly #lowestCounters: number[] = []

  constructor(applied: AppliedObject, startedAt: number) {
    const { hasStatus } = applied.ref.resource
    this.#applied = applied
    this.#statusBeforeChange = assessCustomResource(applied.before ?? applied.live, applied.rules)
    this.trustsStatusAt = hasStatus ? startedAt + OPERATOR_RESPONSE_TIME_MS : -Infinity
  }

  /** Returns `assessed` without the parts that are left over from before this run's change. */
  filter(assessed: Health, observation: Observation, now: number): Health {
    const { live, context } = observation
    const status = assessCustomResource(live, this.#applied.rules)
    this.#hasOperatorUpdatedStatus ||= this.#isNewStatus(status, live)
    if (status.generationObserved || this.#hasOperatorUpdatedStatus) this.trustsStatusAt = -Infinity
    if (observation.isComplete && !this.#initialChildFaults) {
      const { findings } = assessDescendants(live, context)
      this.#initialChildFaults = new Set(findings.filter(isFault).map(faultKey))
    }

    const health = {
      ...assessed,
      ...(assessed.state === 'Unverified' ? assessNewChildren(observation) : {}),
      progress: this.#measureProgress(assessed),
    }
    if (health.state !== 'Progressing') {
      const message = 'waiting for the operator to observe the change'
      return now < this.trustsStatusAt ? { state: 'Progressing', message } : health
    }
    const findings = health.findings?.map((finding): Finding => {
      if (!isFault(finding) || !this.#isStaleFault(finding, observation)) return finding
      // An operator may update `observedGeneration` just before it clears its old failure. An old
      // failure with the new generation therefore counts only after `failure-grace`.
      const isReportedAgain = isSameObject(finding.subject, live) && status.generationObserved
      return { ...finding, severity: isReportedAgain ? 'recoverable' : 'waiting', crash: undefined }
    })
    return { ...health, findings }
  }

  /**
   * Measures each progress counter from its lowest value. The counters start at the old version's
   * totals and fall before they rise, so their raw values may never reach a new high.
   */
  #measureProgress({ progress = [] }: Health): number[] {
    return progress.map((value, index) => {
      const lowest = Math.min(value, this.#lowestCounters[index] ?? value)
      this.#lowestCounters[index] = lowest
      return value - lowest
    })
  }

  /**
   * Whether the operator has written a status since the change. A heartbeat also modifies the status,
   * so the assessed state or message must differ too.
   */
  #isNewStatus({ state, message }: CustomResourceStatus, live: LiveObject): boolean {
    if (state === 'Unverified' || generationLag(live)) return false
    const before = this.#statusBeforeChange
    const hasSameMeaning = state === before.state && message === before.message
    return !hasSameMeaning && !isDeepStrictEqual(live.status, this.#applied.live.status)
  }

  /** Whether a fault of the resource or of one of its children dates from before this run's change. */
  #isStaleFault(finding: Finding, { live, context }: Observation): boolean {
    if (isSameObject(finding.subject, live)) {
      return this.#statusBeforeChange.state === 'Failed' && !this.#hasOperatorUpdatedStatus
    }
    if (context.isAfterChange(finding.subject.metadata.creationTimestamp)) return false
    // Until all children have been listed, any fault of an old child is assumed to be old.
    return this.#initialChildFaults?.has(faultKey(finding)) ?? true
  }
}

/**
 * A resource whose status says nothing about its health is still unhealthy if a child that was
 * created after the change has a fault. Returns the fields of its health to override in that case.
 */
function assessNewChildren({ live, context }: Observation): Partial<Health> {
  const findings = assessDescendants(live, context).findings.filter(
    (finding) =>
      isFault(finding) &&
      !isConditionTrue(finding.subject, 'Ready') &&
      context.isAfterChange(finding.subject.metadata.creationTimestamp),
  )
  const message = 'a child object that the operator created is not ready'
  return findings.length > 0 ? { state: 'Progressing', message, findings } : {}
}
