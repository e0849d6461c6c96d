import { problemsOf } from '../cluster/problems.js'
import {
  type Finding,
  type Health,
  type Dependency,
  toleratedFaults,
  worstFirst,
} from '../health/core/health.js'
import { hasEnded, isConditionTrue } from '../health/core/status.js'
import { formatDuration } from '../model/duration.js'
import { digNumber } from '../model/json.js'
import { isCustomResource } from '../model/kinds.js'
import type { Manifest } from '../model/manifest.js'
import { groupKindOf } from '../model/object.js'
import type { Problem } from '../model/problem.js'
import { Assessor } from './assessor.js'
import { Deadline } from './deadline.js'
import { Faults } from './faults.js'
import { Interference } from './interference.js'
import type { Look } from './look.js'
import { Operator } from './operator.js'
import type { Peers } from './peers.js'
import { Readiness } from './readiness.js'
import { type AppliedObject, wasChanged } from './applied-object.js'
import type { Limits, Verdict } from './verdict.js'

/** The deadline that an object's owner set for it, if any. */
export function ownDeadline({ object, directives }: Manifest): number | undefined {
  const seconds = digNumber(object, 'spec', 'progressDeadlineSeconds')
  return directives.progressDeadline ?? (seconds ? seconds * 1000 : undefined)
}

export function timeoutProblem(timeout: number): Problem {
  return {
    reason: 'Timeout',
    message: `not ready within the timeout of ${formatDuration(timeout)}`,
  }
}

/** Turns successive looks at one object into verdicts. It does no I/O, and is told the time. */
export class Tracker {
  readonly #applied: AppliedObject
  readonly #limits: Limits
  readonly #peers: Peers
  readonly #assessor: Assessor
  readonly #interference: Interference
  readonly #deadline: Deadline
  readonly #faults: Faults
  readonly #readiness: Readiness
  readonly #operator?: Operator
  #last?: Verdict
  #endedByItself = false

  constructor(applied: AppliedObject, limits: Limits, peers: Peers, start: number) {
    const { live, manifest } = applied
    this.#applied = applied
    this.#limits = limits
    this.#peers = peers
    this.#assessor = new Assessor(applied.rules)
    this.#interference = new Interference(live)
    this.#deadline = new Deadline(ownDeadline(manifest) ?? limits.progressDeadline, start)
    this.#faults = new Faults({ ...limits, maxCrashes: manifest.directives.maxCrashes })
    this.#readiness = new Readiness(applied, limits)
    if (isCustomResource(live) && wasChanged(applied)) this.#operator = new Operator(applied, start)
  }

  judge(look: Look, now: number): Verdict {
    const last = this.#last
    const next = this.#judge(look, now)
    const stands = last?.problem && last.problem.reason === next.problem?.reason
    this.#last = stands ? { ...next, since: last.since } : next
    this.#peers.noteVerdict(this.#applied, next, look.complete, now)
    return this.#last
  }

  /** What it failed for want of is there now, and the cluster is yet to notice. */
  pardon(need: Dependency): void {
    this.#faults.pardon(need)
    this.#last = undefined
  }

  #judge(look: Look, now: number): Verdict {
    const health = this.#healthOf(look, now)
    const standing = this.#readiness.observe(health, look, now)
    const isUp = ({ subject }: Finding): boolean => this.#readiness.isUp(subject, now)
    const findings = worstFirst(this.#faults.weigh(health.findings ?? [], now, this.#peers, isUp))
    const verdict = { ...standing, findings, pods: health.pods ?? [] }
    const fatal = fatalOf(health, findings)
    this.#countDown(health, now)

    const done = standing.state !== 'Progressing'
    const meddling = this.#hasEnded(look) ? undefined : this.#interference.in(look)
    if (meddling) {
      return { ...verdict, state: 'Failed', findings: [], problem: meddling, since: now }
    }

    const since = Math.max(standing.since, this.#operator?.silentUntil ?? -Infinity)
    if (done && (!look.lost || since <= look.listedAt)) return { ...verdict, since }
    if (look.lost) {
      const problem = lostSight(look.lost)
      return { ...verdict, state: 'Unverified', findings: [], problem, since: -Infinity }
    }
    if (fatal) {
      const problem: Problem = { reason: fatal.reason ?? 'ResourceFailed', message: fatal.message }
      const causeFirst = [...new Set([fatal, ...findings])]
      return { ...verdict, state: 'Failed', findings: causeFirst, problem, since: now }
    }
    const problem = this.#overdue(now)
    return problem ? { ...verdict, state: 'TimedOut', problem, since: now } : verdict
  }

  #healthOf(look: Look, now: number): Health {
    const health = this.#assessor.assess(look)
    if (this.#operator) return this.#operator.review(health, look, now)
    if (!isCustomResource(look.live) || this.#peers.reconfiguredAt(look.live) === -Infinity) {
      return health
    }
    // It is unchanged, so its failure may be one that this run's config has just mended.
    const findings = health.findings?.map((finding): Finding =>
      finding.severity === 'permanent' ? { ...finding, severity: 'recoverable' } : finding,
    )
    return { ...health, findings }
  }

  /** What has run to its end may be cleaned up at once, and its last state still stands. */
  #hasEnded({ live, gone }: Look): boolean {
    const kind = groupKindOf(live)
    if (kind === 'Job.batch') {
      return isConditionTrue(live, 'Complete') || isConditionTrue(live, 'Failed')
    }
    // Deleting a pod ends it too, and as `Succeeded` if it shuts down cleanly.
    const deleted = gone || live.metadata.deletionTimestamp !== undefined
    this.#endedByItself ||= kind === 'Pod' && hasEnded(live) && !deleted
    return this.#endedByItself
  }

  #countDown({ progress, running }: Health, now: number): void {
    const last = this.#last
    if (last && last.state !== 'Progressing' && !last.problem) this.#deadline.pause(now)
    this.#deadline.observe(now, progress)
    if (running && !this.#applied.manifest.directives.progressDeadline) this.#deadline.renew(now)
  }

  #overdue(now: number): Problem | undefined {
    const { dueAt, limit } = this.#deadline
    const { timeout, endsAt } = this.#limits
    const due = Math.max(
      dueAt,
      this.#readiness.firstSettlesAt,
      this.#operator?.silentUntil ?? -Infinity,
    )
    if (now < Math.min(due, endsAt)) return undefined
    if (endsAt < due) return timeoutProblem(timeout)
    return {
      reason: 'ProgressDeadlineExceeded',
      message: `no progress for ${formatDuration(limit)}`,
    }
  }
}

function fatalOf(health: Health, findings: readonly Finding[]): Finding | undefined {
  const excused = toleratedFaults(health, findings)
  return findings.find((finding) => finding.severity === 'permanent' && !excused.has(finding))
}

function lostSight(error: Error): Problem {
  const [cause] = problemsOf(error)
  const message = `lost sight of it: ${cause?.message ?? error.message}`
  return { reason: 'ClusterUnreachable', ...cause, message }
}
