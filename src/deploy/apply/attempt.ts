import pLimit from 'p-limit'
import { toObjectRef } from '../../cluster/api.js'
import { ApiError } from '../../cluster/api-error.js'
import { samePayload } from '../../ownership/managers.js'
import { problemsOf } from '../../cluster/problems.js'
import { objectIdOf, type LiveObject } from '../../model/object.js'
import type { Action } from '../../model/outcome.js'
import type { RolloutWatcher } from '../../watch/rollout-watcher.js'
import { registerSecret } from '../../redact/register-secret.js'
import { sameContent } from '../content.js'
import { logProblems } from '../failure.js'
import { about, isKind, type ResolvedObject } from '../members.js'
import { stepsOf } from '../order.js'
import type { Change } from '../plan/change.js'
import type { Planner } from '../plan/plan.js'
import { rejection } from '../plan/rejection.js'
import { rollbackIsDue, type Trouble, type Written } from '../rollback/decision.js'
import type { Session } from '../session.js'
import { passGate } from './gate.js'
import { aftermathOf, hasLanded, wasRefused } from './landing.js'
import { hasMovedOn, write } from './write.js'

const WRITES_AT_ONCE = 32

/** Applies a plan step by step, watches it, and keeps track of all that it has written. */
export class Attempt {
  readonly written: Written[] = []
  /** Why it stopped applying, where that is no rollout's fault. */
  readonly troubles: Trouble[] = []
  readonly rollout: RolloutWatcher
  readonly #session: Session
  readonly #planner: Planner
  readonly #pending: Map<ResolvedObject['ref'], Change>
  /** It has waited for a stage, so the snapshot may be old. */
  #late = false

  constructor(
    session: Session,
    planner: Planner,
    rollout: RolloutWatcher,
    changes: readonly Change[],
  ) {
    this.rollout = rollout
    this.#session = session
    this.#planner = planner
    this.#pending = new Map(changes.map((change) => [change.ref, change]))
  }

  get rollbackIsDue(): boolean {
    return rollbackIsDue(this.#session.settings, [...this.rollout.outcomes, ...this.troubles])
  }

  /** Some of the plan was never applied. */
  get stoppedShort(): boolean {
    return this.#pending.size > 0
  }

  /** Ends once every rollout has a verdict, or as soon as `enough` says so. */
  async run(enough: () => boolean): Promise<void> {
    const { reporter } = this.#session
    const steps = stepsOf([...this.#pending.values()])
    for (const [index, step] of steps.entries()) {
      if (!(await passGate(this.#session, this.rollout, { step, steps }, enough))) break
      if (step.stage !== (steps[index - 1] ?? step).stage) {
        this.#late = true
        reporter.section(`Applying stage ${step.stage}`)
      }
      if (!(await this.apply(step.members))) break
    }
    this.#skipTheRest()
    if (!enough()) await this.rollout.waitFor(() => true, enough)
  }

  /** Applies these at the same time. False if the deploy cannot go on. */
  async apply(members: readonly ResolvedObject[]): Promise<boolean> {
    const { reporter, signal, api } = this.#session
    if (this.troubles.length > 0) return false
    try {
      await this.#judgeDeferred(members)
      const changes = members.flatMap(({ ref: address }) => this.#pending.get(address) ?? [])
      await this.rollout.open(changes, api.signal)
      await pLimit(WRITES_AT_ONCE).map(changes, (change) => this.#applyOne(change))
      if (this.troubles.length === 0) api.signal.throwIfAborted()
    } catch (error) {
      this.troubles.push(
        ...problemsOf(error).map((problem) => ({ problem, unobserved: isRead(error) })),
      )
    }
    const problems = this.troubles.flatMap(({ problem }) => problem ?? [])
    logProblems(
      reporter,
      problems.filter(({ reason }) => reason !== 'Cancelled'),
    )
    signal.throwIfAborted()
    return problems.length === 0
  }

  #skipTheRest(): void {
    const blamed = new Set(
      this.troubles.flatMap(({ problem }) => (problem?.object ? objectIdOf(problem.object) : [])),
    )
    for (const change of this.#pending.values()) {
      if (blamed.has(objectIdOf(toObjectRef(change.ref)))) continue
      const message = 'not applied, as an earlier step did not succeed'
      this.#session.reporter.info(
        { ...about(change), message },
        { type: 'state', state: 'Skipped' },
      )
    }
  }

  /** Dry-runs what could not be judged at first, as soon as what it needed is there. */
  async #judgeDeferred(next: readonly ResolvedObject[]): Promise<void> {
    const pending = [...this.#pending.values()]
    const isNext = ({ ref: address }: ResolvedObject): boolean =>
      next.some((each) => each.ref === address)
    const isPending = ({ ref: address }: ResolvedObject): boolean => this.#pending.has(address)
    const due = pending.filter(
      (each) => each.awaits && (isNext(each) || !each.awaits.some(isPending)),
    )
    for (const change of await this.#planner.judgeAgain(due, pending)) {
      this.#pending.set(change.ref, change)
    }
  }

  async #applyOne(change: Change, guarded = this.#late): Promise<void> {
    const session = this.#session
    if (session.api.signal.aborted) return
    this.#pending.delete(change.ref)
    try {
      const onWarning = this.#planner.onWarning(change)
      const untouched = change.write ? undefined : change.before
      const live = untouched ?? (await write(session, change, { onWarning, guarded }))
      this.rollout.add({ ...this.#record(change, live), live })
    } catch (error) {
      await (guarded && hasMovedOn(error)
        ? this.#catchUp(change, error)
        : this.#fail(change, error))
    }
  }

  /** A rollback has to put back what our write replaces, which is no longer the snapshot. */
  async #catchUp(change: Change, stale: ApiError): Promise<void> {
    const { api, reporter } = this.#session
    let live: LiveObject | undefined
    try {
      live = await api.get(change.ref)
    } catch (error) {
      return this.#fail(change, error)
    }
    registerSecret(reporter.redactor, live)
    // The newer version may be that of our own first try.
    const before = stale.attempts > 1 && hasLanded(change, live) ? change.before : live
    return this.#applyOne({ ...change, before, action: live ? change.action : 'Created' }, false)
  }

  #record(planned: Change, live: LiveObject): Change {
    const { reporter } = this.#session
    const action = actionOf(planned, live)
    const change = { ...planned, action }
    if (action !== 'Unchanged') this.written.push({ change, applied: live })
    const rerun =
      action === 'Unchanged' && isKind(change, 'Job.batch')
        ? ': it was started by an earlier deploy, and does not run again'
        : ''
    reporter.info(
      { ...about(change), message: action.toLowerCase() + rerun },
      { type: 'action', action },
    )
    // The run may end before its first look.
    reporter.debug(
      { ...about(change), message: 'applied' },
      { type: 'state', state: 'Progressing' },
    )
    return change
  }

  async #fail(change: Change, error: unknown): Promise<void> {
    this.troubles.push({
      problem: rejection(error, change, this.#session),
      unobserved: isRead(error),
    })
    const { action, before } = change
    if (action === 'Unchanged' || (action !== 'Recreated' && wasRefused(error))) return

    // A write that got no answer may have landed all the same.
    const found = await aftermathOf(this.#session, change)
    const live = found?.live
    if (live && hasLanded(change, live)) {
      this.#record(change, live)
      return
    }
    const stands = live?.metadata.uid === before?.metadata.uid && !live?.metadata.deletionTimestamp
    if (found && (action !== 'Recreated' || stands)) return
    this.written.push({ change })
    const message = found
      ? 'it was deleted, and not made anew'
      : 'its write got no answer, and may have landed'
    this.#session.reporter.warning({ ...about(change), message }, { type: 'action', action })
  }
}

/** What a write did. The plan can be out, as a dry run cannot include an adoption. */
function actionOf({ action, before }: Change, live: LiveObject): Action {
  if (!before || before === live) return action
  if (action === 'Configured' && sameContent(before, live)) return 'Unchanged'
  return action === 'Unchanged' && !samePayload(before, live) ? 'Configured' : action
}

/** Failing to see the cluster says nothing about the deploy. */
function isRead(error: unknown): boolean {
  return error instanceof ApiError && error.isRead
}
