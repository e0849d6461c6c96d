// Decides what to do with each recorded member that is no longer in the manifests. It writes nothing.
import { helmReleaseOf } from '../apply/helm-ownership.js'
import { ownedPvcReader } from '../apply/owned-pvcs.js'
import { findPruneProtection, isExcludedFromRollback } from '../apply/protection.js'
import { stampedReleasesOf } from '../apply/stamps.js'
import { type Api, toObjectRef } from '../cluster/api.js'
import type { Discovery } from '../cluster/discovery.js'
import type { Reporter } from '../events/reporter.js'
import { manifestOf } from '../manifests/directives.js'
import { type KubeObject, type ObjectId, objectIdOf, type ObjectRef } from '../model/object.js'
import {
  type ExistingObject,
  idsOf,
  isHook,
  isKind,
  resolvedObject,
  type ResolvedObject,
} from '../plan/plan.js'
import { registerSecret } from '../redact/register-secret.js'
import type { Settings } from '../settings/settings.js'
import {
  describeHolder,
  findHolder,
  type MembersByRelease,
  readOtherReleases,
} from './other-releases.js'
import { findNeededObjects, type KeptObject } from './prune-protection.js'
import { readRunningWork, type RunningWork } from './prune-running-work.js'
import { findSkippedInputWarning } from './prune-skipped-inputs.js'
import type { RecordedMember } from './record.js'
import type { Release } from './release.js'

export interface PrunePlan {
  toDelete: ExistingObject[]
  toKeep: KeptObject[]
  /** Members to remove from the record without deleting them: they are gone, or are someone else's. */
  toRemoveFromRecord: ObjectRef[]
}

export interface DeletionRequest {
  /** The members to delete, unless something protects them. */
  removed: readonly RecordedMember[]
  /** The objects that stay. What they need is kept. */
  remaining: readonly ResolvedObject[]
  /** Also keeps the objects that are excluded from rollbacks. */
  isRollback: boolean
}

/** Everything that the decision depends on. */
export interface PruneInput extends Omit<DeletionRequest, 'removed'> {
  /** `object` is missing if the member is not in the cluster. */
  removed: { member: RecordedMember; object?: ExistingObject }[]
  /** The other releases that have applied those objects. */
  otherReleases: MembersByRelease
  releaseId: string
  /** An earlier run did not complete, and may still be running. */
  hasUnfinishedRun: boolean
  ownedPvcs?: Map<ObjectId, KubeObject[]>
  runningWork?: RunningWork[]
}

export interface PruneContext {
  api: Api
  discovery: Discovery
  reporter: Reporter
  settings: Pick<Settings, 'mode' | 'revision'>
  skippedInputs?: readonly string[]
}

/** Decides which of the removed members to delete, and reports a notice for each that is kept. */
export async function planPruning(
  context: PruneContext,
  release: Release,
  members: readonly ResolvedObject[],
): Promise<PrunePlan> {
  const { reporter, settings, skippedInputs = [] } = context
  const removed = removedMembersOf(release, members)
  const isRollback = settings.mode === 'rollback' || settings.revision !== undefined
  const plan = await planDeletions(context, release, { removed, remaining: members, isRollback })

  const warning = findSkippedInputWarning({
    skippedInputs,
    recorded: release.initialRecord.members,
    remaining: members,
    toDelete: plan.toDelete,
  })
  if (warning && removed.length > 0) {
    reporter.warning(warning)
    return { toDelete: [], toKeep: [], toRemoveFromRecord: [] }
  }
  for (const { object, reason } of plan.toKeep) {
    reporter.notice({ object: toObjectRef(object.ref), message: `not pruned: ${reason}` })
  }
  return plan
}

/** Reads the members, and applies every protection of pruning to them. It reports nothing. */
export async function planDeletions(
  context: PruneContext,
  release: Release,
  { remaining, isRollback, ...request }: DeletionRequest,
): Promise<PrunePlan> {
  const { api, settings } = context
  const removed = await Promise.all(
    request.removed.map(async (member) => ({ member, object: await readMember(context, member) })),
  )
  const liveObjects = removed.flatMap(({ object }) => object?.live ?? [])
  // The record counts as a remaining object, so that the namespace that holds it is not pruned.
  const { ref } = release.store
  const record = resolvedObject(
    ref,
    manifestOf({ apiVersion: 'v1', kind: 'Secret', metadata: { name: ref.name } }),
  )
  const input: PruneInput = {
    removed,
    otherReleases: await readOtherReleases(api, liveObjects, (id) => id !== release.id),
    remaining: [...remaining, record],
    releaseId: release.id,
    isRollback,
    hasUnfinishedRun: release.initialRecord.unsettledBy !== undefined,
  }

  // These take lists, so they are read only for the objects that nothing else protects.
  const { toDelete } = decidePruning(input)
  const readOwnedPvcs = ownedPvcReader(api)
  const [ownedPvcs, work] = await Promise.all([
    Promise.all(toDelete.map(async ({ id, live }) => [id, await readOwnedPvcs(live)] as const)),
    readRunningWork(api, toDelete, remaining),
  ])
  const runningWork = settings.mode === 'plan' ? outlastingDeploy(work, remaining) : work
  return decidePruning({ ...input, ownedPvcs: new Map(ownedPvcs), runningWork })
}

export function decidePruning(input: PruneInput): PrunePlan {
  const { removed, otherReleases, remaining, releaseId, ownedPvcs, runningWork = [] } = input
  const unprotected: ExistingObject[] = []
  const toKeep: KeptObject[] = []
  const toRemoveFromRecord: ObjectRef[] = []
  for (const { member, object } of removed) {
    if (!object) {
      const mayBeAboutToBeCreated = input.hasUnfinishedRun && !member.uid
      if (!mayBeAboutToBeCreated) toRemoveFromRecord.push(member)
      continue
    }
    const { id, live } = object
    // A member is recorded before it is written, so only the object itself shows who applied it.
    const isApplied =
      stampedReleasesOf(live).includes(releaseId) ||
      (member.isFromHelm === true && helmReleaseOf(live) === releaseId)
    const isOurs = isApplied && [undefined, live.metadata.uid].includes(member.uid)
    const holder = findHolder(live, otherReleases)
    const isExcluded = input.isRollback && isExcludedFromRollback(object)
    const reason =
      (isHook(object) ? 'it is a Helm hook' : undefined) ??
      (isOurs ? undefined : 'this release did not apply the live object') ??
      (holder && describeHolder(holder)) ??
      (isExcluded ? 'it is excluded from rollbacks' : undefined) ??
      findPruneProtection({ live, ownedPvcs: ownedPvcs?.get(id) })
    if (reason) toKeep.push({ object, reason })
    else unprotected.push(object)
    if (!isOurs || holder?.isCertain || isHook(object)) toRemoveFromRecord.push(member)
  }

  const staying = [...remaining, ...toKeep.map(({ object }) => object)]
  const needed = findNeededObjects(unprotected, staying, runningWork)
  const neededIds = new Set(needed.map(({ object }) => object.id))
  const toDelete = unprotected.filter(({ id }) => !neededIds.has(id))
  return { toDelete, toKeep: [...toKeep, ...needed], toRemoveFromRecord }
}

/** A plan still sees the pods that the deploy would replace before it prunes. A CronJob's are never replaced. */
function outlastingDeploy(
  work: readonly RunningWork[],
  members: readonly ResolvedObject[],
): RunningWork[] {
  const replacing = new Set(idsOf(members.filter((member) => !isKind(member, 'CronJob.batch'))))
  return work.filter(({ lineage }) => !lineage.some((id) => replacing.has(id)))
}

function removedMembersOf(release: Release, members: readonly ResolvedObject[]): RecordedMember[] {
  const currentIds = new Set(idsOf(members))
  const isCurrent = (member: RecordedMember): boolean => currentIds.has(objectIdOf(member))
  // Two API groups can serve the same object, so a member that moved between them is matched by UID.
  const currentUids = new Set(release.store.record.members.filter(isCurrent).map(({ uid }) => uid))
  return release.initialRecord.members.filter(
    (member) => !isCurrent(member) && !(member.uid && currentUids.has(member.uid)),
  )
}

export async function readMember(
  { api, discovery, reporter }: PruneContext,
  { apiVersion, kind, namespace, name }: RecordedMember,
): Promise<ExistingObject | undefined> {
  const resource = await discovery.findInAnyVersion(apiVersion, kind)
  if (!resource) return undefined
  const ref = { resource, namespace, name }
  const live = await api.get(ref)
  registerSecret(reporter.redactor, live)
  return live && { ...resolvedObject(ref, manifestOf(live)), live }
}
