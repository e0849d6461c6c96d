import { isDeepStrictEqual } from 'node:util'
import { payloadOf } from '../ownership/managers.js'
import type { LiveObject } from '../model/object.js'
import type { Problem } from '../model/problem.js'
import { hasArrived } from './arrival.js'
import type { Narrator } from './narrator.js'
import type { Peers } from './peers.js'
import type { Sight } from './sight.js'
import type { AppliedObject } from './applied-object.js'
import { timeoutProblem, Tracker } from './tracker.js'
import type { Limits, Verdict } from './verdict.js'

/** How an object's rollout stands, or has ended. */
export interface RolloutStatus extends Pick<Verdict, 'state' | 'message' | 'problem' | 'findings'> {
  applied: AppliedObject
  /** Its latest state. */
  live: LiveObject
  /** It was already unwell when this run found it, and this run did not change it. */
  preexisting?: boolean
}

// How long past `timeout` the last look at the cluster may take.
const LAST_LOOK = 3000

/** Follows one applied object to its verdict. Only an error is final: what is ready can still fail. */
export class Follower {
  outcome: RolloutStatus
  readonly #sight: Sight
  readonly #narrator: Narrator
  readonly #limits: Limits
  readonly #tracker: Tracker
  #verdict?: Verdict
  #listedAt = -Infinity
  #wellAtFirst?: boolean
  #ending = false

  constructor(
    applied: AppliedObject,
    parts: { sight: Sight; narrator: Narrator; limits: Limits; peers: Peers; start: number },
  ) {
    this.outcome = {
      applied,
      live: applied.live,
      state: 'Progressing',
      message: 'applied',
      findings: [],
    }
    this.#sight = parts.sight
    this.#narrator = parts.narrator
    this.#limits = parts.limits
    this.#tracker = new Tracker(applied, parts.limits, parts.peers, parts.start)
  }

  /** Nothing more is awaited of it, though that may be yet to confirm. */
  get atRest(): boolean {
    return this.outcome.state !== 'Progressing'
  }

  get confirmed(): boolean {
    return (
      this.outcome.problem !== undefined || this.#listedAt >= (this.#verdict?.since ?? Infinity)
    )
  }

  confirm(): void {
    if (this.#verdict) this.#sight.freshen(this.#verdict.since)
  }

  /** Ends the rollout with a problem that the caller found. False if it is already ending. */
  fail(problem: Problem): boolean {
    if (this.#ending) return false
    this.#ending = true
    this.outcome = { ...this.outcome, state: 'Failed', problem }
    return true
  }

  /** Takes one look. Gives the reports that it has begun. */
  step(now: number): Promise<void>[] {
    if (this.#ending) return []
    const { applied } = this.outcome
    const look = this.#sight.look()
    const verdict = (this.#verdict = this.#tracker.judge(look, now))
    const done = verdict.state !== 'Progressing' && !verdict.problem
    this.#listedAt = look.listedAt
    if (look.complete || done) this.#wellAtFirst ??= done

    const confirmed = look.listedAt >= verdict.since
    if (verdict.problem && confirmed) {
      return [this.#end(verdict, verdict.problem, look.lost !== undefined)]
    }
    if (!confirmed && now > Math.max(this.#limits.endsAt, verdict.since) + LAST_LOOK) {
      const problem = {
        ...timeoutProblem(this.#limits.timeout),
        detail: 'The cluster has stopped answering.',
      }
      return [this.#end({ ...verdict, state: 'TimedOut', findings: [] }, problem, true)]
    }
    if (!done) this.#sight.widen(now, verdict.findings)
    // What is at rest is confirmed with all the others, unless there is no time left to wait for them.
    if (!done || now >= this.#limits.endsAt) this.confirm()

    const state = done ? verdict.state : 'Progressing'
    this.outcome = {
      applied,
      live: look.live,
      state,
      message: verdict.message,
      findings: verdict.findings,
    }
    if (verdict.problem) return []
    this.#narrator.progress(applied, this.outcome)
    return this.#narrator.warnings(applied, verdict)
  }

  async #end(verdict: Verdict, problem: Problem, blind: boolean): Promise<void> {
    const { applied } = this.outcome
    const { live, before } = applied
    this.#ending = true
    this.outcome = { ...this.outcome, state: 'Progressing' }

    const { missing, subject } =
      (verdict.state === 'Failed' ? verdict.findings[0] : undefined) ?? {}
    const namespace = subject?.metadata.namespace ?? ''
    if (missing && (await this.#narrator.briefly((api) => hasArrived(api, namespace, missing)))) {
      this.#tracker.pardon(missing)
      this.#ending = false
      return
    }
    const untouched =
      before?.metadata.uid === live.metadata.uid &&
      isDeepStrictEqual(payloadOf(before), payloadOf(live))
    const preexisting = untouched && !this.#wellAtFirst
    const unrelated = preexisting || blind
    const reported = await this.#narrator.failure(applied, verdict, problem, this.#sight, unrelated)
    this.outcome = { ...this.outcome, state: verdict.state, problem: reported, preexisting }
  }
}
