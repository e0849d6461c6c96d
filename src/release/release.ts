import type { Journal } from '../apply/journal.js'
import { releaseIdOf } from '../apply/stamps.js'
import { type Api, toObjectRef } from '../cluster/api.js'
import { toProblems } from '../cluster/problems.js'
import type { Reporter } from '../events/reporter.js'
import { hasLeftChanges, hasSucceeded, type RunResult } from '../events/result.js'
import type { Clock } from '../model/clock.js'
import {
  type KubeObject,
  type LiveObject,
  objectIdOf,
  type ObjectRef,
  objectRefOf,
} from '../model/object.js'
import type { Operation } from '../model/operation.js'
import { type Change, idsOf, isHook, type ResolvedObject } from '../plan/plan.js'
import { hooksOnlyAmong } from '../plan/hooks.js'
import { ProblemError } from '../model/problem.js'
import { type Random, randomHex } from '../model/random.js'
import type { Settings } from '../settings/settings.js'
import { revisionDigest } from './digest.js'
import { type HelmImport, saveHelmImport, withHelmImport } from './helm-import.js'
import {
  liveRevision,
  rollbackTarget,
  withAbandonedAfter,
  withAbandonedFlagsFrom,
  withMembers,
  withoutMembers,
} from './history.js'
import { saveLiveRevision } from './live-revision.js'
import type { ReleaseLock } from './lock.js'
import type { ReleaseRecord, Revision } from './record.js'
import { withMembersAfterRollback } from './rolled-back-members.js'
import { ReleaseStore } from './store.js'

export interface ReleaseContext {
  clock: Clock
  random: Random
  reporter: Reporter
  /** Aborts when the run is cancelled. */
  signal: AbortSignal
  lock?: Pick<ReleaseLock, 'wasAcquired' | 'acquire'>
  helmImport?: HelmImport
  operation?: Operation
}

interface ReleaseReadContext extends ReleaseContext {
  api: Api
  namespace: string
  settings: Pick<Settings, 'release'>
}

/** What a run deployed. */
export interface DeployedObjects {
  /** Everything that belongs to the release now, with its hooks. */
  members: readonly ResolvedObject[]
  /** The applied objects as they were last seen, for their UIDs. */
  live: readonly LiveObject[]
  commit?: string
  skippedInputs?: string[]
}

export interface StoredRevision extends Revision {
  objects: KubeObject[]
}

/** The plan was made without the lock, and another run has written since. Only the namespace is applied. */
export class OutdatedPlanError extends Error {
  override message = 'Planning again, because another run has deployed this release meanwhile'
}

/**
 * Keeps a release's record up to date during one run: `begin` before the first write, `finish`
 * with the result, and `removeMembers` after pruning. It still notices other writers, because
 * earlier versions of kube-rollout take no lock, and neither does a run that is not allowed to.
 */
export class Release {
  /** `namespace/name`, as in the releases stamp. */
  readonly id: string
  readonly store: ReleaseStore
  /** The record as this run first read it, with what a takeover adds to it. */
  readonly initialRecord: ReleaseRecord
  readonly #context: ReleaseContext
  readonly #runId: string
  /** In `mode: rollback`, the revision being deployed. */
  #target?: StoredRevision
  /** Of the revision that this run deploys. Set by `begin`, which every completed run has called. */
  #digest = ''
  /** The earlier run that had not finished, according to `unsettledBy`. */
  #previousRunId?: string
  /** The live revision, if this run deploys it again and it has lost a part. It never rejects. */
  #damagedRevision?: Promise<Revision | undefined>

  private constructor(context: ReleaseContext, id: string, store: ReleaseStore) {
    this.id = id
    this.store = store
    this.initialRecord = withHelmImport(store.record, context.helmImport)
    this.#previousRunId = this.initialRecord.unsettledBy
    this.#context = context
    this.#runId = randomHex(context.random, 12)
  }

  /** Reads the record and reports the live revision. Returns undefined if the run names no release. */
  static async read(context: ReleaseReadContext): Promise<Release | undefined> {
    const { api, namespace, settings } = context
    if (!settings.release) return undefined
    const store = new ReleaseStore(namespace, settings.release)
    await store.read(api)
    const release = new Release(context, releaseIdOf(namespace, settings.release), store)
    release.#reportLiveRevision()
    return release
  }

  /** For the modes whose inputs are invalid without `release`. */
  static async readRequired(context: ReleaseReadContext): Promise<Release> {
    const release = await Release.read(context)
    if (!release) throw new Error('This mode needs a release.')
    return release
  }

  /** Chooses and loads the revision that `mode: rollback` deploys. */
  async selectRollbackTarget(api: Api, requested?: number): Promise<StoredRevision> {
    const revision = rollbackTarget(this.initialRecord, requested)
    this.#target = { ...revision, objects: await this.store.loadRevision(api, revision) }
    return this.#target
  }

  /**
   * Records the objects before they are written, so that a later run can prune what a killed run created.
   * `written` are the same objects as their files have them, because planning removes null values.
   */
  async begin(
    api: Api,
    changes: readonly Change[],
    written: readonly ResolvedObject[],
  ): Promise<void> {
    await this.#acquireLockIfMissing(api)
    if (this.#context.helmImport) await saveHelmImport(api, this.store, this.#context.helmImport)
    const target = this.#target
    const members = releaseMembersAmong(changes).map(({ ref, before, action, manifest }) => ({
      ...toObjectRef(ref),
      input: manifest.input,
      uid: action === 'Recreated' ? undefined : before?.metadata.uid,
      isNew: before ? undefined : true,
    }))
    // Earlier versions recorded hooks as members, and would prune those that are not in a revision.
    const hooks = hooksOnlyAmong(written).map(({ ref }) => toObjectRef(ref))
    const live = liveRevision(this.initialRecord)
    const digest = target?.digest ?? revisionDigest(manifestObjectsOf(written))
    this.#digest = digest
    const isRedeploy = live?.digest === digest
    // The parts are checked during the rollout, to save time.
    if (isRedeploy && !target) {
      this.#damagedRevision = this.store
        .isDamaged(api, live)
        .then((isDamaged) => (isDamaged ? live : undefined))
    }
    // A different set of objects counts as an unfinished run even if it needs no write, because the
    // live revision then does not describe the release.
    const isUnfinished = !isRedeploy || changes.some(({ action }) => action !== 'Unchanged')

    await this.store.update(api, (record) => {
      // If the record has our id already, this is a retry of an update whose response was lost.
      if (record.unsettledBy !== this.#runId) this.#previousRunId = record.unsettledBy
      const updated = withMembers(
        withoutMembers(target ? withAbandonedAfter(record, target.number) : record, hooks),
        members,
      )
      return {
        ...updated,
        ...(isUnfinished && { unsettledBy: this.#runId }),
        ...(this.#context.operation === 'install' && { isInstalling: true }),
      }
    })
    this.#reportLiveRevision()
  }

  /**
   * Records the run's result. A success becomes the live revision, and a failure that left no
   * changes undoes `begin`. After any other failure, the record keeps this run as unfinished.
   */
  async finish(api: Api, result: RunResult, deployed: DeployedObjects): Promise<void> {
    const { reporter, signal } = this.#context
    const succeeded = hasSucceeded(result)
    try {
      if (succeeded) await this.#recordLiveRevision(api, deployed)
      else if (!hasLeftChanges(result)) await this.#undoBegin(api, result)
    } catch (error) {
      signal.throwIfAborted()
      const problems = toProblems(error).map(({ message, detail, ...problem }) => ({
        ...problem,
        message: succeeded
          ? 'the deploy is live, but the release record could not be updated'
          : 'the release record could not be updated after this run',
        detail: [message, detail].filter(Boolean).join(': '),
      }))
      if (succeeded) throw new ProblemError(problems)
      for (const problem of problems) reporter.warning(problem)
      return
    }
    this.#reportLiveRevision(succeeded)
  }

  /** Checks whether a run without the lock has written to the record since this run read it. */
  async hasOverlappingRun(api: Api): Promise<boolean> {
    await this.store.read(api)
    return this.store.hasOtherWriter
  }

  /** Removes members from the record. A failure is only a warning, because the next prune repeats this. */
  async removeMembers(api: Api, members: readonly ObjectRef[]): Promise<void> {
    const { store } = this
    // Another writer may be creating these objects again, so they then stay recorded.
    await store
      .update(api, (record) => (store.hasOtherWriter ? record : withoutMembers(record, members)))
      .catch((error: unknown) => this.#warnOf(error))
  }

  /** Updates the members after an automatic rollback. A failure is only a warning. */
  async recordRollback(api: Api, journal: Journal): Promise<void> {
    const { store, initialRecord } = this
    await store
      .update(api, (record) =>
        store.hasOtherWriter ? record : withMembersAfterRollback(record, initialRecord, journal),
      )
      .catch((error: unknown) => this.#warnOf(error))
  }

  /** A first deploy can take the lock only after it has planned, and has created the namespace. */
  async #acquireLockIfMissing(api: Api): Promise<void> {
    const { lock } = this.#context
    if (!lock || lock.wasAcquired || !(await lock.acquire(api.signal))) return
    // Every run creates the record before it applies an object, so without one the plan is current.
    await this.store.read(api)
    if (this.store.exists) throw new OutdatedPlanError()
  }

  /** While a run is unfinished, the cluster matches no revision, unless this run has just completed one. */
  #reportLiveRevision(hasJustCompleted = false): void {
    const { live, unsettledBy } = this.store.record
    this.#context.reporter.emit({
      type: 'revision',
      revision: hasJustCompleted || !unsettledBy ? live : undefined,
    })
  }

  /** A rollback to the live revision has also undone the earlier runs that did not complete. */
  async #undoBegin(api: Api, { rollback }: RunResult): Promise<void> {
    const isBackAtRevision = rollback?.revision !== undefined
    const undoneRunIds = isBackAtRevision ? [this.#runId, this.#previousRunId] : [this.#runId]
    await this.store.update(api, (record) =>
      undoneRunIds.includes(record.unsettledBy)
        ? {
            ...withAbandonedFlagsFrom(record, this.initialRecord),
            unsettledBy: isBackAtRevision ? undefined : this.#previousRunId,
          }
        : record,
    )
  }

  async #recordLiveRevision(api: Api, deployed: DeployedObjects): Promise<void> {
    const { reporter, signal } = this.#context
    const memberIds = new Set(idsOf(releaseMembersAmong(deployed.members)))
    const damaged = await this.#damagedRevision
    const possiblyUnused = await saveLiveRevision({ ...this.#context, api }, this.store, {
      objects: this.#target?.objects ?? manifestObjectsOf(deployed.members),
      members: deployed.live
        .map((live) => ({ ...objectRefOf(live), uid: live.metadata.uid }))
        .filter((member) => memberIds.has(objectIdOf(member))),
      digest: this.#digest,
      commit: deployed.commit,
      skippedInputs: deployed.skippedInputs,
      target: this.#target,
      damaged,
      settledRunIds: [this.#runId, this.initialRecord.unsettledBy],
    })

    if (damaged) {
      reporter.notice(
        `Revision ${damaged.number} was stored again, because one of its Secrets had been deleted or changed.`,
      )
    }
    if (this.store.hasOtherWriter) {
      reporter.warning({
        message:
          'another run of this release wrote at the same time, so objects from both runs may be live',
        detail:
          'One of the two did not hold the lock: it is an earlier version of kube-rollout, or it may not write the lock.',
        next: 'deploy again, and put the jobs that deploy this release in one `concurrency` group.',
      })
    }
    if (possiblyUnused.length === 0) return
    await this.store.deleteUnusedParts(api, possiblyUnused).catch((error: unknown) => {
      signal.throwIfAborted()
      this.#warnOf(error)
    })
  }

  #warnOf(error: unknown): void {
    for (const problem of toProblems(error)) this.#context.reporter.warning(problem)
  }
}

function releaseMembersAmong<T extends ResolvedObject>(objects: readonly T[]): T[] {
  return objects.filter((object) => !object.addedForCreateNamespace && !isHook(object))
}

export function manifestObjectsOf(objects: readonly ResolvedObject[]): KubeObject[] {
  return objects.flatMap((each) => (each.addedForCreateNamespace ? [] : each.manifest.object))
}
