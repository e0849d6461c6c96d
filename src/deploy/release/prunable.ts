import { toObjectRef } from '../../cluster/api.js'
import { ApiError } from '../../cluster/api-error.js'
import { manifestOf } from '../../manifests/directives.js'
import { objectIdOf, type ObjectRef } from '../../model/object.js'
import type { Mode } from '../../model/outcome.js'
import { ProblemError } from '../../model/problem.js'
import { registerSecret } from '../../redact/register-secret.js'
import type { ResolvedObject } from '../members.js'
import type { Session } from '../session.js'
import { holderOf, holdersOf } from './holders.js'
import type { RecordedMember } from './record.js'
import type { Release } from './release.js'
import { type Departed, needsOf, protectionOf } from './sparing.js'
import { Store } from './store.js'

/** What became of the recorded members that have left the set. */
export interface Survey {
  departed: { member: RecordedMember; found?: Departed }[]
  /** The identities that other releases record. Undefined where a record could not be read. */
  others: Map<string, Set<string> | undefined>
}

export interface Prunable {
  doomed: Departed[]
  spared: { found: Departed; reason: string }[]
  /** No longer the release's to delete: gone, someone else's, or another release's. */
  released: ObjectRef[]
}

/** Sorts the recorded members that have left the set. It writes nothing, and says what it spares. */
export async function findPrunable(
  session: Session,
  release: Release,
  held: readonly ResolvedObject[],
): Promise<Prunable> {
  const { address } = release.store
  const record = { apiVersion: 'v1', kind: 'Secret', metadata: { name: address.name } }
  const prunable = sortDeparted(await survey(session, release, held), {
    holder: holderOf(session),
    mode: session.settings.mode,
    staying: [...held, { ref: address, manifest: manifestOf(record) }],
    unsettled: release.found.unsettledBy !== undefined,
  })
  for (const { found, reason } of prunable.spared) {
    session.reporter.notice({
      object: toObjectRef(found.ref),
      message: `not pruned: ${reason}`,
    })
  }
  return prunable
}

export interface Circumstances {
  holder: string
  mode: Mode
  staying: readonly ResolvedObject[]
  /** An earlier run has not ended well, and may still be running. */
  unsettled: boolean
}

export function sortDeparted(
  { departed, others }: Survey,
  { holder, mode, staying, unsettled }: Circumstances,
): Prunable {
  const result: Prunable = { doomed: [], spared: [], released: [] }
  for (const { member, found } of departed) {
    if (!found) {
      // That run may be about to create it.
      if (member.uid ?? !unsettled) result.released.push(member)
      continue
    }
    const holders = holdersOf(found.live)
    // A member is recorded before its write, which may never have come: only the stamp proves it.
    const ours =
      holders.includes(holder) && [undefined, found.live.metadata.uid].includes(member.uid)
    const rivals = holders.filter((each) => each !== holder)
    const heir = rivals.find((each) => others.get(each)?.has(objectIdOf(member)))
    const unread = rivals.find((each) => !others.get(each))
    const reason =
      (ours ? undefined : 'it is not one that this release has applied') ??
      (heir && `release ${heir} holds it`) ??
      (unread && `release ${unread} may hold it, and its record could not be read`) ??
      protectionOf(found, mode)
    if (reason) result.spared.push({ found, reason })
    else result.doomed.push(found)
    if (!ours || heir) result.released.push(member)
  }

  const needFor = needsOf([...staying, ...result.spared.map(({ found }) => found)])
  result.doomed = result.doomed.filter((found) => {
    const reason = needFor(found)
    if (reason) result.spared.push({ found, reason })
    return !reason
  })
  return result
}

async function survey(
  session: Session,
  release: Release,
  held: readonly ResolvedObject[],
): Promise<Survey> {
  const kept = new Set(held.map(({ ref: address }) => objectIdOf(toObjectRef(address))))
  const isKept = (member: RecordedMember): boolean => kept.has(objectIdOf(member))
  // Two API groups can serve one object.
  const keptUids = new Set(release.store.record.members.filter(isKept).map(({ uid }) => uid))
  const departed = await Promise.all(
    release.found.members
      .filter((member) => !isKept(member) && !(member.uid && keptUids.has(member.uid)))
      .map(async (member) => ({ member, found: await find(session, member) })),
  )
  const holders = new Set(departed.flatMap(({ found }) => (found ? holdersOf(found.live) : [])))
  holders.delete(holderOf(session))
  const others = await Promise.all(
    [...holders].map(async (holder) => [holder, await membersOf(session, holder)] as const),
  )
  return { departed, others: new Map(others) }
}

async function find(
  { api, discovery, reporter }: Session,
  { apiVersion, kind, namespace, name }: RecordedMember,
): Promise<Departed | undefined> {
  const resource = await discovery.findInAnyVersion(apiVersion, kind)
  if (!resource) return undefined
  const address = { resource, namespace, name }
  const live = await api.get(address)
  registerSecret(reporter.redactor, live)
  return live && { ref: address, live, manifest: manifestOf(live) }
}

async function membersOf({ api }: Session, holder: string): Promise<Set<string> | undefined> {
  const [namespace = '', name = ''] = holder.split('/')
  try {
    return new Set((await new Store(api, namespace, name).read()).members.map(objectIdOf))
  } catch (error) {
    if (api.signal.aborted || !(error instanceof ApiError || error instanceof ProblemError)) {
      throw error
    }
    return undefined
  }
}
