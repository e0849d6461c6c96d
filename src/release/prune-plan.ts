// Decides what to do with each recorded member that is no longer in the manifests. It writes nothing.
import { stampedReleasesOf } from '../apply/stamps.js'
import { type Api, toObjectRef } from '../cluster/api.js'
import { ApiError } from '../cluster/api-error.js'
import type { Discovery } from '../cluster/discovery.js'
import type { Reporter } from '../events/reporter.js'
import { manifestOf } from '../manifests/directives.js'
import { type ObjectId, objectIdOf, type ObjectRef } from '../model/object.js'
import type { Mode } from '../model/outcome.js'
import { type ExistingObject, idsOf, resolvedObject, type ResolvedObject } from '../plan/plan.js'
import { ProblemError } from '../model/problem.js'
import { registerSecret } from '../redact/register-secret.js'
import type { Settings } from '../settings/settings.js'
import { dependentFinder, findOwnProtection } from './prune-protection.js'
import type { RecordedMember } from './record.js'
import type { Release } from './release.js'
import { ReleaseStore } from './store.js'

export interface PrunePlan {
  toDelete: ExistingObject[]
  toKeep: { object: ExistingObject; reason: string }[]
  /** Members to remove from the record without deleting them: they are gone, or are someone else's. */
  toRemoveFromRecord: ObjectRef[]
}

/** Everything that the decision depends on. */
export interface PruneInput {
  /** The members that are no longer in the manifests. `object` is missing if it is not in the cluster. */
  removed: { member: RecordedMember; object?: ExistingObject }[]
  /** The members of the other releases that have applied those objects. Undefined for an unreadable record. */
  otherReleases: Map<string, Set<ObjectId> | undefined>
  remaining: readonly ResolvedObject[]
  releaseId: string
  mode: Mode
  /** An earlier run did not complete, and may still be running. */
  hasUnfinishedRun: boolean
}

export interface PruneContext {
  api: Api
  discovery: Discovery
  reporter: Reporter
  settings: Pick<Settings, 'mode'>
}

/** Reads the removed members, decides which to delete, and reports a notice for each that is kept. */
export async function planPruning(
  context: PruneContext,
  release: Release,
  members: readonly ResolvedObject[],
): Promise<PrunePlan> {
  const removed = await Promise.all(
    removedMembersOf(release, members).map(async (member) => ({
      member,
      object: await readMember(context, member),
    })),
  )
  const otherIds = new Set(
    removed.flatMap(({ object }) => (object ? stampedReleasesOf(object.live) : [])),
  )
  otherIds.delete(release.id)
  const otherReleases = await Promise.all(
    [...otherIds].map(async (id) => [id, await readMemberIds(context.api, id)] as const),
  )

  // The record counts as a remaining object, so that the namespace that holds it is not pruned.
  const { ref } = release.store
  const record = resolvedObject(
    ref,
    manifestOf({ apiVersion: 'v1', kind: 'Secret', metadata: { name: ref.name } }),
  )
  const plan = decidePruning({
    removed,
    otherReleases: new Map(otherReleases),
    remaining: [...members, record],
    releaseId: release.id,
    mode: context.settings.mode,
    hasUnfinishedRun: release.initialRecord.unsettledBy !== undefined,
  })
  for (const { object, reason } of plan.toKeep) {
    context.reporter.notice({ object: toObjectRef(object.ref), message: `not pruned: ${reason}` })
  }
  return plan
}

export function decidePruning({
  removed,
  otherReleases,
  remaining,
  releaseId,
  mode,
  hasUnfinishedRun: isUnsettled,
}: PruneInput): PrunePlan {
  const plan: PrunePlan = { toDelete: [], toKeep: [], toRemoveFromRecord: [] }
  const candidates: ExistingObject[] = []
  for (const { member, object } of removed) {
    if (!object) {
      const mayBeAboutToBeCreated = isUnsettled && !member.uid
      if (!mayBeAboutToBeCreated) plan.toRemoveFromRecord.push(member)
      continue
    }
    const releases = stampedReleasesOf(object.live)
    // A member is recorded before it is written, so only the stamp proves that this release applied it.
    const isOurs =
      releases.includes(releaseId) && [undefined, object.live.metadata.uid].includes(member.uid)
    const others = releases.filter((id) => id !== releaseId)
    const otherOwner = others.find((id) => otherReleases.get(id)?.has(objectIdOf(member)))
    const unreadable = others.find((id) => !otherReleases.get(id))
    const reason =
      (isOurs ? undefined : 'this release did not apply the live object') ??
      (otherOwner && `it belongs to release ${otherOwner}`) ??
      (unreadable && `it may belong to release ${unreadable}, whose record could not be read`) ??
      findOwnProtection(object, mode)
    if (reason) plan.toKeep.push({ object, reason })
    else candidates.push(object)
    if (!isOurs || otherOwner) plan.toRemoveFromRecord.push(member)
  }

  const findDependent = dependentFinder([...remaining, ...plan.toKeep.map(({ object }) => object)])
  for (const object of candidates) {
    const reason = findDependent(object)
    if (reason) plan.toKeep.push({ object, reason })
    else plan.toDelete.push(object)
  }
  return plan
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

async function readMember(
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

/** Returns undefined if the release's record cannot be read. */
async function readMemberIds(api: Api, releaseId: string): Promise<Set<ObjectId> | undefined> {
  const [namespace = '', name = ''] = releaseId.split('/')
  try {
    const { members } = await new ReleaseStore(namespace, name).read(api)
    return new Set(members.map(objectIdOf))
  } catch (error) {
    if (api.signal.aborted || !(error instanceof ApiError || error instanceof ProblemError)) {
      throw error
    }
    return undefined
  }
}
