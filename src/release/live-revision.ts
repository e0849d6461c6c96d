// Stores what a completed run deployed, and makes it the release's live revision.
import type { Api } from '../cluster/api.js'
import type { Clock } from '../model/clock.js'
import { hookEventsOf } from '../model/hook.js'
import type { KubeObject } from '../model/object.js'
import { type Random, randomHex } from '../model/random.js'
import {
  liveRevision,
  nextRevisionNumber,
  withLiveRevision,
  withMembers,
  withPromotionEnded,
} from './history.js'
import type { RecordedMember, ReleaseRecord, Revision } from './record.js'
import type { ReleaseStore, StoredParts } from './store.js'

export interface CompletedRun extends Pick<Revision, 'digest' | 'commit' | 'skippedInputs'> {
  objects: readonly KubeObject[]
  members: readonly RecordedMember[]
  /** In `mode: rollback`, the revision that was deployed. */
  target?: Revision
  /** The live revision, if it has lost a part and must be stored again. */
  damaged?: Revision
  /** This run, and the unfinished one that it replaced. A run that has started since stays unfinished. */
  settledRunIds: readonly (string | undefined)[]
}

/** Returns the revisions whose parts the record may no longer refer to. */
export async function saveLiveRevision(
  { api, clock, random }: { api: Api; clock: Clock; random: Random },
  store: ReleaseStore,
  run: CompletedRun,
): Promise<StoredParts[]> {
  const { objects, digest, members, target, damaged, settledRunIds } = run
  // The update can run several times, so these collect the revisions of every attempt.
  const saved: Revision[] = []
  const seen: Revision[] = []
  const pending = store.record.candidates?.pending

  const findOrSaveRevision = async (record: ReleaseRecord): Promise<Revision> => {
    const existing = findDeployedRevision(record, digest, target)
    if (existing && existing.id !== damaged?.id) return existing
    const details = existing ?? {
      number: nextRevisionNumber(record),
      digest,
      time: clock.date().toISOString(),
      commit: run.commit,
      skippedInputs: run.skippedInputs?.length ? run.skippedInputs : undefined,
      hookEvents: hookEventsOf(objects),
    }
    const id = `${details.number}-${randomHex(random, 8)}`
    const revision = { ...details, id, parts: await store.saveObjects(api, id, objects) }
    saved.push(revision)
    return revision
  }

  await store.update(api, async (record) => {
    const isRetryAfterLostResponse = record.revisions.some(({ id }) => id === saved.at(-1)?.id)
    if (isRetryAfterLostResponse) return record
    seen.push(...record.revisions)
    return {
      ...withLiveRevision(
        withMembers(withPromotionEnded(record), members),
        await findOrSaveRevision(record),
      ),
      unsettledBy: settledRunIds.includes(record.unsettledBy) ? undefined : record.unsettledBy,
      isInstalling: undefined,
    }
  })
  return [...(saved.length > 0 ? [...seen, ...saved] : []), ...(pending ? [pending] : [])]
}

/** Returns the revision that the run deployed, if the record already has it. */
function findDeployedRevision(
  record: ReleaseRecord,
  digest: string,
  target?: Revision,
): Revision | undefined {
  const live = liveRevision(record)
  const recordedTarget = record.revisions.find(({ id }) => id === target?.id)
  return recordedTarget ?? (live?.digest === digest ? live : undefined)
}
