import { randomBytes } from 'node:crypto'
import { toObjectRef } from '../../cluster/api.js'
import { problemsOf } from '../../cluster/problems.js'
import { objectIdOf, type KubeObject } from '../../model/object.js'
import { ProblemError } from '../../model/problem.js'
import type { RolloutStatus } from '../../watch/follower.js'
import type { ResolvedObject } from '../members.js'
import type { Ending } from '../modes/carry-out.js'
import type { Change } from '../plan/change.js'
import { inSession, type Session } from '../session.js'
import { digestOf } from './digest.js'
import { liveRevision, nextNumber, rollbackTarget } from './history.js'
import { withAbandonedAfter, withAbandonedAsIn, withLive, withMembers } from './history.js'
import type { ReleaseRecord, Revision } from './record.js'
import { Store } from './store.js'

const TIME_TO_RECORD = 120_000

/** One run's dealings with the record of its release. */
export class Release {
  readonly store: Store
  /** The record as this run found it. */
  readonly found: ReleaseRecord
  /** Another run of the release has written since this one read the record. */
  contested = false
  readonly #session: Session
  readonly #run = randomBytes(6).toString('hex')
  /** The revision that a rollback goes to. */
  #target?: Revision & { objects: KubeObject[] }
  /** Who had left the release unsettled before this run. */
  #predecessor?: string
  #began = false

  private constructor(session: Session, store: Store) {
    this.#session = session
    this.store = store
    this.found = store.record
    this.#predecessor = store.record.unsettledBy
  }

  static async read(session: Session): Promise<Release | undefined> {
    const { settings, namespace, api } = session
    if (!settings.release) return undefined
    const store = new Store(api, namespace, settings.release)
    await store.read()
    const release = new Release(session, store)
    release.logLive()
    return release
  }

  /** Picks the revision to go back to. */
  async goBackTo(asked?: number): Promise<{ objects: KubeObject[]; commit?: string }> {
    const revision = rollbackTarget(this.found, asked)
    const { number, time, commit } = revision
    this.#session.reporter.info(
      `Going back to revision ${number}, of ${time}${commit ? ` and commit ${commit}` : ''}`,
    )
    this.#target = { ...revision, objects: await this.store.loadObjects(revision) }
    return this.#target
  }

  /** Before the first write, so that a killed run loses track of nothing that it created. */
  async begin(changes: readonly Change[]): Promise<void> {
    const { found } = this
    const target = this.#target
    const members = recorded(changes).map(({ ref: address, before, action }) => ({
      ...toObjectRef(address),
      uid: action === 'Recreated' ? undefined : before?.metadata.uid,
    }))
    // Another set counts even if it needs no write, lest a run of the live one prune from it.
    this.#began =
      changes.some(({ action }) => action !== 'Unchanged') ||
      (target?.digest ?? digestOf(objectsOf(changes))) !== liveRevision(found)?.digest

    await this.store.update((record) => {
      if (record.unsettledBy !== this.#run) {
        this.contested ||= record.unsettledBy !== found.unsettledBy || record.live !== found.live
        this.#predecessor = record.unsettledBy
      }
      const next = withMembers(target ? withAbandonedAfter(record, target.number) : record, members)
      return this.#began ? { ...next, unsettledBy: this.#run } : next
    })
    this.logLive()
  }

  async end(
    ending: Ending,
    held: readonly ResolvedObject[],
    outcomes: readonly RolloutStatus[],
  ): Promise<void> {
    const { reporter, signal, clock, settings } = this.#session
    // With time of its own: a deploy that timed out and was rolled back has that to record.
    const endsAt = clock.now() + Math.min(settings.timeout, TIME_TO_RECORD)
    try {
      await inSession(this.#session, endsAt, async ({ api }) => {
        this.store.api = api
        if (ending === 'completed') await this.#complete(held, outcomes)
        if (ending === 'as it was') await this.#withdraw()
      })
      this.logLive(ending === 'completed' || !this.store.record.unsettledBy)
    } catch (error) {
      signal.throwIfAborted()
      const problems = problemsOf(error).map(({ message, detail, ...problem }) => ({
        ...problem,
        message: `the ${ending === 'completed' ? 'deploy is live, but' : 'end of this run'} is not recorded`,
        detail: [message, detail].filter(Boolean).join(': '),
      }))
      if (ending === 'completed') throw new ProblemError(problems)
      for (const problem of problems) reporter.warning(problem)
    } finally {
      this.store.api = this.#session.api
    }
  }

  /** While a run has the release unsettled, what is live is no revision. */
  logLive(settled = !this.store.record.unsettledBy): void {
    const revision = settled ? this.store.record.live : undefined
    const message = revision ? `Revision ${revision} is live` : 'No revision is live'
    this.#session.reporter.debug(message, { type: 'revision', revision })
  }

  async #withdraw(): Promise<void> {
    await this.store.update((record) =>
      record.unsettledBy === this.#run
        ? { ...withAbandonedAsIn(record, this.found), unsettledBy: this.#predecessor }
        : record,
    )
  }

  async #complete(
    held: readonly ResolvedObject[],
    outcomes: readonly RolloutStatus[],
  ): Promise<void> {
    const { reporter } = this.#session
    const objects = this.#target?.objects ?? objectsOf(held)
    const digest = this.#target?.digest ?? digestOf(objects)
    const ours = new Set(recorded(held).map(({ ref: address }) => objectIdOf(toObjectRef(address))))
    const members = outcomes
      .map(({ applied, live }) => ({ ...toObjectRef(applied.ref), uid: live.metadata.uid }))
      .filter((member) => ours.has(objectIdOf(member)))
    const expected = this.#began ? this.#run : this.#predecessor

    const saved: Revision[] = []
    const earlier: Revision[] = []
    await this.store.update(async (record) => {
      // A write whose answer was lost.
      if (record.revisions.some(({ id }) => id === saved.at(-1)?.id)) return record
      earlier.push(...record.revisions)
      const known = this.#revisionIn(record, digest)
      const revision = known ?? (await this.#save(nextNumber(record), objects, digest))
      if (!known) saved.push(revision)

      const done = revision.number === record.live && !record.unsettledBy
      const overtaken = record.unsettledBy !== expected && !done
      this.contested ||= overtaken
      const unsettledBy = overtaken ? record.unsettledBy : undefined
      return { ...withLive(withMembers(record, members), revision), unsettledBy }
    })
    if (this.contested) {
      reporter.warning({
        message: 'another run of this release wrote at the same time, so a mix may be live',
        next: 'deploy again, and give the jobs that deploy it one `concurrency` group.',
      })
    }
    if (saved.length === 0) return
    await this.store.sweep([...earlier, ...saved]).catch((error: unknown) => {
      this.#session.signal.throwIfAborted()
      for (const problem of problemsOf(error)) reporter.warning(problem)
    })
  }

  /** The revision that this run has deployed, if the record has it. */
  #revisionIn(record: ReleaseRecord, digest: string): Revision | undefined {
    const live = liveRevision(record)
    const target = record.revisions.find(({ id }) => id === this.#target?.id)
    return target ?? (live?.digest === digest ? live : undefined)
  }

  async #save(number: number, objects: KubeObject[], digest: string): Promise<Revision> {
    const { clock, provenance } = this.#session
    const parts = await this.store.saveObjects(number, objects)
    const { commit } = this.#target ?? provenance
    return { number, ...parts, digest, time: clock.date().toISOString(), commit }
  }
}

function recorded<T extends ResolvedObject>(members: readonly T[]): T[] {
  return members.filter(({ implied }) => !implied)
}

function objectsOf(members: readonly ResolvedObject[]): KubeObject[] {
  return recorded(members).map(({ manifest }) => manifest.object)
}
