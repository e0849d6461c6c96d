import { toObjectRef } from '../../cluster/api.js'
import { isCustomResource, isWorkload, isRollingWorkload } from '../../model/kinds.js'
import type { LiveObject } from '../../model/object.js'
import type { RollbackResult } from '../../model/outcome.js'
import type { Note } from '../../model/problem.js'
import type { Fact } from '../../report/log.js'
import type { RolloutStatus } from '../../watch/follower.js'
import { superseded } from '../../watch/interference.js'
import type { AppliedObject } from '../../watch/applied-object.js'
import { about } from '../members.js'
import { stepsOf } from '../order.js'
import type { Change } from '../plan/change.js'
import { rejection } from '../plan/rejection.js'
import { inSession, type Session } from '../session.js'
import { isRestorable, type Written } from './decision.js'
import { failureOf, type Setback, successOf } from './ending.js'
import { previousOf } from './previous.js'
import { recovering, wasWell, watchRecovery } from './recovery.js'
import { changerOf, restore } from './restore.js'

/** Puts back what a failed deploy has changed, and watches it recover, with a time budget of its own. */
export function rollBack(
  deploy: Session,
  written: readonly Written[],
  outcomes: readonly RolloutStatus[],
): Promise<RollbackResult> {
  return inSession(deploy, deploy.clock.now() + deploy.settings.timeout, (session) =>
    new Rollback(session, written.filter(isRestorable), outcomes).run(),
  )
}

class Rollback {
  readonly #session: Session
  readonly #written: readonly Written[]
  readonly #outcomes: readonly RolloutStatus[]
  readonly #start: number
  readonly #restored: AppliedObject[] = []
  readonly #setbacks: Setback[] = []

  constructor(session: Session, written: readonly Written[], outcomes: readonly RolloutStatus[]) {
    this.#session = session
    this.#written = written
    this.#outcomes = outcomes
    this.#start = session.clock.now()
  }

  async run(): Promise<RollbackResult> {
    const { reporter, signal } = this.#session
    reporter.section('Rolling back')
    this.#noteProgress()
    const current = await this.#readAll()
    signal.throwIfAborted()
    const newer = this.#written.flatMap((each) => {
      const changer = current.has(each) && changerOf(each, current.get(each))
      return changer ? { ...about(each.change), ...superseded(changer) } : []
    })
    if (newer[0]) return this.#giveWay(newer[0])

    // With part of the set out of sight, restoring the rest could leave old code with new config.
    if (this.#setbacks.length === 0) await this.#restoreAll(current)
    signal.throwIfAborted()
    const overtaken = this.#setbacks.find(({ problem }) => problem.reason === 'Superseded')
    if (overtaken && this.#restored.length === 0) return this.#giveWay(overtaken.problem)

    const recovered = await watchRecovery(this.#session, [...this.#restored, ...this.#bystanders()])
    return this.#conclude(recovered)
  }

  async #readAll(): Promise<Map<Written, LiveObject | undefined>> {
    const current = new Map<Written, LiveObject | undefined>()
    await Promise.all(
      this.#written.map((each) =>
        this.#session.api.get(each.change.ref).then(
          (live) => current.set(each, live),
          (error: unknown) => this.#setBack(each.change, error),
        ),
      ),
    )
    return current
  }

  async #restoreAll(current: Map<Written, LiveObject | undefined>): Promise<void> {
    // Without its stages, the deploy's own order puts config before workloads.
    const unstaged = this.#written.map((written) => {
      const { ref: address, manifest } = written.change
      return {
        written,
        address,
        manifest: { ...manifest, directives: { ...manifest.directives, stage: 0 } },
      }
    })
    for (const { members } of stepsOf(unstaged)) {
      if (this.#setbacks.some(({ problem }) => problem.reason === 'Superseded')) return
      await Promise.all(members.map(({ written }) => this.#restore(written, current.get(written))))
      this.#noteProgress()
      this.#session.signal.throwIfAborted()
    }
  }

  async #restore(written: Written, failed?: LiveObject): Promise<void> {
    const { reporter, settings } = this.#session
    const { change } = written
    try {
      const live = await restore(this.#session, written, failed)
      this.#restored.push(recovering(change, previousOf(settings, written, failed), live, failed))
    } catch (error) {
      this.#setBack(change, error)
      return
    }
    reporter.info({ ...about(change), message: 'restored' }, { type: 'action', action: 'Restored' })
    if (wasWell(change)) return
    reporter.warning({
      ...about(change),
      message: 'the version that was put back was not healthy either',
    })
  }

  /** What the report is to say, should the run end here. */
  #noteProgress(): void {
    this.#session.reporter.debug('The rollback was interrupted.', this.#fact('Failed'))
  }

  /** Workloads that this run left alone, and that its config may have broken all the same. */
  #bystanders(): AppliedObject[] {
    if (this.#restored.length === 0) return []
    return this.#outcomes.flatMap(({ applied, live, preexisting: predates }) => {
      const { before } = applied
      const touched = this.#written.some(({ change }) => change.ref === applied.ref)
      const same =
        before?.metadata.uid === live.metadata.uid &&
        before.metadata.generation === live.metadata.generation
      return isRollingWorkload(live) && same && !touched && !predates && wasWell(applied)
        ? { ...applied, live, before: live }
        : []
    })
  }

  #conclude(recovered: readonly RolloutStatus[]): RollbackResult {
    const { reporter } = this.#session
    for (const { applied, state, message, problem } of recovered) {
      const failedBefore = this.#outcomes.some(
        (each) => each.applied.ref === applied.ref && each.problem,
      )
      if (failedBefore) continue
      const note = { ...about(applied), message: problem?.message ?? message }
      reporter.debug(note, { type: 'state', state })
    }
    const all = this.#written.map(({ change }) => change)
    if (this.#restored.length === all.length && recovered.every(({ problem }) => !problem)) {
      const serving = recovered.filter(({ live }) => isWorkload(live) || isCustomResource(live))
      reporter.info(successOf(serving), this.#fact('Succeeded'))
      return 'Succeeded'
    }
    reporter.error(
      failureOf(all, this.#setbacks, recovered, this.#session.settings),
      this.#fact('Failed'),
    )
    return 'Failed'
  }

  #giveWay(cause: Note): RollbackResult {
    const message = `nothing is rolled back, as ${cause.message}`
    this.#session.reporter.warning({ ...cause, message }, this.#fact('None'))
    return 'None'
  }

  #setBack(change: Change, error: unknown): void {
    this.#setbacks.push({ change, problem: rejection(error, change, this.#session) })
  }

  #fact(result: RollbackResult): Fact {
    const seconds = Math.round(this.#session.clock.now() - this.#start) / 1000
    return {
      type: 'rollback',
      result,
      seconds,
      restored: this.#restored.map(({ ref: address }) => toObjectRef(address)),
    }
  }
}
