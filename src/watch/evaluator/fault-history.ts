import { isDeepStrictEqual } from 'node:util'
import type { Crash, Dependency, Finding } from '../../health/core/health.js'
import { withCrashCount } from '../../health/findings/crash.js'
import type { WatchLimits } from '../core/limits.js'
import type { DeployActivity } from './deploy-activity.js'

export interface FaultHistoryOptions extends Pick<WatchLimits, 'failureGrace' | 'localTime'> {
  maxCrashes: number
}

/** A finding, and whether its failure is postponed because something may still fix it. */
export interface ClassifiedFinding extends Finding {
  /** The object is waiting for the possible fix, so this time does not count against its deadline. */
  awaitsFix?: boolean
  /** The fault would be permanent by now if it had not been postponed. */
  isOverdue?: boolean
}

/** A finding other than a crash that was present in the previous observation. */
interface OngoingFinding {
  finding: Finding
  graceStartedAt: number
  /** When the grace period would have started without postponements. Undefined if it is no fault. */
  faultSince?: number
}

/** What is remembered about the crashes of one container. */
interface CrashHistory {
  /** How many of its crashes do not count, because they are old or came before its first recovery. */
  ignoredCount: number
  /** Its pod has been seen available since a crash. */
  hasRecovered?: boolean
  /** When the first crash that counts was seen. `failure-grace` is measured from this time. */
  firstCrashAt?: number
  /** It has met every condition for a crash loop, although it may be running at the moment. */
  hasLooped: boolean
  restarts: number
  /** An upper bound for the time at which the container last started. */
  lastStartedAt: number
}

// A container that has run this long since its last crash starts with a clean history. The kubelet
// resets its restart back-off after the same time.
const CRASH_EXPIRY_MS = 600_000

// A container that seems to start just after a possible fix may not have benefited from it: starts
// are reported late, and a Service takes a moment to route to a pod that has become ready.
const FIX_PROPAGATION_MS = 2000

/** Identifies a fault across observations. All crashes of one container are the same fault. */
export function faultKey({ subject, container, reason, crash }: Finding): string {
  return [subject.metadata.uid, container, crash ? 'crash' : reason].join('/')
}

/**
 * Remembers one object's findings across observations, to decide when a fault has lasted long enough
 * to be permanent. docs/deadlines.md lists the rules under "Permanent and temporary problems".
 */
export class FaultHistory {
  readonly #options: FaultHistoryOptions
  readonly #crashes = new Map<string, CrashHistory>()
  readonly #existingDependencies: Dependency[] = []
  #ongoing = new Map<string, OngoingFinding>()

  constructor(options: FaultHistoryOptions) {
    this.#options = options
  }

  /**
   * Records the latest findings, and returns them with their severities adjusted for how long they
   * have lasted. Crashes that do not count are omitted.
   */
  classify(
    findings: readonly Finding[],
    now: number,
    activity: DeployActivity,
    isPodAvailable: (finding: Finding) => boolean,
  ): ClassifiedFinding[] {
    // The map is rebuilt, so a fault that disappears and comes back gets a new grace period.
    const previouslyOngoing = this.#ongoing
    this.#ongoing = new Map()
    return findings.flatMap((finding) =>
      finding.crash
        ? (this.#classifyCrash(finding, finding.crash, now, activity, isPodAvailable(finding)) ??
          [])
        : this.#classifyFault(finding, previouslyOngoing.get(faultKey(finding)), now, activity),
    )
  }

  /** Stops a dependency from causing a failure: it now exists, but the cluster has not retried yet. */
  clearMissingDependency(dependency: Dependency): void {
    this.#existingDependencies.push(dependency)
  }

  /** Makes a recoverable fault permanent once it has lasted for `failure-grace`. */
  #classifyFault(
    observed: Finding,
    previous: OngoingFinding | undefined,
    now: number,
    activity: DeployActivity,
  ): ClassifiedFinding {
    const { failureGrace } = this.#options
    const isFixed = this.#existingDependencies.some((each) =>
      isDeepStrictEqual(each, observed.missing),
    )
    const finding: Finding = isFixed
      ? { ...observed, severity: 'transient' }
      : this.#correctOutdatedFinding(observed, previous?.finding, activity)
    const isRecoverable = !isFixed && [observed.severity, finding.severity].includes('recoverable')
    const faultSince = isRecoverable ? (previous?.faultSince ?? now) : undefined
    // The Job or operator may be creating the missing Secret, so the grace period starts after it.
    const isPostponed = activity.hasProgressingJobOrCustomResource
    const continuesGrace = previous?.finding.severity === finding.severity && !isPostponed
    const graceStartedAt = continuesGrace ? previous.graceStartedAt : now
    if (finding.reason) {
      this.#ongoing.set(faultKey(observed), { finding, graceStartedAt, faultSince })
    }
    if (faultSince === undefined) return finding

    const hasGraceExpired = now - graceStartedAt >= failureGrace
    const isPermanent =
      finding.severity === 'recoverable' && hasGraceExpired && !isPostponed && !observed.retrying
    if (isPermanent) return { ...finding, severity: 'permanent' }
    const isOverdue = now - faultSince >= failureGrace
    return { ...finding, isOverdue, awaitsFix: isPostponed || isOverdue }
  }

  /** A status describes the cluster's last attempt, which can be minutes old because of back-off. */
  #correctOutdatedFinding(
    observed: Finding,
    previous: Finding | undefined,
    activity: DeployActivity,
  ): Finding {
    // ImagePullBackOff can replace the message of the original pull error, so keep the original.
    if (observed.lacksDetail && previous) return { ...previous, subject: observed.subject }

    // The changed configuration, such as a new pull secret, may fix the fault. The fault counts only
    // once an attempt has been seen to fail, and from then on even while the kubelet backs off.
    const awaitsAttemptWithNewConfig =
      observed.severity === 'recoverable' &&
      observed.backingOff &&
      previous?.severity !== 'recoverable' &&
      activity.configChangedAt(observed.subject) > -Infinity
    return awaitsAttemptWithNewConfig ? { ...observed, severity: 'transient' } : observed
  }

  /** Makes a crash permanent once it is a crash loop. Returns undefined if no crash counts. */
  #classifyCrash(
    finding: Finding,
    crash: Crash,
    now: number,
    activity: DeployActivity,
    isPodAvailable: boolean,
  ): ClassifiedFinding | undefined {
    const history = this.#updateCrashHistory(faultKey(finding), crash, now)
    if (isPodAvailable) {
      // Only the first recovery resets the count. Otherwise, a container that stays up for a few
      // seconds between its crashes would never be a crash loop.
      if (!history.hasRecovered) {
        history.ignoredCount = crash.count
        history.firstCrashAt = undefined
      }
      history.hasLooped = false
      history.hasRecovered = true
      return undefined
    }

    const count = crash.count - history.ignoredCount
    if (count <= 0) return undefined
    history.firstCrashAt ??= now
    const { failureGrace, maxCrashes } = this.#options
    const isCrashLoop =
      crash.down && count >= maxCrashes && now - history.firstCrashAt >= failureGrace

    // The container may be crashing because its database was not ready, or because of configuration
    // that this run has changed. It gets one more start after the last such possible fix.
    const lastFixAt = Math.max(
      activity.lastBecameReadyAt,
      activity.configChangedAt(finding.subject),
    )
    const isPostponed =
      activity.hasProgressingObject || history.lastStartedAt < lastFixAt + FIX_PROPAGATION_MS
    const detail = withCrashCount(finding.detail, count)
    if (isCrashLoop && !isPostponed) return { ...finding, severity: 'permanent', detail }

    history.hasLooped ||= isCrashLoop
    const isOverdue = history.hasLooped && isPostponed
    // A container that keeps running without becoming ready is not waiting for another start.
    const awaitsFix = crash.down && (isOverdue || activity.hasProgressingObject)
    return { ...finding, ...(isOverdue && { detail }), isOverdue, awaitsFix }
  }

  #updateCrashHistory(key: string, crash: Crash, now: number): CrashHistory {
    const { count, down, restarts, endedAt } = crash
    const crashedAt = endedAt ? Math.min(now, this.#options.localTime(endedAt)) : now
    const history = this.#crashes.get(key) ?? {
      ignoredCount: !down && now - crashedAt > CRASH_EXPIRY_MS ? count : 0,
      hasLooped: false,
      restarts,
      lastStartedAt: down ? crashedAt : now,
    }
    this.#crashes.set(key, history)
    if (restarts > history.restarts) {
      history.restarts = restarts
      history.lastStartedAt = now
    }
    return history
  }
}
