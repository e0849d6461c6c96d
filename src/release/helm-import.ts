// Adds what a Helm release has deployed to our own release record.
import type { Api } from '../cluster/api.js'
import { type KubeObject, objectIdOf, type ObjectRef } from '../model/object.js'
import type { HelmHistory, HelmRevision } from './helm-history.js'
import { liveRevision, withLiveRevision } from './history.js'
import type { ReleaseRecord, Revision } from './record.js'
import type { ReleaseStore } from './store.js'

/** Stands for Helm's failed upgrade, where the record otherwise has the id of a run. */
const FAILED_HELM_RUN = 'helm'

export interface HelmImport {
  /** The objects of Helm's last deployed revision, and of the failed ones after it. */
  members: ObjectRef[]
  /** Missing if Helm has no deployed revision, or if an earlier attempt has stored it. */
  revision?: { entry: Revision; objects: KubeObject[] }
  /** Helm's latest revision failed, so the cluster may differ from its deployed one. */
  hasFailed: boolean
}

/** A real digest would make an identical chart this same revision, and leave none to roll back to. */
export function digestOfHelmRevision({ secret }: HelmRevision): string {
  return `helm:${secret.metadata.uid}`
}

/** Whether Helm has deployed the release since kube-rollout last did. Both times are the cluster's. */
export async function hasNewerHelmRevision(
  api: Api,
  store: ReleaseStore,
  { deployed }: HelmHistory,
): Promise<boolean> {
  const newest = store.record.revisions.at(-1)
  if (!deployed || !newest) return deployed !== undefined
  if (newest.helmRevision !== undefined) return newest.digest !== digestOfHelmRevision(deployed)
  const storedAt = await store.readCreationTime(api, newest)
  return (deployed.secret.metadata.creationTimestamp ?? '') > (storedAt ?? '')
}

/** Whether the live revision, if there is one, is still the one that was imported from Helm. */
export function isAtHelmRevision(record: ReleaseRecord): boolean {
  const live = liveRevision(record)
  return !live || live.helmRevision !== undefined
}

export function withHelmImport(record: ReleaseRecord, imported?: HelmImport): ReleaseRecord {
  if (!imported) return record
  const { revision, hasFailed } = imported
  const members = new Map(record.members.map((member) => [objectIdOf(member), member]))
  for (const member of imported.members) {
    const id = objectIdOf(member)
    // Helm may have recreated the object since a run saw it, so its UID is not kept.
    members.set(id, { ...member, input: members.get(id)?.input, isFromHelm: true })
  }
  const updated = { ...record, members: [...members.values()] }
  const unsettledBy = hasFailed ? FAILED_HELM_RUN : undefined
  return revision
    ? { ...withLiveRevision(updated, revision.entry), unsettledBy }
    : { ...updated, unsettledBy: record.unsettledBy ?? unsettledBy }
}

/** The record is created first, because it owns the Secrets that hold the revision. */
export async function saveHelmImport(
  api: Api,
  store: ReleaseStore,
  imported: HelmImport,
): Promise<void> {
  const { revision, ...withoutRevision } = imported
  await store.update(api, (record) => withHelmImport(record, withoutRevision))
  if (!revision) return
  await store.saveObjects(api, revision.entry.id, revision.objects)
  await store.update(api, (record) => withHelmImport(record, imported))
}
