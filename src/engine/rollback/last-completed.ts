// Plans a rollback to the last Completed revision, for when the snapshot is not worth going back to.
import { ownedPvcReader } from '../../apply/owned-pvcs.js'
import { dataLostBy, isExcludedFromRollback } from '../../apply/protection.js'
import { toProblems } from '../../cluster/problems.js'
import type { RunEvent } from '../../events/event.js'
import { Reporter } from '../../events/reporter.js'
import { manifestOf } from '../../manifests/directives.js'
import { describeObject, type ObjectId } from '../../model/object.js'
import { messageWithDetail, type Note, ProblemError } from '../../model/problem.js'
import { formatList } from '../../model/text.js'
import {
  type Change,
  displayName,
  type ExistingObject,
  idsOf,
  type ObjectSnapshot,
  type ResolvedObject,
} from '../../plan/plan.js'
import { createPlan } from '../../planner/create-plan.js'
import { prepareDesiredObjects } from '../../planner/desired.js'
import { resolveObjects } from '../../planner/resolve.js'
import { takeSnapshot } from '../../planner/snapshot.js'
import { liveRevision } from '../../release/history.js'
import type { Revision } from '../../release/record.js'
import type { Release } from '../../release/release.js'
import { strayRestrictionsAmong } from '../../rollback/created.js'
import { wasDeleted, wasRevisionLive, wasUnhealthy } from '../../rollback/last-completed.js'
import type { RollbackContext } from './context.js'
import { withDataKept } from './stored-objects.js'

export interface RevisionPlan extends Pick<Revision, 'number' | 'commit'> {
  /** A dry run of each of its objects, except those that are excluded from rollbacks. */
  changes: Change[]
  /** What was wrong with the version that was live before the run, to follow "and". */
  reason: string
  /** To report if the rollback goes ahead. */
  deferredEvents: RunEvent[]
}

type Snapshots = ReadonlyMap<ObjectId, ObjectSnapshot>

/** What was live before the failed run. */
interface PreviousState {
  snapshots: Snapshots
  addedSince: readonly ExistingObject[]
  /** Unhealthy in a way that their status does not show. */
  brokenIds: readonly ObjectId[]
}

/**
 * Returns undefined if the rollback is to restore `snapshots`, the state before the failed run.
 * `addedSince` are the members that runs which did not complete have created since the revision.
 * `failingIds` are workloads whose pods failed a check, and are the same pods as before the run.
 */
export async function planLastCompleted(
  context: RollbackContext,
  release: Release,
  snapshots: Snapshots,
  addedSince: readonly ExistingObject[],
  failingIds: readonly ObjectId[],
): Promise<RevisionPlan | undefined> {
  const revision = liveRevision(release.initialRecord)
  // With `prune`, going back to the snapshot would delete such a workload again, and leave nothing running.
  const deleted = [...snapshots.values()].filter(
    (snapshot) => context.settings.prune && wasDeleted(snapshot, release.initialRecord.members),
  )
  const isKnownUnhealthy =
    deleted.length + failingIds.length > 0 || [...snapshots.values()].some(wasUnhealthy)
  // An unfinished run may have broken an object that this run did not reach.
  if (!revision || !(isKnownUnhealthy || release.initialRecord.unsettledBy)) return undefined
  try {
    return await planRevision(context, release, revision, {
      snapshots,
      addedSince,
      brokenIds: [...idsOf(deleted), ...failingIds],
    })
  } catch (error) {
    context.signal.throwIfAborted()
    const note = {
      message: `revision ${revision.number} cannot be restored, so only this run's changes can be rolled back`,
      detail: toProblems(error).map(describeProblem).join('\n'),
    }
    context.reporter.emit({ type: isKnownUnhealthy ? 'warning' : 'debug', note })
    return undefined
  }
}

async function planRevision(
  run: RollbackContext,
  release: Release,
  revision: Revision,
  { snapshots, addedSince, brokenIds }: PreviousState,
): Promise<RevisionPlan | undefined> {
  // Planning must not change what the report says about the failed run's objects.
  const deferredEvents: RunEvent[] = []
  const reporter = new Reporter(run.reporter.redactor, (event) => {
    if (event.type === 'warning') deferredEvents.push({ type: 'warning', note: event.note })
    if (event.type === 'left-in-place') deferredEvents.push(event)
  })
  const settings = { ...run.settings, mode: 'rollback', createNamespace: false } as const
  const context = { ...run, reporter, settings }

  const manifests = (await release.store.loadObjects(run.api, revision)).map(manifestOf)
  const stored = await resolveObjects(context, manifests)
  const current = await takeSnapshot(context, stored)
  const added = addedSince.map((object) => ({ ...object, before: object.live, rules: {} }))
  const unhealthy = [...current, ...added]
    .map((object) => snapshots.get(object.id) ?? object)
    .filter((snapshot) => wasUnhealthy(snapshot) || brokenIds.includes(snapshot.id))
  const restrictions = run.settings.prune ? strayRestrictionsAmong(addedSince) : []
  if (unhealthy.length + restrictions.length === 0) return undefined

  const objects = current
    .filter((snapshot) => !isExcludedFromRollback(snapshot))
    .map((snapshot) => withRecreationIfAllowed(withDataKept(reporter, snapshot), snapshot))
  const plan = await createPlan(context, await prepareDesiredObjects(context, objects))
  const changes = Object.values(plan.changes)
  const wasLive = wasRevisionLive(changes, snapshots)
  if (wasLive && !release.initialRecord.unsettledBy) return undefined
  // A healthy version that differs from the revision is restored, and may need its restrictions.
  if (!wasLive && unhealthy.length === 0) return undefined
  const readOwnedPvcs = ownedPvcReader(run.api)
  await Promise.all(changes.map((change) => assertKeepsData(change, readOwnedPvcs)))
  const { number, commit } = revision
  const reason =
    unhealthy.length > 0
      ? `was unhealthy: ${formatList(unhealthy.map(displayName))}`
      : `added objects that may block it: ${formatList(restrictions.map(displayName))}`
  return { number, commit, changes, reason, deferredEvents }
}

/** A rollback recreates an object only if it has to, and if the revision or the live version allows it. */
function withRecreationIfAllowed(
  { manifest, ...object }: ResolvedObject,
  { before }: ObjectSnapshot,
): ResolvedObject {
  const isAllowed =
    manifest.directives.recreate ?? (before && manifestOf(before).directives.recreate)
  const recreate = isAllowed && 'on-immutable'
  return { ...object, manifest: { ...manifest, directives: { ...manifest.directives, recreate } } }
}

/** `kube-rollout/prune: "true"` allows a deploy to delete data, but not an automatic rollback. */
async function assertKeepsData(
  change: Change,
  readOwnedPvcs: ReturnType<typeof ownedPvcReader>,
): Promise<void> {
  const { action, before: live, keepsPods } = change
  if (action !== 'Recreated' || !live) return
  const propagation = keepsPods ? 'Orphan' : undefined
  const data = dataLostBy({ live, propagation, ownedPvcs: await readOwnedPvcs(live) })
  if (!data) return
  throw new ProblemError({
    reason: 'ImmutableField',
    message: `recreating ${displayName(change)} would delete ${data}`,
  })
}

function describeProblem(problem: Note): string {
  return (problem.object ? `${describeObject(problem.object)}: ` : '') + messageWithDetail(problem)
}
