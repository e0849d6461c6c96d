// Decides what `mode: delete` deletes. It writes nothing.
import { findHelmKeepPolicy, findOptOut, hasPruneOptIn } from '../apply/protective-annotations.js'
import { creatorOf } from '../apply/stamps.js'
import { ignoreCodes } from '../cluster/api-error.js'
import { describeError } from '../cluster/problems.js'
import { groupKindOf, objectIdOf, type ObjectRef } from '../model/object.js'
import { formatList } from '../model/text.js'
import { type ExistingObject, idsOf } from '../plan/plan.js'
import { findForeignObjects, readNamespaceContents } from './foreign-objects.js'
import { describeHolder, findHolder, readOtherReleases } from './other-releases.js'
import { planDeletions, type PruneContext, type PrunePlan, readMember } from './prune-plan.js'
import type { Release } from './release.js'

export type DeletePlan = Pick<PrunePlan, 'toDelete' | 'toKeep'>

/** Applies pruning's protections to every member other than a Namespace. */
export async function planMemberDeletion(
  context: PruneContext,
  release: Release,
): Promise<DeletePlan> {
  const members = release.initialRecord.members.filter((member) => !isNamespace(member))
  const plan = await planDeletions(context, release, {
    removed: members,
    remaining: [],
    isRollback: false,
  })
  const shared = plan.toDelete.filter((object) => mayBeShared(object, release))
  if (shared.length === 0) return plan

  // Decide again, so that what those objects need is kept too.
  const sharedIds = new Set(idsOf(shared))
  const removed = members.filter((member) => !sharedIds.has(objectIdOf(member)))
  const rest = await planDeletions(context, release, {
    removed,
    remaining: shared,
    isRollback: false,
  })
  const reason =
    "it is older than the release and outside the release's namespace, so others may use it"
  return {
    toDelete: rest.toDelete,
    toKeep: [...shared.map((object) => ({ object, reason })), ...rest.toKeep],
  }
}

/** Call it once the other members are gone, because whatever is left keeps its namespace. */
export async function planNamespaceDeletion(
  context: PruneContext,
  release: Release,
): Promise<DeletePlan> {
  const listed = release.initialRecord.members.filter(isNamespace).map(({ name }) => name)
  const plan: DeletePlan = { toDelete: [], toKeep: [] }
  for (const name of new Set([...listed, release.store.ref.namespace])) {
    const member = { apiVersion: 'v1', kind: 'Namespace', namespace: '', name }
    // A user who may not read namespaces could not have created one either.
    const object = await readMember(context, member).catch(ignoreCodes(403))
    if (!object) continue
    const isCreated = creatorOf(object.live) === release.id
    if (!isCreated && !listed.includes(name)) continue
    const reason = isCreated
      ? await findNamespaceProtection(context, release, object)
      : 'this release did not create it'
    if (reason) plan.toKeep.push({ object, reason })
    else plan.toDelete.push(object)
  }
  return plan
}

async function findNamespaceProtection(
  { api, discovery }: PruneContext,
  release: Release,
  { live, ref }: ExistingObject,
): Promise<string | undefined> {
  const holder = findHolder(live, await readOtherReleases(api, [live], (id) => id !== release.id))
  const keepPolicy = hasPruneOptIn(live) ? undefined : findHelmKeepPolicy(live)
  const reason = findOptOut('prune', live) ?? keepPolicy ?? (holder && describeHolder(holder))
  if (reason) return reason
  try {
    const contents = await readNamespaceContents(
      api,
      await discovery.listStoredResources(),
      ref.name,
    )
    const foreign = findForeignObjects(contents, release.id, release.initialRecord.members)
    const names = foreign.map(({ kind, metadata }) => `${kind}/${metadata.name}`)
    return names.length > 0 ? `it still contains ${formatList(names)}` : undefined
  } catch (error) {
    api.signal.throwIfAborted()
    return `its contents could not be checked: ${describeError(error)}`
  }
}

/**
 * A preview may have applied a ClusterRole that production also uses. Production's record would show
 * that, but only if production is deployed as a release.
 */
function mayBeShared({ ref, live }: ExistingObject, { store }: Release): boolean {
  const isOlder = (live.metadata.creationTimestamp ?? '') < (store.createdAt ?? '')
  return isOlder && ref.namespace !== store.ref.namespace && !hasPruneOptIn(live)
}

function isNamespace(member: ObjectRef): boolean {
  return groupKindOf(member) === 'Namespace'
}
